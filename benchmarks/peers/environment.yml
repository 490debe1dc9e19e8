channels:
  - conda-forge
dependencies:
  - python=3.12
  - jax
  - jaxlib=*=cpu*
  - numpyro
  - emcee
  - arviz
  - h5py
  - safetensors
  - pytorch-cpu
