"""A posterior in one call, and a regression."""

import numpy as np
from numpy.typing import NDArray

import jeffreys as jf

Array = NDArray[np.float64]
x = np.linspace(-2, 2, 30)
y = 1 + 0.5 * x + 0.2 * np.random.default_rng(1).normal(size=30)
design = np.vander(x, 3)


def log_prob(weights: Array) -> float:
    return -0.5 * float(np.sum((design @ weights - y) ** 2)) / 0.2**2


def gradient(weights: Array) -> Array:
    slope: Array = design.T @ (y - design @ weights) / 0.2**2
    return slope


run = jf.sample(log_prob, [0, 0, 0], gradient=gradient, target_ess=1000, seed=1)
print(run.table()[0])
assert run.converged

fit = jf.regress(x, y, [0.5, 3.0], hidden="inf")
print(fit.mean, fit.sd)
