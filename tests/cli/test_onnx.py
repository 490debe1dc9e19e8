"""Every command on ONNX files."""

import json
import shutil
import signal
import subprocess
import time

import numpy as np
from onnx_mocks import Mock
from support import TOOL, ToolTest

POINTS = np.random.default_rng(2).normal(size=(40, 3))
SHORT = ["--walkers", 8, "--warmup", 20, "--steps", 30, "--threads", 1]


class OnnxTest(ToolTest):
    def setUp(self):
        super().setUp()
        np.save(self.folder / "p.npy", POINTS)

    def write(self, mock, external=None):
        mock.write(self.folder / "m.onnx", external)
        return mock

    def result(self, command, *flags, model="m.onnx"):
        self.tool(command, model, "p.npy", "--out", "f.npy", "--overwrite", *flags)
        return np.load(self.folder / "f.npy")

    def sample(self, *flags, out="run"):
        return ["sample", "m.onnx", "--out", out, *SHORT, *flags]

    def record(self, name="run/summary.json"):
        return json.loads((self.folder / name).read_text())


class Points(OnnxTest):
    def test_volumes_by_both_methods_for_each_noise_rank_and_exponent(self):
        mock = self.write(Mock())
        for noise in "gaussian", "bernoulli", "poisson":
            for rank, exponent in (3, 1), (2, 1), (3, 0.5), (1, -2), (3, 0):
                right = exponent * mock.log_volumes(POINTS, rank=rank, noise=noise)
                for method, error in ("fast", 2e-3), ("svd", 1e-9):
                    with self.subTest(noise=noise, rank=rank, exponent=exponent, method=method):
                        found = self.result("density", "--noise", noise, "--rank", rank,
                                            f"--exponent={exponent}", "--method", method)
                        np.testing.assert_allclose(found, right, rtol=0, atol=error)

    def test_the_gradient_has_the_rank_and_the_exponent(self):
        mock = self.write(Mock())
        for noise in "bernoulli", "poisson":
            self.result("density", "--rank", 2, "--exponent", 3, "--noise", noise, "--gradient",
                        "g.npy")
            ahead, behind = (np.array([mock.log_volumes(POINTS + step, rank=2, noise=noise)
                                       for step in size * np.eye(3)]).T for size in (1e-6, -1e-6))
            right = 3 * (ahead - behind) / 2e-6
            errors = np.linalg.norm(np.load(self.folder / "g.npy") - right, axis=1)
            self.assertLess((errors / np.linalg.norm(right, axis=1)).max(), 1e-2, noise)

    def test_bernoulli_noise_is_exact_where_every_probability_rounds_to_1(self):
        mock = Mock()
        mock.weights["b"] += 60
        self.write(mock)
        np.testing.assert_allclose(self.result("density", "--noise", "bernoulli"),
                                   mock.log_volumes(POINTS, noise="bernoulli"), rtol=1e-4)

    def test_outputs_that_the_noise_cannot_have(self):
        self.write(Mock(last="Tanh"))
        for noise in "bernoulli", "poisson":
            self.refused(self.sample("--noise", noise), "m.onnx", noise, "gaussian")
            self.refused(["density", "m.onnx", "p.npy", "--out", "f.npy", "--noise", noise], noise)
        self.assertFalse((self.folder / "run").exists())

    def test_decode_with_a_label_and_cuts(self):
        mock = self.write(Mock(shape=(3, 2, 2), labels=2))
        np.save(self.folder / "label.npy", np.array([[0.5, 2]]))
        logits = mock.logits(POINTS, (0.5, 2))[0]
        for label in "label=0.5,2", "label=label.npy":
            np.testing.assert_allclose(self.result("decode", "--fix", label),
                                       1 / (1 + np.exp(-logits)), atol=1e-5)
        np.save(self.folder / "p.npy", POINTS.reshape(8, 5, 3))
        np.testing.assert_allclose(self.result("decode", "--fix", label, "--output", "logits"),
                                   logits.reshape(8, 5, 12), atol=1e-5)
        np.save(self.folder / "p.npy", np.zeros((1, 8)))
        np.testing.assert_allclose(self.result("decode", "--input", "hidden", "--output", "logits"),
                                   [mock.weights["b"]], atol=1e-6)

    def test_decode_streams_its_outputs_and_takes_a_network(self):
        model = self.small_model((3, 20_000), "linear")
        np.save(self.folder / "p.npy", np.tile(POINTS, (40, 1)))  # 256 MB of outputs
        self.tool("decode", model, "p.npy", "--out", "f.npy", "--threads", 1, memory=200 << 20)
        found = np.load(self.folder / "f.npy", mmap_mode="r")
        self.assertEqual(found.shape, (1600, 20_000))
        np.testing.assert_array_equal(found[-40:], found[:40])

    def test_a_signal_leaves_no_file_of_outputs(self):
        self.write(Mock(hidden=20_000, shape=(50,)))
        np.save(self.folder / "p.npy", np.zeros((500_000, 3)))
        with subprocess.Popen([TOOL, "decode", "m.onnx", "p.npy", "--out", "f.npy", "--threads=1"],
                              cwd=self.folder, stderr=subprocess.DEVNULL) as job:
            partial = self.folder / ".f.npy.jeffreys-partial"
            while job.poll() is None and not partial.exists():
                time.sleep(0.01)
            self.refused(["decode", "m.onnx", "p.npy", "--out", "f.npy"], "f.npy")
            job.send_signal(signal.SIGTERM)
            self.assertEqual(job.wait(2), 128 + signal.SIGTERM)
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"m.onnx", "p.npy"})

    def test_no_input_is_overwritten(self):
        self.write(Mock(labels=2), "weights.npy")
        np.save(self.folder / "label.npy", np.ones(2))
        for command in "decode", "density":
            for name in "m.onnx", "weights.npy", "label.npy", "p.npy":
                self.refused([command, "m.onnx", "p.npy", "--fix", "label=label.npy", "--out", name,
                              "--overwrite"], name, "two purposes")
        (self.folder / "f.npy").write_text("mine")
        self.refused(["decode", "m.onnx", "p.npy", "--fix", "label=1,1", "--out", "f.npy"],
                     "--overwrite")

    def test_flags_that_do_not_apply(self):
        self.write(Mock(labels=2))
        dense = self.small_model()
        for flag in "--input=z", "--output=y", "--fix=label=1,0":
            self.refused(["inspect", dense, flag], dense, flag.split("=")[0], "ONNX")
        for flag in ("--decoder=a", "--activations=tanh", "--encoder=a", "--no-check",
                     "--encoder-activations=tanh"):
            self.refused(self.sample(flag), "m.onnx", flag.split("=")[0], "safetensors")
        for words in "label", "=1", "label=", "label=1,x", "label=1,inf", "label=absent.npy":
            self.refused(self.sample("--fix", words), "m.onnx", "NAME=V,V")
        self.refused(self.sample("--fix", "label=1,0", "--fix", "label=0,1"), "twice")
        self.refused(self.sample(), "m.onnx", "--fix")
        for flag in "--rank=0", "--rank=4", "--exponent=inf", "--noise=loud":
            self.refused(self.sample("--fix", "label=1,0", flag), flag.split("=")[0])

    def test_inspect_suggests_flags_that_work(self):
        self.write(Mock(shape=(3, 2, 2), labels=2))
        shown = self.tool("inspect", "m.onnx").stdout
        self.assertRegex(shown, r"Tanh +1")
        flags = shown.split("alone:\n")[1].splitlines()[0].split()
        self.assertRegex(self.tool("inspect", "m.onnx", *flags).stdout,
                         r"Decoder: 'z' \(3\) to 'y' .*3, 2, 2\), smooth\n.*\nRank: +3 of 3")
        self.refused(["inspect", "m.onnx", "--output", "absent"], "absent")


