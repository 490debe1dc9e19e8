"""Models from files, and what a run gives."""

import ast
import json
import pickle
import threading
from pathlib import Path

import numpy as np
import pytest

import jeffreys as jf
from checks import SHORT, interrupted, tool

MODEL = jf.DEMO_MODEL


def test_a_run_is_the_tools_own():
    run = jf.sample_manifold(MODEL, region=jf.Box(0, 1), **SHORT)
    tool("sample", MODEL, "--out", "tool", "--box", "0,1", "--warmup", 10, "--steps", 20,
         "--seed", 1)
    np.testing.assert_array_equal(run.chain, np.load("tool/chain.npy"))
    np.testing.assert_array_equal(run.log_prob, np.load("tool/log_prob.npy"))
    theirs = json.loads(Path("tool/summary.json").read_text())
    assert {**run.summary, "seconds": 0} == {**theirs, "seconds": 0}
    assert jf.load_run("tool").summary == theirs


def test_a_folder_resumes_and_is_never_replaced_unasked():
    whole = jf.sample_manifold(MODEL, **SHORT)
    part = jf.sample_manifold(MODEL, folder="run", **{**SHORT, "steps": 8})
    with pytest.raises(ValueError, match="overwrite=True"):
        jf.sample_manifold(MODEL, folder="run", **SHORT)
    resumed = jf.sample_manifold(MODEL, folder="run", resume=True, **SHORT)
    np.testing.assert_array_equal(resumed.chain, whole.chain)
    np.testing.assert_array_equal(part.chain, whole.chain[:8])
    with pytest.raises(ValueError, match="no longer holds this run"):
        part.report()


def test_a_run_pickles_shows_itself_and_draws_its_report():
    names = [f"<b>{i}" for i in range(10)]
    with pytest.warns(jf.ConvergenceWarning):
        first = jf.sample_manifold(MODEL, parameter_names=names, **SHORT)
    packed, chain, folder = pickle.dumps(first), first.chain, first.folder
    del first
    assert not folder.exists()
    run = pickle.loads(packed)
    np.testing.assert_array_equal(run.chain, chain)
    assert "NOT CONVERGED" in repr(run)
    assert "&lt;b&gt;9" in run._repr_html_() and "<b>" not in run._repr_html_()
    assert run.table()[2]["mean"] == pytest.approx(chain[..., 2].mean())

    Path("mine.html").write_text("my notes")
    with pytest.raises(FileExistsError):
        run.report("mine.html", effort=0.1)
    assert Path("mine.html").read_text() == "my notes"
    assert "data:image/png" in (run.folder / "report.html").read_text()


def test_arrays_cross_in_any_type_and_order():
    model = jf.Decoder(MODEL)
    points = np.random.default_rng(1).integers(1, 8, (2, 6, 10)) / 8
    right = jf.log_volume(model, points)
    np.save("points.npy", points)
    tool("density", MODEL, "points.npy", "--out", "values.npy")
    np.testing.assert_array_equal(right, np.load("values.npy"))
    for given in (np.float32(points), np.float16(points), np.asfortranarray(points),
                  points.astype(">f8"), np.repeat(points, 2, -1)[..., ::2], points.tolist()):
        np.testing.assert_array_equal(jf.log_volume(model, given), right)
    assert jf.log_volume(model, points[0, 0]).shape == ()
    assert jf.log_volume(model, points[:0]).shape == (0, 6)
    assert model(points).shape == (2, 6, 784)
    values, slopes = jf.log_volume(model, points, gradient=True)
    step = 1e-2 * np.eye(10)[3]
    change = jf.log_volume(model, points + step) - jf.log_volume(model, points - step)
    np.testing.assert_allclose(slopes[..., 3], change / 2e-2, atol=0.05, rtol=0.02)


def test_geodesics_are_the_tools_own():
    points = np.random.default_rng(1).uniform(0.3, 0.7, (3, 10))
    found = jf.geodesics(MODEL, points[:2], points[2], tries=1)
    np.save("a.npy", points[:2])
    np.save("b.npy", points[2])
    tool("geodesic", MODEL, "a.npy", "b.npy", "--out", "paths", "--starts", 1, "--strips", 0)
    np.testing.assert_array_equal(found.lengths, np.load("paths/lengths.npy"))
    assert found.settled.all() and found.paths.shape[::2] == (2, 10)
    table = jf.geodesics(MODEL, points, tries=1).lengths
    np.testing.assert_allclose(table[:2, 2], found.lengths, rtol=2e-3)


