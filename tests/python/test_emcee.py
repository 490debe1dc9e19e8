"""The same scripts under emcee and under jeffreys, and what jeffreys adds."""

import multiprocessing
import pickle
import signal

import emcee
import numpy as np
import pytest

import jeffreys as jf
from checks import ALLOWED_SIGMAS, interrupted, normal, sigmas, walkers

both = pytest.mark.parametrize("package", [emcee, jf])


@pytest.fixture(autouse=True)
def seeded():
    np.random.seed(1)


def shifted(x, mean, sd=1):
    return normal((x - mean) / sd)


@both
@pytest.mark.parametrize("moves", [
    lambda m: None,
    lambda m: [(m.DEMove(), 0.6), (m.StretchMove(a=3), 0.3), (m.WalkMove(s=6), 0.1)],
])
def test_a_script_with_a_burn_in(package, moves):
    sampler = package.EnsembleSampler(16, 3, shifted, args=[5], kwargs={"sd": 2}, vectorize=True,
                                      moves=moves(package.moves))
    state = sampler.run_mcmc(walkers(), 200)
    sampler.reset()
    sampler.run_mcmc(state, 1000)
    points, log_prob, _ = sampler.run_mcmc(None, 1000)
    chain = sampler.get_chain()
    assert chain.shape == (2000, 16, 3) and sampler.iteration == 2000
    np.testing.assert_array_equal(chain[-1], points)
    np.testing.assert_array_equal(sampler.get_last_sample().log_prob, log_prob)
    np.testing.assert_allclose(sampler.get_log_prob(), shifted(chain, 5, 2))
    np.testing.assert_array_equal(sampler.get_chain(discard=10, thin=7, flat=True),
                                  chain[16::7].reshape(-1, 3))
    moved = (np.diff(chain, axis=0) != 0).any(axis=-1).mean(axis=0)
    np.testing.assert_allclose(sampler.acceptance_fraction, moved, atol=1e-3)
    np.testing.assert_allclose(sampler.get_autocorr_time(tol=0, thin=2),
                               2 * emcee.autocorr.integrated_time(chain[1::2], tol=0), rtol=1e-6)
    squares = ((chain - 5) ** 2).sum(axis=-1)
    assert sigmas(squares, 12) < ALLOWED_SIGMAS < sigmas(squares, 8)


@both
def test_a_script_that_watches_its_steps(package):
    def run():
        np.random.seed(2)
        sampler = package.EnsembleSampler(16, 3, normal)
        with pytest.raises(AttributeError):
            sampler.get_chain()
        for state in sampler.sample(walkers(), iterations=100, thin_by=3):
            np.testing.assert_array_equal(state.coords, sampler.get_chain()[-1])
            if sampler.iteration == 10:
                break
        sampler.run_mcmc(state, 5, store=False)
        return sampler

    sampler = run()
    assert sampler.iteration == 10 and sampler.get_blobs() is None
    np.testing.assert_array_equal(sampler.get_chain(), run().get_chain())
    with pytest.raises(package.autocorr.AutocorrError):
        sampler.get_autocorr_time()
    for start in walkers(15), np.ones((16, 3)), np.full((16, 3), np.nan):
        with pytest.raises((ValueError, np.linalg.LinAlgError)):
            package.EnsembleSampler(16, 3, normal).run_mcmc(start, 1)


@pytest.mark.parametrize("blobs, dtype", [
    (lambda x: (x[0],), None),
    (lambda x: (x[0], x[1]), None),
    (lambda x: (np.outer(x, x[:2]),), None),
    (lambda x: (int(10 * x[0]),), None),
    (lambda x: (x[0], x[1] > 0, x), [("a", float), ("b", bool), ("c", float, 3)]),
    (lambda x: (x[0], str(x[1] > 0)), [("a", float), ("b", "U5")]),
    (lambda x: (str(x[0]),), None),
    (lambda x: ({"first": x[0]},), object),
])
def test_blobs_are_as_emcee_gives_them(blobs, dtype):
    def density(x):
        return normal(x), *blobs(x)

    theirs, ours = (package.EnsembleSampler(16, 3, density, blobs_dtype=dtype)
                    for package in (emcee, jf))
    state = ours.run_mcmc(walkers(), 5)
    right = theirs.compute_log_prob(ours.get_chain(flat=True))[1]
    found = ours.get_blobs(flat=True)
    assert (found.shape, found.dtype) == (right.shape, right.dtype)
    np.testing.assert_array_equal(found, right)
    np.testing.assert_array_equal(state.blobs, right[-16:])