class Runs(OnnxTest):
    def test_the_folder_is_enough_for_a_report(self):
        self.write(Mock(labels=2), "m.data")
        self.tool(*self.sample("--fix", "label=1,0", "--rank", 2, "--exponent", 0.5, "--noise",
                               "bernoulli"))
        summary = self.record()
        self.assertEqual([summary[key] for key in ("rank", "exponent", "noise")],
                         [2, 0.5, "bernoulli"])
        self.assertEqual([summary["model"][key] for key in ("file", "input", "output", "fixed")],
                         ["model.onnx", "z", "y", {"label": [1, 0]}])
        chain = np.load(self.folder / "run/chain.npy").reshape(-1, 3)
        volumes = Mock(labels=2).log_volumes(chain, (1, 0), 2, "bernoulli")
        np.testing.assert_allclose(np.load(self.folder / "run/log_prob.npy").ravel(), volumes / 2,
                                   atol=2e-3)
        self.assertAlmostEqual(summary["mean_log_volume"], volumes.mean(), delta=2e-3)

        for name in "m.onnx", "m.data":
            (self.folder / name).unlink()
        done = self.tool("report", "run", "--all", "--slice-steps", 20, "--compare", "run",
                         "--threads", 1)
        self.assertIn("no geodesics: they need a metric of full rank", done.stderr)
        self.assertEqual(np.load(self.folder / "run/geometry/slice_widths.npy").shape, (2,))
        logits = Mock(labels=2).logits(chain[:1], (1, 0))[0]
        np.testing.assert_allclose(np.load(self.folder / "run/geometry/snapshots.npy")[:1],
                                   2 * np.arctan(np.exp(logits / 2)), atol=1e-5)
        self.assertIn("rank 2 of 3, exponent 0.5", (self.folder / "run/report.html").read_text())
        self.assertIn("x2", self.tool("summary", "run").stdout)
        self.tool("export", "run", "--emcee", "run.h5")

        Mock(last="Tanh").write(self.folder / "run/model.onnx")
        self.refused(["report", "run"], "put back the model.onnx")

    def test_pictures_follow_the_output(self):
        for shape, last, right in [
            ((3, 4, 6), "Tanh", [4, 6, 3, True, -1, 1]),
            ((4, 6, 3), "Sigmoid", [4, 6, 3, False, 0, 1]),
            ((1, 4, 6), "Sigmoid", [4, 6, 1, False, 0, 1]),
            ((2, 30), "Sigmoid", None),
        ]:
            with self.subTest(shape):
                self.write(Mock(shape=shape, last=last))
                self.tool(*self.sample("--overwrite", "--report"))
                picture = self.record("run/geometry/geometry.json")["picture"]
                keys = "height", "width", "channels", "channels_first", "black", "white"
                self.assertEqual(picture and [picture[key] for key in keys], right)
                self.assertTrue((self.folder / "run/figures/sheet.png").exists())

    def test_data_are_placed_on_a_graph(self):
        self.write(Mock(shape=(3, 4, 6)))
        self.result("decode")
        self.tool(*self.sample("--data", "f.npy", "--report"))
        np.testing.assert_allclose(np.load(self.folder / "run/geometry/reconstructions.npy"),
                                   np.load(self.folder / "run/geometry/originals.npy"), atol=0.02)

    def test_a_resume_needs_the_same_model_cut_and_volume(self):
        mock = self.write(Mock(labels=2), "m.data")
        same = ["--fix", "label=1,0", "--exponent", 2]
        self.tool(*self.sample(*same, "--rank", 2, out="whole"))
        self.tool("sample", "m.onnx", "--out", "run", *SHORT[:4], "--steps", 9, *same, "--rank", 2)
        for name, flags in {
            "--fix": ["--fix", "label=0,1", *same[2:]],
            "--exponent": same[:2],
            "--rank": [*same, "--rank", 3],
            "--noise": [*same, "--noise", "bernoulli"],
            "--output": [*same, "--output", "logits"],
        }.items():
            self.refused(self.sample("--resume", *flags), "cannot resume", f"{name} was")
        self.tool(*self.sample("--resume", *same))
        self.assertEqual(*((self.folder / run / "chain.npy").read_bytes()
                           for run in ("run", "whole")))
        mock.weights["b"][0] += 1e-4
        self.write(mock, "m.data")
        self.refused(self.sample("--resume", *same), "the model was")

    def test_foreign_files_survive(self):
        self.write(Mock())
        run = self.folder / "run"
        run.mkdir()
        mine = {"model.safetensors": "a", "model.onnx.data": "b", "notes.txt": "c"}
        for name, words in {**mine, "model.onnx": "d"}.items():
            (run / name).write_text(words)
        self.refused(self.sample("--overwrite"), "model.onnx")
        self.assertEqual((run / "model.onnx").read_text(), "d")
        (run / "model.onnx").unlink()
        self.tool(*self.sample())
        self.tool("sample", "m.onnx", "--out", "run", "--resume", "--steps", 40)
        self.tool(*self.sample("--overwrite", "--report"))
        self.refused(["sample", "run/model.onnx", "--out", "run", "--overwrite"], "two purposes")
        (run / ".jeffreys-written").unlink()
        self.tool(*self.sample("--overwrite"))
        self.assertEqual({name: (run / name).read_text() for name in mine}, mine)

    def test_a_graph_beside_the_run_of_a_network_is_neither_read_nor_removed(self):
        self.write(Mock())
        (self.folder / "run").mkdir()
        shutil.copy(self.folder / "m.onnx", self.folder / "run/model.onnx")
        for _ in range(2):
            self.tool("sample", self.small_model(), "--out", "run", *SHORT, "--overwrite")
        self.tool("report", "run", "--threads", 1)
        self.assertEqual(self.record("run/geometry/geometry.json")["layers"][-1]["size"], 16)
        self.assertTrue((self.folder / "run/model.onnx").exists())

    def test_external_weights_with_the_name_of_an_output(self):
        self.write(Mock(), "chain.npy")
        before = (self.folder / "chain.npy").read_bytes()
        self.refused(self.sample("--overwrite", out="."), "chain.npy")
        self.assertEqual((self.folder / "chain.npy").read_bytes(), before)

    def test_the_default_length_keeps_to_a_budget(self):
        def plan(*flags):
            done = self.tool("sample", "m.onnx", "--out", "run", "--overwrite", "--move", "de",
                             "--wall-time", 1e-9, *flags)
            return self.record()["warmup"], "--resume and a larger --steps; " in done.stderr

        self.write(Mock())
        self.assertEqual(plan(), (1500, False))
        self.write(Mock(hidden=2000, shape=(2000,)))
        warmup, said = plan("--temperatures", 4, "--walkers", 40)
        self.assertTrue(said and 100 < warmup < 1500, warmup)
        self.assertEqual(plan("--temperatures", 4, "--walkers", 40, "--steps", 6000), (1500, False))
