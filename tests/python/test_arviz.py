"""Results in ArviZ and corner. Skipped where they are not installed."""

import numpy as np
import pytest

import jeffreys as jf
from checks import SHORT, normal, walkers

arviz = pytest.importorskip("arviz")
corner = pytest.importorskip("corner")


def test_a_run_has_its_names():
    run = jf.sample(normal, walkers(), parameter_names=["a", "b", "c"], **SHORT)
    found = run.to_arviz()
    np.testing.assert_array_equal(found.posterior["b"], run.chain[..., 1].T)
    np.testing.assert_array_equal(found.sample_stats["lp"], run.log_prob.T)


def test_a_sampler_passes_for_emcees():
    sampler = jf.EnsembleSampler(16, 3, lambda x, data: (normal(x), x[0], x[1]), args=[np.ones(2)])
    sampler.run_mcmc(walkers(), 50)
    found = arviz.from_emcee(sampler, var_names=["a", "b", "c"], blob_names=["first", "second"])
    np.testing.assert_array_equal(found.posterior["c"].transpose("draw", "chain"),
                                  sampler.get_chain()[..., 2])
    np.testing.assert_array_equal(found.log_likelihood["second"], found.posterior["b"])
    assert len(corner.corner(sampler.get_chain(flat=True)).axes) == 9