@both
@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # emcee subtracts infinities
def test_a_script_with_names_and_walkers_that_start_outside(package):
    def density(p):
        return normal(p["rest"]) - p["first"] if p["first"] > 0 else -np.inf

    sampler = package.EnsembleSampler(16, 3, density, parameter_names={"first": 0, "rest": [1, 2]})
    sampler.run_mcmc(walkers() + [0.5, 0, 0], 300)
    assert np.isinf(sampler.get_log_prob()[0]).any()
    assert sampler.get_chain(discard=250)[..., 0].min() > 0


def test_a_pool_and_vectors_give_the_same_chain():
    def chain(**options):
        sampler = jf.EnsembleSampler(16, 3, shifted, args=(1,), seed=3, **options)
        sampler.run_mcmc(walkers(), 10)
        return sampler.get_chain()

    with multiprocessing.get_context("fork").Pool(2) as pool:
        np.testing.assert_array_equal(chain(pool=pool), chain())
    np.testing.assert_array_equal(chain(vectorize=True), chain(moves=emcee.moves.StretchMove()))


@pytest.mark.parametrize("use", [
    lambda: jf.moves.KDEMove(),
    lambda: jf.backends.HDFBackend("chain.h5"),
    lambda: jf.EnsembleSampler(16, 3, normal, moves=emcee.moves.GaussianMove(1)),
    lambda: jf.EnsembleSampler(16, 3, normal, moves=jf.moves.DEMove(nsplits=3)),
    lambda: jf.EnsembleSampler(16, 3, normal, backend=emcee.backends.Backend()),
    lambda: jf.autocorr.integrated_time(np.ones(9), c=4),
    lambda: setattr(jf.EnsembleSampler(16, 3, normal), "log_prob_fn", normal),
])
def test_what_is_not_offered_says_so(use):
    with pytest.raises(NotImplementedError, match="not offered"):
        use()


def test_temperatures_join_modes_and_the_verdict_tells():
    def modes(x):
        return np.logaddexp(8 * x[:, 0], np.log(3) - 8 * x[:, 0]) + normal(x)

    def run(temperatures):
        sampler = jf.EnsembleSampler(16, 3, modes, vectorize=True, temperatures=temperatures,
                                     moves=jf.moves.StretchMove(a=1.5))
        sampler.run_mcmc(walkers() + np.outer([8, -8] * 8, [1, 0, 0]), 20_000)
        return sampler.get_verdict(discard=2000), sampler.get_chain(discard=2000)[..., 0] > 0

    verdict, side = run(4)
    assert verdict and sigmas(side, 1 / 4) < ALLOWED_SIGMAS < sigmas(side, 1 / 2)
    verdict, _ = run(1)
    assert not verdict and verdict.reasons


def test_discarded_steps_do_not_make_a_ladder_seem_to_mix():
    def modes(x):
        return np.logaddexp(gap * x[:, 0], -gap * x[:, 0]) + normal(x)

    sampler, gap = jf.EnsembleSampler(16, 3, modes, vectorize=True, temperatures=2, hottest=1.1), 2
    state = sampler.run_mcmc(walkers(), 20_000)
    assert sampler.get_verdict(discard=1000)
    gap = 30
    sampler.run_mcmc(state.coords + np.outer(np.sign(state.coords[:, 0]), [28, 0, 0]), 3000)
    assert "swaps alone" in str(sampler.get_verdict(discard=20_500))


@both
def test_a_script_that_changes_its_density_and_its_walkers(package):
    centre = np.zeros(3)
    sampler = package.EnsembleSampler(16, 3, shifted, args=[centre])
    state = sampler.run_mcmc(walkers(), 5)
    centre += 30
    for state in sampler.sample(state.coords, iterations=3):
        np.testing.assert_allclose(state.log_prob, shifted(state.coords, centre))
        state.coords += 10
        state.log_prob = shifted(state.coords, centre)
    assert sampler.get_chain()[-1].mean() > 15


