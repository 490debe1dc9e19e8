"""NumPy functions, as decoders and as log densities."""

import traceback

import numpy as np
import pytest

import jeffreys as jf
from checks import ALLOWED_SIGMAS, SHORT, interrupted, normal, sigmas, walkers

pytestmark = pytest.mark.filterwarnings("ignore::jeffreys.SlowModelWarning")


def cubes(x):
    return np.append(x**3, 0)


def fails_once(function, call):
    calls = iter(range(10**9))

    def failing(x):
        return 1 / 0 if next(calls) == call else function(x)

    return failing


def test_a_decoder_is_sampled_by_its_volume():
    with pytest.warns(jf.SlowModelWarning, match="finite differences"):
        run = jf.sample_manifold(cubes, dimension=3, region=jf.Box(0.1, 1), walkers=12, warmup=100,
                                 steps=800, seed=1)
    outputs = (run.chain**3).mean(axis=-1)  # uniform from 0.001 to 1
    assert sigmas(outputs, 0.5005) < ALLOWED_SIGMAS
    assert sigmas(outputs, (1 - 0.1**4) / 3.6) > ALLOWED_SIGMAS  # as of uniform codes
    assert "hyperball" in run.report("cubes.html", effort=0.1).read_text()
    assert jf.log_volume(cubes, [1, 2, 3]) == pytest.approx(np.log(27 * 36))
    with pytest.raises(ValueError, match="dimension="):
        jf.sample_manifold(cubes)


@pytest.mark.filterwarnings("ignore::jeffreys.SlowModelWarning")
@pytest.mark.parametrize("unit, dtype, tolerance", [
    (1e-9, "f8", 1e-7), (1e-5, "f8", 1e-7), (1e7, "f8", 1e-7), (1, "f4", 1e-3)])
def test_differences_suit_any_units_and_hidden_rounding(unit, dtype, tolerance):
    def waves(x):
        return np.sin((x / [1, unit, 1]).astype(dtype)).astype(float)

    point = np.array([0.4, 1.3, -0.7])
    assert jf.log_volume(waves, point * [1, unit, 1]) == pytest.approx(
        np.log(np.cos(point)).sum() - np.log(unit), abs=tolerance)


@pytest.mark.parametrize("job", [
    lambda call: jf.sample_manifold(fails_once(cubes, call), region=jf.Box([1] * 3, 2), **SHORT),
    lambda call: jf.sample(fails_once(normal, call), walkers(), **SHORT),
    lambda call: jf.EnsembleSampler(16, 3, fails_once(normal, call)).run_mcmc(walkers(), 30),
])
@pytest.mark.parametrize("call", [0, 25, 300])  # calls 5 to 16 of a decoder fit its steps
def test_an_exception_arrives_with_its_traceback(job, call):
    with pytest.raises(ZeroDivisionError) as caught:
        job(call)
    assert traceback.extract_tb(caught.tb)[-1].name == "failing"
    assert caught.value.__context__ is None


def test_failures_can_be_rejected():
    run = jf.sample(lambda x: normal(x) if x[0] < 1 else 1 / 0, [0, 0, 0], reject_failures=True,
                    warmup=200, steps=100)
    assert run.summary["failures"] > 0 and run.chain[..., 0].max() < 1


@pytest.mark.parametrize("options, move", [
    ({}, "de"),
    ({"gradient": lambda x: -x}, "hamiltonian"),
    ({"gradient": lambda x: -x, "vectorize": True}, "hamiltonian"),
    ({"move": "stretch", "vectorize": True, "temperatures": 3}, "stretch"),
])
def test_a_normal_has_its_variance(options, move):
    run = jf.sample(normal, [3, 0, -1], warmup=300, target_ess=1000, seed=1, **options)
    assert run.converged and run.summary["move"] == move
    assert sigmas((run.chain**2).sum(axis=-1), 3) < ALLOWED_SIGMAS
    assert sigmas((run.chain**2).sum(axis=-1), 4) > ALLOWED_SIGMAS


def test_a_gradient_may_come_with_the_value_and_a_wrong_one_is_refused():
    apart = jf.sample(normal, walkers(), gradient=lambda x: -x, **SHORT)
    together = jf.sample(lambda x: (normal(x), -x), walkers(), gradient=True, **SHORT)
    np.testing.assert_array_equal(together.chain, apart.chain)
    with pytest.raises(ValueError, match="gradient"):
        jf.sample(normal, walkers(), gradient=lambda x: x, **SHORT)
    with pytest.raises(ValueError, match="3 numbers"):
        jf.sample(normal, walkers(), gradient=lambda x: x[:2], **SHORT)


def test_the_evidence_of_a_normal_in_a_box():
    run = jf.sample(normal, [-6, 0, 6], region=jf.Box(-6, 6), evidence=True, vectorize=True,
                    warmup=500, steps=1500, seed=1)
    found = run.summary["log_evidence"]["stepping_stones"]
    truth = 3 * np.log(np.sqrt(2 * np.pi) / 12)
    assert abs(found["value"] - truth) < ALLOWED_SIGMAS * found["error"] < 3 * np.log(2)


@pytest.mark.parametrize("kind, function", [
    (ValueError, lambda x: np.nan), (ValueError, lambda x: x), (ValueError, lambda x: -np.inf),
    (TypeError, lambda x: None), (TypeError, lambda x: "1"), (TypeError, lambda x: 1j),
    (TypeError, 3),
])
def test_what_is_no_log_density_is_refused(kind, function):
    with pytest.raises(kind):
        jf.sample(function, walkers(), **SHORT)


def test_an_interrupt_reaches_into_a_slow_function_and_keeps_the_chain():
    steps, = interrupted("""
        calls = iter(range(10**9))
        def slow(x):
            if next(calls) == 2000:
                print("ready")
                time.sleep(100)
            return -x @ x
        try:
            jf.sample(slow, [0, 0, 0], warmup=0, folder="run")
        except KeyboardInterrupt as stop:
            print(len(stop.run.chain))
        """)
    assert int(steps) == len(jf.load_run("run").chain) > 0
