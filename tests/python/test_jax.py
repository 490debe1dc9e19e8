"""JAX functions. Skipped where it is not installed."""

import numpy as np
import pytest

import jeffreys as jf
from checks import SHORT, log_volumes_of, walkers

jax = pytest.importorskip("jax")
WEIGHTS = jax.numpy.asarray(walkers(8))


def decode(z, gain=1):
    return gain * jax.numpy.tanh(WEIGHTS @ z.at[0].multiply(0.5))


def test_a_function_runs_through_its_own_jacobian():
    points = walkers(5) / 3
    with pytest.warns(jf.SlowModelWarning, match="JAX's own Jacobian"):
        model = jf.Decoder(decode, dimension=3, gain=2)
    right = log_volumes_of(jax.vmap(jax.jacfwd(lambda z: decode(z, 2)))(points))
    np.testing.assert_allclose(jf.log_volume(model, points), right, atol=1e-4)
    assert jf.sample_manifold(model, region=jf.Box(-1, 1), **SHORT).chain.shape == (20, 32, 3)


def test_one_that_cannot_be_traced_takes_differences():
    def branching(z):
        return decode(jax.numpy.asarray(z)) if z[0] > 0 else jax.numpy.zeros(8)

    with pytest.warns(jf.SlowModelWarning, match="finite differences"):
        found = jf.log_volume(branching, [0.5, 0.1, 0.2])
    assert found == pytest.approx(
        log_volumes_of(jax.jacfwd(decode)(jax.numpy.array([0.5, 0.1, 0.2]))), abs=1e-2)
