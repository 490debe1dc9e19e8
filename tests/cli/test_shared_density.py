"""jeffreys density and inspect, on the reference models."""

import numpy as np
from support import SHARED, ToolTest

FLAGS = {
    "ones": [],
    "digits": [],
    "vae_elu": ["--decoder", "fc3,fc33,fc4", "--activations", "elu,elu,sigmoid"],
}


class ReferenceModels(ToolTest):
    def density(self, name, *flags):
        model = SHARED / "models" / f"{name}.safetensors"
        points = SHARED / "cases" / f"{name}_points.npy"
        self.tool("density", model, points, "--out", "f.npy", "--overwrite", *FLAGS[name], *flags)
        right = np.load(SHARED / "cases" / f"{name}_log_volume.npy")
        found = np.load(self.folder / "f.npy")
        self.assertEqual(found.shape, right.shape)
        np.testing.assert_array_less(abs(found - right), np.maximum(2e-3, 1e-4 * abs(right)))

    def test_every_value_by_both_methods(self):
        for name in FLAGS:
            for method in "fast", "svd":
                with self.subTest(name=name, method=method):
                    self.density(name, "--method", method)

    def test_every_gradient(self):
        for name in FLAGS:
            with self.subTest(name=name):
                self.density(name, "--gradient", "g.npy")
                right = np.load(SHARED / "cases" / f"{name}_gradient.npy")
                errors = np.linalg.norm(np.load(self.folder / "g.npy") - right, axis=1)
                np.testing.assert_array_less(errors, 1e-2 * np.linalg.norm(right, axis=1))

    def test_inspect_finds_the_layers_of_a_public_vae(self):
        printed = self.tool("inspect", SHARED / "models" / "vae_elu.safetensors").stdout
        self.assertIn("--decoder fc3,fc33,fc4 ", printed)
        self.assertIn("--encoder fc1,fc11,fc21 ", printed)
