"""Decoders of lower rank, and densities other than the plain volume."""

import json

import numpy as np
from onnx_mocks import Mock
from support import ToolTest, dense_layers, write_safetensors

SIGMAS = 4.5


class Rank(ToolTest):
    def write(self, mock):
        """The same decoder in both formats."""
        first, _, second, bias = mock.weights.values()
        tensors = {"decoder.0.weight": first.T.copy(), "decoder.2.weight": second.T.copy(),
                   "decoder.2.bias": bias}
        return [mock.write(self.folder / "m.onnx"),
                write_safetensors(self.folder / "m.safetensors", tensors,
                                  {"decoder.activations": "tanh,sigmoid"})]

    def sample(self, model, *flags):
        done = self.tool("sample", model, "--out", "run", "--overwrite", "--threads", 1, *flags)
        return json.loads((self.folder / "run/summary.json").read_text()), done.stderr

    def test_every_move_samples_the_rank_and_the_exponent(self):
        mock = Mock()
        graph, network = self.write(mock)
        axis = (np.arange(40) + 0.5) / 20 - 1
        grid = np.stack(np.meshgrid(axis, axis, axis), -1).reshape(-1, 3)

        def moments(rank, exponent):
            weights = np.exp(exponent * mock.log_volumes(grid, rank=rank))
            return np.average(np.hstack([grid, grid**2]), 0, weights)

        right, controls = moments(2, 2), [moments(3, 2), moments(2, 1)]
        for move in "hamiltonian", "pivot", "de", "stretch", "snooker", "walk":
            with self.subTest(move):
                self.sample(network if move == "pivot" else graph, "--box=-1,1", "--rank", 2,
                            "--exponent", 2, "--move", move, "--walkers", 32, "--warmup", 300,
                            "--steps", 3000)
                chain = np.load(self.folder / "run/chain.npy")
                blocks = np.concatenate([chain, chain**2], 2).reshape(30, -1, 6).mean(1)
                error = blocks.std(0, ddof=1) / np.sqrt(len(blocks))
                self.assertLess(np.abs((blocks.mean(0) - right) / error).max(), SIGMAS)
                for control in controls:
                    self.assertGreater(np.abs((blocks.mean(0) - control) / error).max(), SIGMAS)

    def test_dead_directions_are_found_and_left_out(self):
        dead, decayed, rounded = Mock(4), Mock(4), Mock(4)
        dead.weights["A"][1] = 0
        decayed.weights["A"][1] *= 1e-12
        rounded.weights["A"][3] = np.array([0.3, -0.7, 0.1], "f4") @ rounded.weights["A"][:3]
        np.save(self.folder / "p.npy", np.zeros((2, 4)))
        for mock in dead, decayed, rounded:
            for model in self.write(mock):
                summary, said = self.sample(model, "--steps", 300)
                self.assertRegex(said, r"median rank of 3 of 4\..*( \S+){3} \| \S+,.*--rank 3")
                self.assertIn(summary["warnings"][0], said)
                self.assertEqual((summary["rank"], len(summary["widths"])), (3, 3))
                chain = np.load(self.folder / "run/chain.npy")[-1]
                np.testing.assert_allclose(np.load(self.folder / "run/log_prob.npy")[-1],
                                           mock.log_volumes(chain, rank=3), atol=2e-3)
                self.assertEqual(self.sample(model, "--steps", 9, "--rank", 3)[0]["warnings"], [])
                self.assertIn("--rank 3", self.tool("density", model, "p.npy", "--out", "f.npy",
                                                    "--overwrite").stderr)
                self.refused(["sample", model, "--out", "far", "--unbounded"], "3 of 4", "box")

    def test_a_chain_of_rounding_noise_is_never_converged(self):
        mock = Mock(4)
        mock.weights["A"][3] = np.array([0.3, -0.7, 0.1], "f4") @ mock.weights["A"][:3]
        summary, _ = self.sample(self.write(mock)[0], "--rank", 4, "--box=-1,1", "--steps", 500)
        self.assertFalse(summary["converged"])
        self.assertRegex("\n".join(summary["reasons"]), "rounding noise.*--rank 3")

    def test_a_refusal_names_the_rank(self):
        mock = Mock(4)
        mock.weights["A"][1] = 0
        for model in self.write(mock):
            self.refused(["sample", model, "--out", "run", "--rank", 4], "spectrum", "--rank 3")
        for sizes in (3, 2, 9), (3, 9, 2):
            model = self.small_model(sizes)
            self.refused(["sample", model, "--out", "run"], "spectrum", "--rank 2")
            self.assertEqual(self.sample(model, "--rank", 2, "--steps", 9)[0]["rank"], 2)

    def test_small_slopes_that_are_true_keep_the_full_rank(self):
        tensors = dense_layers((3, 8, 16))
        tensors["decoder.0.weight"][:, 0] *= 1e-9
        in_other_units = self.small_model(tensors=tensors), "--box=-1e9,1e9,-1,1,-1,1"
        summary, _ = self.sample(*in_other_units, "--steps", 9)
        self.assertEqual((summary["rank"], summary["warnings"]), (3, []))
        summary, _ = self.sample(self.small_model(), "--box=-300,300", "--steps", 9)  # saturated
        self.assertEqual((summary["rank"], summary["warnings"]), (3, []))