@pytest.mark.parametrize("kind, words, call", [
    (ValueError, "absent.onnx", lambda: jf.Decoder("absent.onnx")),
    (TypeError, "cannot be a int", lambda: jf.Decoder(3)),
    (TypeError, "no option 'step'", lambda: jf.sample_manifold(MODEL, step=3)),
    (TypeError, "steps cannot be 1.5", lambda: jf.sample_manifold(MODEL, steps=1.5)),
    (TypeError, "seed cannot be -1", lambda: jf.sample_manifold(MODEL, seed=-1)),
    (TypeError, "region cannot be", lambda: jf.sample_manifold(MODEL, region=(0, 1))),
    (ValueError, "`region`", lambda: jf.sample_manifold(MODEL, region=jf.Box(1, 0))),
    (ValueError, "walkers", lambda: jf.sample_manifold(MODEL, walkers=-2)),
    (ValueError, "thin", lambda: jf.sample_manifold(MODEL, thin=0)),
    (ValueError, "no move", lambda: jf.sample_manifold(MODEL, move="nuts")),
    (ValueError, "no noise", lambda: jf.log_volume(MODEL, np.ones(10), noise="pink")),
    (ValueError, "10 coordinates", lambda: jf.log_volume(MODEL, np.ones((10, 3)))),
    (ValueError, "NaN", lambda: jf.log_volume(MODEL, np.full(10, np.nan))),
    (TypeError, "real numbers", lambda: jf.log_volume(MODEL, np.ones(10) * 1j)),
    (ValueError, "^ends: row 0", lambda: jf.geodesics(MODEL, np.ones(10) / 2, np.full(10, 9))),
    (ValueError, "not a run folder", lambda: jf.load_run(".")),
    (ValueError, "equally many", lambda: jf.regress([1, 2, 3], [1, 2], [1])),
])
def test_bad_input_is_refused(kind, words, call):
    with pytest.raises(kind, match=words):
        call()


def test_other_threads_run_while_the_engine_works():
    model, running, counted = jf.Decoder(MODEL), threading.Event(), []

    def work():
        running.set()
        jf.log_volume(model, np.full((20_000, 10), 0.5), threads=1)
        running.clear()

    worker = threading.Thread(target=work)
    worker.start()
    running.wait()
    while running.is_set():
        counted.append(worker.join(0.001))
    assert len(counted) > 30  # the calls for progress alone would allow ten a second


def test_an_interrupt_keeps_the_chain():
    steps, reason = interrupted("""
        model = jf.Decoder(jf.DEMO_MODEL)
        print("ready")
        try:
            jf.sample_manifold(model, warmup=0, steps=10**7, move="de")
        except KeyboardInterrupt as stop:
            print(len(stop.run.chain), stop.run.summary["stop_reason"])
        """)
    assert int(steps) > 0 and reason == "signal"


def test_a_regression_is_the_tools_own():
    x = np.linspace(-2, 2, 20)
    fit = jf.regress(x, np.sin(x), [0.3, 1], hidden="inf", warmup=20, steps=20, max_steps=20)
    np.savetxt("train.csv", np.c_[x, np.sin(x)], "%.17g", ",")
    np.savetxt("test.csv", [0.3, 1])
    tool("regress", "train.csv", "--predict", "test.csv", "--out", "fit", "--hidden", "inf",
         "--warmup", 20, "--steps", 20, "--max-steps", 20, "--no-report")
    np.testing.assert_array_equal(fit.mean, np.load("fit/mean.npy")[:, 0])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fit)).sd, fit.sd)


def test_the_stub_names_what_the_engine_has():
    core = jf._engine.core
    stub = ast.parse((Path(jf.__file__).parent / "_core.pyi").read_text()).body

    def declared(body):
        names = [getattr(node, "name", None) or getattr(getattr(node, "target", None), "id", "_")
                 for node in body]
        return {name for name in names if not name.startswith("_")}

    def public(some):
        return {name for name in vars(some) if not name.startswith("_")}

    assert declared(stub) == public(core)
    for node in stub:
        if isinstance(node, ast.ClassDef):
            assert declared(node.body) == public(getattr(core, node.name))
