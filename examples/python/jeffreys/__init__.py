"""What can your model output? Samples a model uniformly over the set of all its outputs.

    run = jf.sample_manifold(decoder)    # a path, a torch module, a JAX or NumPy function
    run.report("report.html")

`sample` and `EnsembleSampler` sample any log density, and `regress` fits a Bayesian network.
"""

from pathlib import Path

from . import autocorr, backends, moves
from ._decoder import Decoder
from ._engine import ENGINE, core as _loaded
from ._ensemble import EnsembleSampler
from ._manifolds import Geodesics, geodesics, log_volume, sample_manifold
from ._messages import ConvergenceWarning, JeffreysWarning, SlowModelWarning
from ._regions import Ball, Box, Gaussian
from ._regression import Regression, regress
from ._run import Run, load_run
from ._sample import sample
from ._state import State, Verdict

__version__ = _loaded.version

DEMO_MODEL = Path(__file__).parent / "data" / "ones.safetensors"
"""A small decoder of handwritten ones."""

__all__ = [
    "Ball", "Box", "ConvergenceWarning", "DEMO_MODEL", "Decoder", "ENGINE", "EnsembleSampler",
    "Gaussian", "Geodesics", "JeffreysWarning", "Regression", "Run", "SlowModelWarning", "State",
    "Verdict", "autocorr", "backends", "geodesics", "load_run", "log_volume", "moves", "regress",
    "sample", "sample_manifold",
]
