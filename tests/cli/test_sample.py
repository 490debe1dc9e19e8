"""The sample command: its folder, regions, moves, starts and refusals."""

import json
import os
from unittest import mock

import numpy as np

from support import ToolTest, dense_layers, write_safetensors

SHORT = ("--warmup", 20, "--steps", 30)


class Sample(ToolTest):
    def sample(self, model, *arguments):
        done = self.tool("sample", model, "--out", "run", "--overwrite", *arguments)
        summary = json.loads((self.folder / "run/summary.json").read_text())
        return summary, np.load(self.folder / "run/chain.npy"), done.stdout

    def test_the_folder_holds_the_density_at_each_kept_point(self):
        model = self.small_model(box="-1,2")
        summary, chain, said = self.sample(model, *SHORT, "--thin", 4, "--temperatures", 2)
        self.assertEqual(chain.shape, (7, 24, 3))
        self.assertTrue(chain.min() >= -1 and chain.max() <= 2)
        self.tool("density", model, "run/chain.npy", "--out", "density.npy")
        log_prob = np.load(self.folder / "run/log_prob.npy")
        np.testing.assert_array_equal(log_prob, np.load(self.folder / "density.npy"))
        self.assertAlmostEqual(summary["mean_log_volume"], log_prob.mean())
        self.assertEqual((summary["format_version"], len(summary["widths"])), (1, 3))
        self.assertFalse(summary["converged"])
        self.assertNotIn("radius_ratio", summary)
        self.assertIn("not converged", said)
        self.assertIn("the box [-1, 2]^3", said)

    def test_every_move_gives_one_chain_for_any_thread_count(self):
        model = self.small_model()
        for move in ("hamiltonian", "pivot", "stretch", "de", "snooker", "walk"):
            summary, chain, _ = self.sample(model, *SHORT, "--move", move, "--threads", 1)
            self.assertIn(move, summary["move"])
            other = self.sample(model, *SHORT, "--move", move, "--threads", 3)
            np.testing.assert_array_equal(chain, other[1])
            self.assertEqual(summary["widths"], other[0]["widths"])

    def test_a_team_that_changes_its_size_gives_the_same_bytes(self):
        def written(threads):
            self.sample(self.small_model(), "--warmup", 100, "--steps", 200, "--threads", threads)
            return [(self.folder / "run" / name).read_bytes()
                    for name in ("chain.npy", "log_prob.npy", "widths.safetensors")]

        with mock.patch.dict(os.environ):  # as a user runs it
            for name in "OMP_DYNAMIC", "OMP_WAIT_POLICY":
                os.environ.pop(name, None)
            self.assertEqual(written(4), written(1))

    def test_a_constant_volume_is_printed_without_a_negative_zero(self):
        for scale in 1, 0.99999, 2:
            model = write_safetensors(self.folder / "flat.safetensors",
                                      {"decoder.0.weight": scale * np.eye(3, dtype="f4")},
                                      {"decoder.activations": "linear"})
            said = self.sample(model, "--box=0,1", "--volume", *SHORT)[2]
            self.assertRegex(said, r"Mean log volume: \d\.\d{3} \+- \d")
            self.assertNotRegex(said, r"\+- -|-0\.000")

    def test_the_default_region_follows_the_codes(self):
        summary, _, said = self.sample(self.small_model(), *SHORT)
        self.assertIn("the ball of radius 3.36821", said)  # chi-squared's 99% point is 11.3449
        codes = np.random.default_rng(1).normal(2, 0.1, (500, 3)).astype(np.float32)
        summary, chain, _ = self.sample(self.small_model(tensors={"codes": codes}), *SHORT)
        self.assertEqual(summary["region"]["kind"], "ellipsoid")
        self.assertLess(abs(chain - 2).max(), 0.5)
        self.assertGreater(summary["radius_ratio"], 0)

    def test_a_linear_decoder_has_its_exact_widths_and_volume(self):
        weight = np.diag(np.float32([4, 2, 1, 0]))[:, :3]
        model = write_safetensors(self.folder / "linear.safetensors",
                                  {"decoder.0.weight": weight}, {"decoder.activations": "linear"})
        summary, _, _ = self.sample(model, "--box=0,1,0,1,0,3", "--volume")
        self.assertTrue(summary["converged"], summary["reasons"])
        self.assertAlmostEqual(summary["log_total_volume"], np.log(24), places=5)
        for sides, agrees in (([4, 3, 2], True), ([4, 2, 1], False)):
            misses = abs(np.array(sides) / 12**0.5 - summary["widths"]) / summary["width_errors"]
            self.assertEqual(misses.max() < 4.5, agrees)
        self.refused(["sample", model, "--out", "other", "--unbounded"], "infinite")

    def test_one_input_has_no_width_ratio(self):
        summary, _, _ = self.sample(self.small_model((1, 4, 5)), *SHORT)
        self.assertIsNone(summary["width_ratio"])

    def test_auto_avoids_gradients_where_the_log_volume_jumps(self):
        model = self.small_model((3, 24, 16), "relu,sigmoid")
        summary, _, _ = self.sample(model, "--box=-2,2")
        self.assertEqual((summary["move"], summary["converged"]), ("de", True))
        np.save(self.folder / "uniform.npy", np.random.default_rng(1).uniform(-2, 2, (100_000, 3)))
        self.tool("density", model, "uniform.npy", "--out", "density.npy")
        values = np.load(self.folder / "density.npy")
        for power, agrees in ((1, True), (2, False)):
            weights = np.exp(power * values) / np.exp(power * values).sum()
            mean = weights @ values
            error = np.hypot(np.linalg.norm(weights * (values - mean)),
                             summary["mean_log_volume_error"])
            self.assertEqual(abs(mean - summary["mean_log_volume"]) < 4.5 * error, agrees)

    def test_auto_pivots_on_an_unbounded_saturating_decoder(self):
        self.assertEqual(self.sample(self.small_model(), *SHORT, "--unbounded")[0]["move"], "pivot")

    def test_bad_starts_and_flags_are_named(self):
        job = ["sample", self.small_model(), "--out", "run"]
        start = np.random.default_rng(1).uniform(size=(8, 3))
        start[5] = 50
        np.save(self.folder / "start.npy", start)
        np.save(self.folder / "wide.npy", np.ones((8, 4)))
        self.refused(job + ["--start", "start.npy", "--box=0,1"], "walker 5")
        self.refused(job + ["--start", "wide.npy"], "wide.npy", "3 inputs")
        self.refused(job + ["--move", "stretch", "--walkers", 3], "cannot span")
        self.refused(job + ["--box=1,0"], "--box", "lower bound first")
        self.refused(job + ["--region", "cube:1"], "ball:RADIUS")
        self.refused(job + ["--region", "codes:0.9"], "no codes")
        self.refused(job + ["--unbounded", "--volume"], "proper")
        self.refused(job + ["--steps", 0], "--steps")
        self.refused(job + ["--seed", -1], "--seed")
        self.refused(job + ["--seed", 2**64], "--seed")
        self.refused(job + ["--wall-time", "nan"], "--wall-time")
        self.refused(job + ["--hottest", 0.5], "--hottest")

    def test_a_decoder_without_volume_is_explained(self):
        self.refused(["sample", self.small_model((3, 2, 16)), "--out", "run"], "narrow")
        dead = dense_layers((3, 8, 16))
        dead["decoder.0.bias"][:] = -100
        model = self.small_model(activations="relu,sigmoid", tensors=dead)
        self.refused(["sample", model, "--out", "run"], "ReLU")
