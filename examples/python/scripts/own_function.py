"""The manifold of a NumPy function: two decays, seen at six times."""

import numpy as np
from numpy.typing import NDArray

import jeffreys as jf

Array = NDArray[np.float64]


def decays(log_rates: Array, times: Array) -> Array:
    seen: Array = np.exp(-np.outer(times, np.exp(log_rates))).sum(axis=1)
    return seen


run = jf.sample_manifold(decays, region=jf.Box([-3, 0], [0, 2]), times=np.linspace(0.5, 3, 6),
                         parameter_names=["slow", "fast"], target_ess=400, seed=1)
print(run)
assert run.converged
