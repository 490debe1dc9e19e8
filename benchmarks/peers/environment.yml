channels:
  - conda-forge
dependencies:
  - python=3.12
  - jax
  - jaxlib=*=cpu*
  - numpyro
  - emcee
  - arviz
  - casadi
  - scipy
  - cmdstan
  - h5py
  - onnx
  - safetensors
  - pytorch-cpu
  - pip
  - scikit-build-core
  - pybind11