def test_a_prior_is_not_tempered_and_progress_is_shown(capsys):
    sampler = jf.EnsembleSampler(16, 3, normal, log_prior_fn=normal, temperatures=2, hottest=1e9,
                                 moves=[jf.moves.DESnookerMove(), jf.moves.DEMove()])
    sampler.run_mcmc(walkers(), 3000, progress=True)
    cold, hot = -2 * sampler.get_value("log_likelihood", discard=200).swapaxes(0, 1)
    assert sigmas(cold, 1.5) < ALLOWED_SIGMAS < sigmas(cold, 3)
    assert sigmas(hot, 3) < ALLOWED_SIGMAS
    np.testing.assert_allclose(sampler.get_log_prob(), 2 * normal(sampler.get_chain()))
    assert "of 3,000" in capsys.readouterr().err


def test_a_folder_resumes_as_if_unbroken_and_is_never_lost():
    def make(**options):
        return jf.EnsembleSampler(16, 3, lambda x: (normal(x), x[0]), temperatures=2, **options)

    def burn(sampler):
        sampler.run_mcmc(walkers(), 7)
        sampler.reset()
        return sampler

    whole, first = burn(make(seed=5)), burn(make(seed=5, folder="run"))
    whole.run_mcmc(None, 30, thin_by=2)
    first.run_mcmc(None, 12, thin_by=2)
    with pytest.raises(ValueError, match="resume=True"):
        make(folder="run").run_mcmc(walkers(), 1)
    second = make(folder="run", resume=True)
    assert second.iteration == 12
    with pytest.raises(ValueError, match="overwrite=True"):
        second.reset()
    with pytest.raises(ValueError, match="one step in 2"):
        second.run_mcmc(None, 1)
    second.run_mcmc(None, 18, thin_by=2)
    with pytest.raises(ValueError, match="another run"):
        first.run_mcmc(None, 1, thin_by=2)
    np.testing.assert_array_equal(second.get_chain(), whole.get_chain())
    np.testing.assert_array_equal(second.get_blobs(), whole.get_chain()[..., 0])
    np.testing.assert_array_equal(jf.load_run("run").chain, whole.get_chain())
    with pytest.raises(ValueError, match="density has changed"):
        jf.EnsembleSampler(16, 3, lambda x: (x[0], 0), temperatures=2, folder="run", resume=True)


def test_a_sampler_pickles_and_goes_on():
    sampler = jf.EnsembleSampler(16, 3, normal)
    sampler.run_mcmc(walkers(), 10)
    copy = pickle.loads(pickle.dumps(sampler))
    np.testing.assert_array_equal(copy.acceptance_fraction, sampler.acceptance_fraction)
    copy.run_mcmc(None, 5)
    assert copy.iteration == 15
    np.testing.assert_array_equal(copy.get_chain()[:10], sampler.get_chain())


def test_a_function_cannot_use_its_own_sampler():
    sampler = jf.EnsembleSampler(16, 3, lambda x: sampler.reset() or normal(x))
    with pytest.raises(RuntimeError, match="middle of a step"):
        sampler.run_mcmc(walkers(), 5)


def test_after_an_interrupt_the_run_goes_on_as_if_unbroken():
    assert interrupted("""
        start = np.random.randn(16, 3)
        broken, whole = (jf.EnsembleSampler(16, 3, lambda x: -x @ x) for _ in range(2))
        print("ready")
        try:
            broken.run_mcmc(start, 10**6, thin_by=3)
        except KeyboardInterrupt:
            broken.run_mcmc(None, 2, thin_by=3)
        whole.run_mcmc(start, broken.iteration, thin_by=3)
        print(broken.iteration > 2, np.array_equal(broken.get_chain(), whole.get_chain()))
        """) == ["True", "True"]


def test_sigterm_keeps_a_folders_steps():
    steps, status = interrupted("""
        sampler = jf.EnsembleSampler(16, 3, lambda x: -x @ x, folder="run")
        print("ready")
        try:
            sampler.run_mcmc(np.random.randn(16, 3), 10**6, thin_by=3)
        except SystemExit as leaving:
            print(sampler.iteration, leaving.code)
        """, signal.SIGTERM)
    assert int(steps) == len(jf.load_run("run").chain) > 0 and status == "143"


def test_a_density_may_be_a_number_here_and_an_array_there():
    sampler = jf.EnsembleSampler(16, 3, lambda x: normal(x[None]) if x[0] < 1 else -np.inf,
                                 log_prior_fn=normal)
    last = sampler.run_mcmc(walkers() / 9, 50)
    np.testing.assert_allclose(last.log_prob, 2 * normal(last.coords))
    np.testing.assert_allclose(sampler.compute_log_prob(last.coords)[0], last.log_prob)
