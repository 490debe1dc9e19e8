"""An emcee script with another import, and then with a ladder and a folder."""

import numpy as np
from numpy.typing import NDArray

import jeffreys as emcee


def log_prob(x: NDArray[np.float64], gap: float) -> float:
    """Two modes, at x[0] = -gap and gap."""
    return float(np.logaddexp(gap * x[0], -gap * x[0]) - x @ x / 2)


start = np.random.default_rng(1).normal(size=(32, 3))

sampler = emcee.EnsembleSampler(32, 3, log_prob, args=[1.0], seed=1)
sampler.run_mcmc(start, 5000)
samples = sampler.get_chain(discard=500, flat=True)
print(sampler.get_verdict(discard=500))
assert sampler.get_verdict(discard=500)

sampler = emcee.EnsembleSampler(32, 3, log_prob, args=[5.0], temperatures=4, folder="modes",
                                resume=True, seed=1)
sampler.run_mcmc(None if sampler.iteration else start, 1000)
print(np.mean(sampler.get_chain()[..., 0] > 0), sampler.swap_fraction)
