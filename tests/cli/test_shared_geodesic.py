"""Shortest paths on the reference models."""

import numpy as np

from support import SHARED, ToolTest

VAE = (SHARED / "models/vae_elu.safetensors", "--decoder", "fc3,fc33,fc4", "--activations",
       "elu,elu,sigmoid")


class SharedGeodesics(ToolTest):
    def find(self, model, dimension, pairs, *flags):
        """The lengths, their errors and the paths."""
        ends = np.random.default_rng(1).normal(size=(2, pairs, dimension))
        np.save(self.folder / "from.npy", ends[0])
        np.save(self.folder / "to.npy", ends[1])
        self.tool("geodesic", model[0], "from.npy", "to.npy", *model[1:], "--out", "out",
                  "--overwrite", "--strips", 0, "--starts", 1, *flags)
        return [np.load(self.folder / f"out/{name}.npy") for name in ("lengths", "errors", "paths")]

    def walked(self, model, knots, count):
        """The sum of the chords between so many decoded points."""
        places = np.linspace(0, len(knots) - 1, count)
        np.save(self.folder / "points.npy",
                np.stack([np.interp(places, np.arange(len(knots)), x) for x in knots.T], 1))
        self.tool("decode", model[0], "points.npy", *model[1:], "--out", "y.npy", "--overwrite")
        return np.linalg.norm(np.diff(np.load(self.folder / "y.npy"), axis=0), axis=1).sum()

    def test_a_settled_length_is_that_of_its_path_and_holds_at_a_tenth_of_the_tolerance(self):
        lengths, errors, paths = self.find(VAE, 20, 3)
        np.testing.assert_array_less(errors, 1e-3 * lengths)
        np.testing.assert_allclose([self.walked(VAE, path, 1000) for path in paths], lengths, 1e-4)
        np.testing.assert_allclose(self.find(VAE, 20, 3, "--tolerance", 1e-4)[0], lengths, 1e-3)

    def test_a_graph_of_relus_has_a_path_shorter_than_the_line(self):
        sprites = (SHARED / "graphs/sprites.onnx",)
        (length,), (error,), (path,) = self.find(sprites, 10, 1, "--max-knots", 60)
        walked = self.walked(sprites, path, 1000)
        self.assertLess(abs(walked - length), min(error, 0.01 * length))
        self.assertLess(walked, self.walked(sprites, path[[0, -1]], 1000))
