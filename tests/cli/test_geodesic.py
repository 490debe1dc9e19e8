"""jeffreys geodesic."""

import json
import signal
import subprocess
import time

import numpy as np

from support import ONES, TOOL, ToolTest, write_safetensors

ENDS = ("from.npy", "to.npy")


def unfolded(points):
    return np.stack([np.where(points[..., 0] > 0, 2, 1) * points[..., 0], points[..., 1]], -1)


class Geodesic(ToolTest):
    def setUp(self):
        """A sheet with a right-angled crease at x = 0, beyond which x is stretched twofold."""
        super().setUp()
        layers = [[[1, 0], [-1, 0], [0, 1], [0, -1]], [[2, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, -1]]]
        tensors = {}
        for index, weight in enumerate(layers):
            tensors[f"decoder.{index}.weight"] = np.float32(weight)
            tensors[f"decoder.{index}.bias"] = np.zeros(len(weight), np.float32)
        self.tensors = tensors
        self.sheet = write_safetensors(self.folder / "sheet.safetensors", tensors,
                                       {"decoder.activations": "relu,linear"})
        self.ends = np.array([[[-1, -1], [0.5, 1], [1, 1]], [[2, 1.5], [-5, 0], [1, 1]]])
        self.save(*self.ends)

    def save(self, *ends):
        for name, points in zip(ENDS, ends):
            np.save(self.folder / name, points)

    def result(self, name):
        return np.load(self.folder / "out" / f"{name}.npy")

    def test_pairs_get_lengths_paths_and_a_figure(self):
        done = self.tool("geodesic", self.sheet, *ENDS, "--out", "out")
        self.assertIn("3 of 3 lengths settled", done.stdout)
        self.assertIn("widened", done.stderr)
        truth = np.linalg.norm(unfolded(self.ends[0]) - unfolded(self.ends[1]), axis=1)
        np.testing.assert_allclose(self.result("lengths"), truth, rtol=1e-3)
        np.testing.assert_array_equal(self.result("settled"), 1)
        self.assertTrue(np.all(self.result("errors") <= 1e-3 * truth))
        paths = self.result("paths")
        np.testing.assert_array_equal([paths[:, 0], paths[:, -1]], self.ends)
        walked = np.linalg.norm(np.diff(unfolded(paths), axis=1), axis=2).sum(1)
        np.testing.assert_allclose(walked, truth, rtol=1e-3)
        strips = json.loads((self.folder / "out/strips/strips.json").read_text())
        line = np.hypot(1, 2.5 / 3) + np.hypot(4, 5 / 3)
        self.assertAlmostEqual(strips["pairs"][0]["line"], line, delta=1e-3 * line)
        self.assertTrue((self.folder / "out/figures/paths.png").exists())

        self.refused(["geodesic", self.sheet, *ENDS, "--out", "out"], "--overwrite")
        (self.folder / "out/notes.txt").write_text("mine")
        points = self.ends.reshape(6, 2)
        self.save(points)
        self.tool("geodesic", self.sheet, "from.npy", "--all-pairs", "--out", "out", "--overwrite")
        flat = unfolded(points)
        np.testing.assert_allclose(self.result("lengths"),
                                   np.linalg.norm(flat[:, None] - flat, axis=2), rtol=1e-3)
        self.assertEqual({path.name for path in (self.folder / "out").glob("[a-z]*")},
                         {"lengths.npy", "errors.npy", "settled.npy", "geodesics.json",
                          "notes.txt"})

    def test_a_length_that_has_not_settled_says_so(self):
        self.save(self.ends[0, 0], self.ends[1])
        done = self.tool("geodesic", self.sheet, *ENDS, "--out=out", "--max-knots=4", "--strips=0")
        self.assertIn("3 of 3 lengths NOT settled (too few knots", done.stdout)
        np.testing.assert_array_equal(self.result("settled"), [0, 0, 0])

    def test_paths_keep_to_the_box_of_the_model_on_any_number_of_threads(self):
        self.save(*np.random.default_rng(1).integers(2, size=(2, 3, 10)).astype(float))
        found = []
        for threads in 1, 2:
            self.tool("geodesic", ONES, *ENDS, "--out", "out", "--overwrite", "--strips", 0,
                      "--threads", threads)
            found.append(self.result("paths"))
        np.testing.assert_array_equal(*found)
        np.testing.assert_array_equal(self.result("settled"), 1)
        self.assertEqual((found[0].min(), found[0].max()), (0, 1))

    def test_paths_keep_to_the_range_of_the_codes(self):
        codes = np.abs(np.random.default_rng(1).normal(size=(200, 2))).astype(np.float32)
        model = write_safetensors(self.folder / "coded.safetensors",
                                  {**self.tensors, "codes": codes},
                                  {"decoder.activations": "relu,linear"})
        self.save(codes[:2], codes[2:4])
        self.tool("geodesic", model, *ENDS, "--out", "out", "--strips", "0")
        region = json.loads((self.folder / "out/geodesics.json").read_text())["region"]
        self.assertEqual(region["lower"], [0, 0])

    def test_noise_changes_the_metric(self):
        weights = {"decoder.0.weight": np.float32([[1]]), "decoder.0.bias": np.float32([0]),
                   "decoder.1.weight": np.float32([[1]]), "decoder.1.bias": np.float32([0])}
        coin = write_safetensors(self.folder / "coin.safetensors", weights,
                                 {"decoder.activations": "linear,sigmoid"})
        self.save([-30.0], [30.0])
        for noise, length in ("gaussian", 1), ("bernoulli", np.pi), ("poisson", 2):
            self.tool("geodesic", coin, *ENDS, "--out", "out", "--overwrite", "--strips", 0,
                      "--noise", noise)
            np.testing.assert_allclose(self.result("lengths"), [length], rtol=1e-3)

    def test_bad_input_is_refused(self):
        command = ["geodesic", self.sheet, "--out", "out"]
        self.refused([*command, "from.npy"], "--all-pairs")
        self.refused([*command, *ENDS, "--all-pairs"], "one file")
        self.refused([*command, *ENDS, "--box=-3,3"], "to.npy: row 1", "outside the region")
        self.refused([*command, *ENDS, "--tolerance", 0], "tolerance")
        self.save(np.zeros((2, 2)))
        self.refused([*command, *ENDS], "from.npy has 2 points", "to.npy has 3")
        self.save(np.zeros((3, 2)))
        (self.folder / "out").mkdir(exist_ok=True)
        (self.folder / "out/paths.npy").write_text("mine")
        self.refused([*command, *ENDS, "--overwrite"], "paths.npy")
        self.assertEqual((self.folder / "out/paths.npy").read_text(), "mine")

    def test_a_signal_stops_it(self):
        self.save(np.random.default_rng(1).random((300, 10)))
        with subprocess.Popen([TOOL, "geodesic", ONES, "from.npy", "--all-pairs", "--out", "out",
                               "--threads=1"], cwd=self.folder, stderr=subprocess.DEVNULL) as job:
            while job.poll() is None and not (self.folder / "out/.lock").exists():
                time.sleep(0.01)
            job.send_signal(signal.SIGINT)
            self.assertEqual(job.wait(10), 130)
        self.assertFalse((self.folder / "out/lengths.npy").exists())
