"""The tool and the package that draws read what the release stored, and find its numbers."""

import hashlib
import sys
import unittest
from pathlib import Path
from unittest import mock

import h5py
import numpy as np

from released import HERE, STORED, StoredTest, summary_of, support

sys.path.append(str(support.REPOSITORY / "examples/python/jeffreys/figures"))

import draw  # noqa: E402
import regression_report  # noqa: E402

RUN = STORED / "finished"


class Frozen(unittest.TestCase):
    def test_no_frozen_file_has_changed(self):
        digests = {}
        for name in "commands.txt", "headers.txt", "stored_runs.py", "examples", "stored":
            paths = filter(Path.is_file, [HERE / name, *sorted((HERE / name).rglob("*"))])
            digests[name] = hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest()[:16]
        self.assertEqual(digests, {
            "commands.txt": "5153526755eaa4cf",
            "headers.txt": "2acf19ec96dc986a",
            "stored_runs.py": "9d2d90db1d837003",
            "examples": "ae6c0758b5c29f4f",
            "stored": "b219904e42f2a486",
        })


class Tool(StoredTest):
    def test_the_model_gives_the_stored_log_volumes(self):
        self.tool("density", "trained.safetensors", RUN / "chain.npy", "--out", "f.npy",
                  "--threads", 1)
        np.testing.assert_allclose(np.load(self.folder / "f.npy"),
                                   np.load(RUN / "log_likelihood.npy")[:, 0], atol=1e-3)

    def test_export_gives_the_stored_chain(self):
        self.tool("export", "finished", "--emcee", "run.h5")
        with h5py.File(self.folder / "run.h5") as file:
            for name in "chain", "log_prob":
                np.testing.assert_array_equal(file["mcmc"][name], np.load(RUN / f"{name}.npy"))

    def test_a_new_report_finds_the_stored_numbers(self):
        names = ["overview/traces", "overview/trace_steps", "overview/quantiles",
                 "geometry/originals", "geometry/layer_2_widths", "geometry/layer_2_data"]
        for name in names:
            (self.folder / f"finished/{name}.npy").unlink()
        self.tool("report", "finished", "--parameters", "x0,x2", "--threads", 1)
        for name in names:
            np.testing.assert_allclose(np.load(self.folder / f"finished/{name}.npy"),
                                       np.load(RUN / f"{name}.npy"), atol=1e-4, err_msg=name)
        self.assertEqual(summary_of(self.folder / "finished"), summary_of(RUN))


class Figures(StoredTest):
    def setUp(self):
        super().setUp()
        # The figures are built but not rendered, which would take most of the time.
        blank = mock.patch("matplotlib.figure.Figure.savefig", lambda _, path: Path(path).touch())
        blank.start()
        self.addCleanup(blank.stop)

    def assert_shows(self, folder, figures, *words):
        page = (folder / "report.html").read_text(encoding="utf-8")
        for word in *(f'<figure id="{name}">' for name in figures.split()), *words:
            self.assertTrue(word in page, word)

    def test_the_geometry_and_the_overview_are_drawn(self):
        folder = self.folder / "finished"
        draw.main(folder, 1, ["png"])
        self.assert_shows(
            folder,
            "widths projections examples sheet layers depth other_manifold coordinates spectrum"
            " slices geodesics corner traces autocorrelation rates",
            "the box [0, 1]^3", "1.228 ± 0.046", "0.663 ± 0.058", "6,440 evaluations",
            "158 round trips", "each width is 1.23 times the next", "1.135 ± 0.056",
            "Histograms of 160 samples", "across their midpoint, 0.1 of", "edge of the region",
            "0.06245", "0.8042")

        drawn = {}
        for path in folder.glob("figures/*.npz"):
            with np.load(path) as arrays:
                drawn.update(arrays)
        in_no_figure = "quantiles", "geodesic_fan_widths"
        for path in RUN.glob("*/*.npy"):
            if path.stem not in in_no_figure:
                np.testing.assert_array_equal(drawn.get(path.stem), np.load(path), path.stem)

    def test_the_regression_is_drawn(self):
        folder = self.folder / "regression"
        regression_report.main(folder)
        self.assert_shows(folder, "fit relevance errors traces", "3, tanh", "Gaussian",
                          "16 fitted, 16 predicted", "0.01073", "0.7492", "4.888", "0.1302",
                          "2.291", "R-hat of the noise is 1.119")
