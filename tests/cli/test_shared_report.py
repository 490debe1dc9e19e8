"""The report on a public VAE, most of whose coordinates the data do not use."""

import json
import unittest

import numpy as np
from support import SHARED, ToolTest


class SharedReport(ToolTest):
    def test_unused_coordinates_are_made_plain(self):
        self.tool(
            "sample", SHARED / "models/vae_elu.safetensors", "--out", "run",
            "--decoder", "fc3,fc33,fc4", "--activations", "elu,elu,sigmoid",
            "--encoder", "fc1,fc11,fc21", "--encoder-activations", "relu,relu,linear",
            "--data", SHARED / "mnist", "--move", "stretch", "--warmup", 10, "--steps", 10,
        )
        self.tool("report", "run", "--effort", 0.1)
        run = self.folder / "run"
        unused = json.loads((run / "geometry/geometry.json").read_text())["coordinates"]["unused"]
        spread = np.load(run / "data_codes.npy").std(axis=0)
        self.assertGreater(len(unused), 10)
        summary = json.loads((run / "summary.json").read_text())
        self.assertEqual((summary["shape_kind"], summary["overlap_share"]), ("curled sheet", 0))
        self.assertLess(spread[unused].max(), np.delete(spread, unused).min())
        self.assertIn(f"{len(unused)} of the 20 coordinates are unused",
                      (run / "report.html").read_text(encoding="utf-8"))


if __name__ == "__main__":
    unittest.main()
