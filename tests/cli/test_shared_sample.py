"""Sampling the reference models."""

import json

import numpy as np

from support import FULL_LENGTH, SHARED, ToolTest


class ReferenceModels(ToolTest):
    def sample(self, name, *arguments):
        self.tool("sample", SHARED / "models" / f"{name}.safetensors", "--out", "run", *arguments)
        return json.loads((self.folder / "run/summary.json").read_text())

    def sigmas(self, summary, key, truth, error):
        return abs(summary[key] - truth) / np.hypot(summary[key + "_error"], error)

    def test_ones_gives_the_reference_values(self):
        summary = self.sample("ones")
        self.assertTrue(summary["converged"], summary["reasons"])
        self.assertLess(self.sigmas(summary, "width_ratio", 1.137, 0.004), 3)
        self.assertLess(self.sigmas(summary, "mean_log_volume", 17.97, 0.03), 3)
        self.assertGreater(self.sigmas(summary, "width_ratio", 1.17, 0.004), 3)  # the paper's
        self.assertAlmostEqual(summary["radius_ratio"], 0.78, delta=0.01)

    def test_ones_has_the_reference_volume(self):
        summary = self.sample("ones", "--volume", "--walkers", 12, "--steps", 300)
        self.assertLess(self.sigmas(summary, "log_total_volume", 14.575, 0.007), 3)
        self.assertGreater(self.sigmas(summary, "log_total_volume", 17.97, 0.03), 3)  # the mean

    def test_stretching_unbounded_digits_is_seen_to_drift(self):
        summary = self.sample("digits", "--unbounded", "--move", "stretch", "--walkers", 60,
                              "--warmup", 0, "--steps", 2000 if FULL_LENGTH else 200)
        self.assertFalse(summary["converged"])
        self.assertTrue(any(r.startswith("drift") for r in summary["reasons"]), summary["reasons"])
