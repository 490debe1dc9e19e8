"""The four reference graphs, from the file to a report."""

import json

import numpy as np
from support import FULL_LENGTH, SHARED, ToolTest

# The flags that each needs, and the height, width and channels of its pictures.
GRAPHS = {
    "sprites": ([], [64, 64, 1]),
    "conditional": (["--fix", "label=0,0,0,1,0,0,0,0,0,0"], [28, 28, 1]),
    "gan": ([], [32, 32, 3]),
    "residual": ([], [32, 32, 3]),
}


class Graphs(ToolTest):
    def test_log_volumes_by_both_methods(self):
        for name, (flags, _) in GRAPHS.items():
            right = np.load(SHARED / f"cases/{name}_log_volume.npy")
            for method in "fast", "svd":
                with self.subTest(name, method=method):
                    done = self.tool("density", SHARED / f"graphs/{name}.onnx",
                                     SHARED / f"cases/{name}_points.npy", "--out", "f.npy",
                                     "--overwrite", "--method", method, *flags)
                    errors = np.abs(np.load(self.folder / "f.npy") - right)
                    self.assertLess((errors / np.maximum(2e-3, 1e-4 * np.abs(right))).max(), 1)
                    self.assertNotIn("warning", done.stderr)

    def test_one_command_gives_a_report(self):
        short = [] if FULL_LENGTH else ["--warmup", 1, "--steps", 2]
        for name, (flags, sides) in GRAPHS.items():
            with self.subTest(name):
                at_once = FULL_LENGTH or name == "conditional"
                self.tool("sample", SHARED / f"graphs/{name}.onnx", "--out", name, *flags, *short,
                          *["--report"] * at_once, timeout=3600)
                if not at_once:
                    self.tool("report", name, "--effort", 0.1)
                summary, geometry = (json.loads((self.folder / name / part).read_text())
                                     for part in ("summary.json", "geometry/geometry.json"))
                self.assertEqual([geometry["picture"][k] for k in ("height", "width", "channels")],
                                 sides)
                self.assertEqual(summary["rank"], geometry["dimension"])
                self.assertTrue((self.folder / name / "report.html").exists())
                if FULL_LENGTH and name in ("conditional", "residual"):
                    self.assertTrue(summary["converged"], summary["reasons"])
