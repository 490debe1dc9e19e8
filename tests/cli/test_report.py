"""jeffreys report: the files, the numbers in them, and the page."""

import json
import os
import shutil
import unittest
from html.parser import HTMLParser
from unittest import mock

import numpy as np
from support import ToolTest, dense_layers, read_safetensors, write_safetensors

CHAIN = {"corner", "traces", "autocorrelation", "rates"}
GEOMETRY = {"widths", "projections", "sheet", "layers", "depth", "coordinates", "spectrum",
            "gallery", "boundary"}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))
        self.figures = {values["id"] for tag, values in self.tags if tag == "figure"}

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


class Report(ToolTest):
    def sample(self, model, *flags, out="run", steps=200):
        self.tool("sample", model, "--out", out, "--warmup", 100, "--steps", steps, *flags)
        return self.folder / out

    def edit_summary(self, run, **changes):
        path = run / "summary.json"
        path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))

    def test_a_model_or_data_that_changed_since_the_run_is_not_trusted(self):
        np.save(self.folder / "data.npy", np.random.default_rng(1).random((20, 16)))
        run = self.sample(self.small_model(), "--data", "data.npy", "--box=-2,2", steps=20)
        shutil.copytree(run, self.folder / "whole")
        self.enterContext(mock.patch.dict(os.environ, JEFFREYS_PYTHON=shutil.which("true")))
        self.assertNotIn("as the run wrote", self.tool("report", "whole").stderr)
        self.assertTrue((self.folder / "whole/geometry/originals.npy").exists())

        np.save(run / "data.npy", 1 - np.load(run / "data.npy"))
        self.assertIn("warning: no examples", self.tool("report", "run").stderr)
        self.assertFalse((run / "geometry/depth_originals.npy").exists())

        path = run / "model.safetensors"
        tensors, metadata = read_safetensors(path)
        write_safetensors(path, tensors, {**metadata, "note": "mine"})
        self.assertIn("model.safetensors is not as the run", self.tool("report", "run").stderr)
        write_safetensors(path, {**tensors, **dense_layers((3, 8, 16), seed=2)}, metadata)
        self.refused(["report", "run"], "another decoder", "put back")
        self.refused(["report", "whole", "--compare", "run"], "another decoder")

    def test_every_figure_of_a_network_with_data(self):
        weights = dense_layers((3, 8, 64))
        codes = np.random.default_rng(2).normal(size=(300, 3))

        def decode(points):
            hidden = np.tanh(points @ weights["decoder.0.weight"].T + weights["decoder.0.bias"])
            z = hidden @ weights["decoder.2.weight"].T + weights["decoder.2.bias"]
            return 1 / (1 + np.exp(-z))

        def jacobians(points):
            return np.stack([decode(points + step) - decode(points - step)
                             for step in 1e-6 * np.eye(3)], axis=2) / 2e-6

        def log_volumes(points):
            return np.log(np.linalg.svd(jacobians(points), compute_uv=False)).sum(1)

        np.save(self.folder / "images.npy", decode(codes))
        np.save(self.folder / "labels.npy", 3 + (codes[:, 0] > 0))
        model = self.small_model((3, 8, 64))
        run = self.sample(model, "--data", "images.npy", "--box=-4,4")
        self.sample(model, "--box=3,4", out="patch", steps=20)
        self.tool("report", "run", "--all", "--compare", "patch", "--plane", "x2,x0")

        page = Page(run / "report.html")
        extra = {"examples", "slices", "geodesics", "other_manifold", "latent_map", "curvature"}
        self.assertEqual(page.figures, CHAIN | GEOMETRY | extra)
        self.assertIn("the box [-4, 4]^3", page.text)
        self.assertIn(json.loads((run / "summary.json").read_text())["shape"], page.text)
        for _, values in page.tags:
            self.assertTrue(values.get("src", values.get("href", "data:")).startswith("data:"))
        for name in page.figures:
            self.assertTrue((run / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG"))
            self.assertTrue(np.load(run / "figures" / f"{name}.npz").files)

        points = np.load(run / "chain.npy").reshape(-1, 3)
        outputs = decode(points)
        exact = np.linalg.svd(outputs - outputs.mean(0), compute_uv=False)[:3]
        widths = np.load(run / "figures/widths.npz")["layer_2_widths"][:, 0]
        np.testing.assert_allclose(widths, exact / np.sqrt(len(points) - 1), rtol=2e-4)

        sheet = np.load(run / "figures/sheet.npz")
        np.testing.assert_allclose(sheet["reconstructions"], sheet["originals"], atol=1e-3)
        leading = np.linalg.svd(decode(codes), full_matrices=False)[2][0]
        np.testing.assert_allclose(
            sheet["eigen_images"][0], abs(leading) * np.sqrt((decode(codes) ** 2).sum(1).mean()),
            rtol=1e-5,
        )
        self.assertEqual(len(np.load(run / "figures/layers.npz")["layer_2_corners"]), 8)

        corner = np.load(run / "figures/corner.npz")
        counted = np.histogram2d(points[:, 1], points[:, 0], corner["edges"][[1, 0]])[0]
        np.testing.assert_array_equal(corner["pairs"][1, 0], counted)

        depths = np.load(run / "figures/depth.npz")
        self.assertLess(np.median(depths["depth_other"]), np.median(depths["depth_fresh_samples"]))

        gallery = np.load(run / "figures/gallery.npz")
        ranked = log_volumes(points)[np.linalg.norm(
            outputs - np.vstack([gallery["gallery_most"], gallery["gallery_least"]])[:, None],
            axis=2).argmin(1)]
        record = json.loads((run / "geometry/geometry.json").read_text())["gallery"]
        np.testing.assert_allclose(ranked, record["most"] + record["least"], atol=2e-3)
        self.assertEqual([record["least"][0], record["most"][0]],
                         list(np.sort(gallery["log_volumes_samples"])[[0, -1]]))
        self.assertIn("draws from a standard normal", page.text)

        drawn = np.load(run / "figures/latent_map.npz")
        np.testing.assert_allclose(drawn["map_codes"], codes[:, [2, 0]], atol=0.05)
        np.testing.assert_array_equal(drawn["map_classes"], 3 + (codes[:, 0] > 0))
        (low, high), heat = drawn["map_frame"], drawn["map_log_volume"]
        cells = np.argwhere(np.isfinite(heat))
        places = low + (cells[:, ::-1] + 0.5) / len(heat) * (high - low)
        on_plane = drawn["map_origin"] + places @ drawn["map_axes"]
        self.assertLessEqual(abs(on_plane).max(), 4)
        np.testing.assert_allclose(heat[tuple(cells.T)], log_volumes(on_plane), atol=2e-3)
        for outline in drawn["map_ellipses"]:
            centre = outline[:-1].mean(0)
            [jacobian] = jacobians((drawn["map_origin"] + centre @ drawn["map_axes"])[None])
            moves = np.linalg.norm((outline - centre) @ drawn["map_axes"] @ jacobian.T, axis=1)
            np.testing.assert_allclose(moves, moves[0], rtol=1e-4)

    def test_a_fold_is_measured_and_warned_of(self):
        layers = {"decoder.0.weight": [[1], [-1]], "decoder.2.weight": [[1, 1]]}
        model = write_safetensors(self.folder / "abs.safetensors",
                                  {name: np.float32(values) for name, values in layers.items()},
                                  {"decoder.activations": "relu,linear"})
        done = self.tool("sample", model, "--out", "run", "--box=-1,1", "--volume", "--steps", 400,
                         "--temperatures", 2)
        summary = json.loads((self.folder / "run/summary.json").read_text())
        [warning] = summary["warnings"]
        self.assertIn("warning: " + warning, done.stderr)
        self.assertIn("folded", warning)
        self.assertIn("volume without repeats", done.stdout)
        self.assertGreater(summary["overlap_share"], 0.97)  # codes next to 0 have no distant twin
        self.assertAlmostEqual(summary["log_total_volume"], np.log(2), 4)
        self.assertAlmostEqual(summary["log_distinct_volume"], 0, delta=0.03)
        self.assertAlmostEqual(summary["distinct_widths"][0], 12 ** -0.5,
                               delta=4.5 * summary["distinct_width_errors"][0] + 0.003)
        self.tool("report", "run")
        page = Page(self.folder / "run/report.html")
        self.assertEqual(page.text.count("the manifold is folded"), 1)
        self.assertIn("Width without repeats", page.text)
        self.assertNotIn("fill the manifold evenly", page.text)

        self.tool("sample", model, "--out", "half", "--box=0,1", "--steps", 100)
        summary = json.loads((self.folder / "half/summary.json").read_text())
        self.assertEqual((summary["overlap_share"], summary["warnings"]), (0, []))

    def test_curves_of_one_input_with_kinks_and_no_data(self):
        run = self.sample(self.small_model((1, 8, 5), "leaky_relu:0.2,sigmoid"), steps=3)
        self.assertIn("no geodesics", self.tool("report", "run", "--all", "--pdf").stderr)
        page = Page(run / "report.html")
        self.assertEqual(page.figures, CHAIN | GEOMETRY | {"slices"})
        self.assertIn("Not converged", page.text)
        self.assertIn("is a curve", page.text)
        for reason in json.loads((run / "summary.json").read_text())["reasons"]:
            self.assertIn(reason, page.text)
        self.assertTrue((run / "figures/sheet.pdf").read_bytes().startswith(b"%PDF"))

    def test_names_stay_text_in_a_run_with_no_decoder(self):
        name = "-a $(b) <i>&"
        run = self.sample(self.small_model(), "--temperatures", 3, out="run")
        (run / "model.safetensors").unlink()
        names = ["<script>alert(1)</script>", r"$\nonsense{$", "_\u03b8\u6f22\n"]
        self.edit_summary(run, parameter_names=names, converged=False, reasons=["<img src=x>"])
        step = dict(limit="<i>k</i> \u2192 0", parameter=names[0], parameters_left=2,
                    chi_squared=7.25, fit=[0, 1, 2], accepted=True)
        (run / "reduction").mkdir()
        (run / "reduction/steps.json").write_text(json.dumps(dict(
            format_version=1, parameter_names=names, full_fit=[3, 4, 5], full_chi_squared=7,
            observations=16, steps=[step], stopped_by="", warnings=["<i>poor</i>"])))
        run = run.rename(self.folder / name)
        self.refused(["report", run, "--slices"], "holds no network", "write_slices")
        self.tool("report", "--", name)
        page = Page(run / "report.html")
        self.assertEqual(page.figures, CHAIN)
        for text in [*names, name, "<img src=x>", "swap rates", step["limit"], "+0.250",
                     "<i>poor</i>", "of 3 directions"]:
            self.assertIn(text, page.text)
        self.assertFalse({"script", "i"} & {tag for tag, _ in page.tags})

    def test_bad_folders_and_flags(self):
        self.refused(["report", "nowhere"], "nowhere", "not a run folder")
        self.assertFalse((self.folder / "nowhere").exists())
        run = self.sample(self.small_model(), steps=10)
        self.refused(["report", "run", "--parameters", "y"], "no parameter 'y'")
        self.refused(["report", "run", "--thickness", "nan"], "--thickness")
        self.refused(["report", "run", "--rays", 7], "even")
        self.refused(["report", "run", "--plane", "x0,x0"], "two different")
        self.refused(["report", "run", "--plane", "x0,y"], "no parameter 'y'")
        with mock.patch.dict(os.environ, JEFFREYS_PYTHON=str(self.folder / "absent")):
            self.assertIn("matplotlib", self.tool("report", "run", status=1).stderr)
        self.edit_summary(run, seconds="many")
        self.refused(["report", "run"], "summary.json", "damaged")
        self.edit_summary(run, format_version=2)
        self.refused(["report", "run"], "summary.json", "update")
        (run / "summary.json").write_text("{")
        self.refused(["report", "run"], "summary.json", "damaged")
        (run / "summary.json").unlink()
        self.refused(["report", "run"], "--resume")


if __name__ == "__main__":
    unittest.main()
