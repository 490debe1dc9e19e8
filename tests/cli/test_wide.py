"""A decoder with very many outputs."""

import numpy as np
from support import ToolTest, dense_layers

OUTPUTS = 40_000
KEPT = 100  # examples, which make 32 MB


class Wide(ToolTest):
    def place(self, data, tensors=None, **metadata):
        """Samples within 250 MB, and returns the examples that were kept and their codes."""
        np.save(self.folder / "images.npy", data)
        model = self.small_model((2, OUTPUTS), "linear", tensors, **metadata)
        self.tool("sample", model, "--data", "images.npy", "--out", "run", "--box=-2,2", "--move",
                  "de", "--temperatures", 1, "--walkers", 8, "--warmup", 0, "--steps", 8,
                  "--threads", 1, memory=250 << 20)
        kept = np.load(self.folder / "run/data.npy")
        self.assertEqual(kept.shape, (KEPT, OUTPUTS))
        return kept, np.load(self.folder / "run/data_codes.npy")

    def test_data_are_encoded_without_holding_them_all(self):
        # In double, these make 320 MB.
        images = np.random.default_rng(1).integers(256, size=(1000, OUTPUTS), dtype="u1")
        encoder = dense_layers((OUTPUTS, 2), ["encoder.0"])
        kept, codes = self.place(images, encoder, **{"encoder.activations": "linear"})
        weight, bias = encoder.values()
        np.testing.assert_allclose(codes, kept @ weight.T + bias, atol=1e-4)

    def test_codes_are_fitted_a_group_at_a_time(self):
        weight, bias = dense_layers((2, OUTPUTS)).values()
        truth = np.random.default_rng(1).uniform(-1, 1, size=(KEPT + 10, 2)).astype("f4")
        kept, codes = self.place(truth @ weight.T + bias)
        np.testing.assert_allclose(codes @ weight.T + bias, kept, atol=1e-4)
