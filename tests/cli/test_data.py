"""jeffreys sample --data: which examples are used, their codes, and the warnings."""

import json

import numpy as np
from support import ToolTest, idx_bytes, read_safetensors, write_safetensors


class Data(ToolTest):
    """The decoder is linear, and the examples of label 1 lie on its plane."""

    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(1)
        self.weight = np.linalg.qr(self.random.normal(size=(16, 2)))[0].astype(np.float32)
        self.codes = self.random.normal(size=(100, 2))
        self.examples = self.random.normal(size=(300, 16))
        self.examples[1::3] = self.codes @ self.weight.T
        np.save(self.folder / "images.npy", self.examples)
        np.save(self.folder / "labels.npy", np.arange(300) % 3)

    def model(self, encoder=True, **metadata):
        tensors = {"decoder.0.weight": self.weight, "decoder.0.bias": np.zeros(16, np.float32)}
        if encoder:
            tensors["encoder.0.weight"] = self.weight.T
            metadata["encoder.activations"] = "linear"
        return self.small_model((2, 16), "linear", tensors, **metadata)

    def command(self, model, *flags, data="images.npy"):
        run = "--out", "run", "--overwrite", "--warmup", 20, "--steps", 20
        return ["sample", model, "--data", data, *run, *flags]

    def place(self, *arguments, **more):
        """Returns the originals and their codes."""
        self.messages = self.tool(*self.command(*arguments, **more)).stderr
        return [np.load(self.folder / "run" / name) for name in ("data.npy", "data_codes.npy")]

    def test_the_label_that_the_model_records_chooses_the_examples(self):
        model = self.model(**{"jeffreys.label": "1"})
        originals, codes = self.place(model)
        np.testing.assert_array_equal(originals, self.examples[1::3])
        np.testing.assert_allclose(codes, self.codes, atol=1e-5)
        self.assertIn("100 examples with label 1", self.messages)
        self.assertNotIn("warning", self.messages)
        np.testing.assert_array_equal(self.place(model, "--label", 2)[0], self.examples[2::3])
        self.assertEqual(len(self.place(model, "--all-labels")[0]), 300)
        self.refused(self.command(model, "--label", 7), "images.npy", "label 7")

    def test_a_model_of_one_class_is_recognised(self):
        self.place(self.model())
        self.assertIn("reconstruct badly", self.messages)
        self.assertIn("add --label 1", self.messages)

    def test_wrong_scaling_gets_a_warning(self):
        np.save(self.folder / "shifted.npy", self.examples[1::3] + 5)
        self.place(self.model(), data="shifted.npy")
        self.assertIn("warning: shifted.npy: the data reconstruct badly", self.messages)
        self.assertIn("scaled as in training", self.messages)

    def test_a_small_code_that_misses_most_of_the_variance_is_sound(self):
        rest = self.random.normal(size=(100, 16)) / 2
        rest -= rest @ self.weight @ self.weight.T
        np.save(self.folder / "wide.npy", self.examples[1::3] + rest)
        self.assertGreater((rest ** 2).sum(), (self.codes ** 2).sum())
        self.place(self.model(), data="wide.npy")
        self.assertNotIn("warning", self.messages)
        model = self.model()
        tensors, metadata = read_safetensors(model)
        write_safetensors(model, {**tensors, "decoder.0.weight": 1.8 * self.weight}, metadata)
        self.place(model, data="wide.npy")
        self.assertIn("reconstruct badly", self.messages)

    def test_the_region_of_codes_keeps_to_their_range(self):
        def region_after(model, *flags):
            self.tool("sample", model, "--out", "run", "--overwrite", "--warmup", 20, "--steps", 20,
                      *flags)
            region = json.loads((self.folder / "run/summary.json").read_text())["region"]
            return region.get("lower"), region.get("upper")

        data = "--data", "images.npy"
        for function, low, high in ("relu", 0, None), ("sigmoid", 0, 1), ("tanh", -1, 1):
            model = self.small_model((2, 16), "linear", {"encoder.0.weight": 2 * self.weight.T},
                                     **{"encoder.activations": function})
            self.assertEqual(region_after(model, *data), ([low] * 2, [high] * 2))
            chain = np.load(self.folder / "run/chain.npy")
            self.assertTrue(low <= chain.min() and chain.max() <= (high or np.inf))
        self.tool("sample", model, "--out", "run", "--resume", "--steps", 30, *data)
        self.assertEqual(region_after(self.model(), *data), (None, None))
        for codes, low in (self.codes.clip(0), [0, 0]), (self.codes, None):
            model = self.small_model((2, 16), "linear", {"codes": codes})
            self.assertEqual(region_after(model)[0], low)

    def test_without_an_encoder_codes_are_fitted_near_or_far(self):
        for scale, region in (0.5, "ball"), (30, "unbounded"):
            np.save(self.folder / "scaled.npy", scale * self.examples[1::3])
            codes = self.place(self.model(encoder=False), data="scaled.npy")[1]
            np.testing.assert_allclose(codes, scale * self.codes, atol=1e-4)
            self.assertIn(region, self.messages)
        codes = self.place(self.model(encoder=False), "--box=-1,1", "--label", 1)[1]
        np.testing.assert_allclose(codes, self.codes.clip(-1, 1), atol=1e-2)

    def test_large_data_are_thinned_and_keep_their_own_codes(self):
        pixels = self.random.integers(256, size=(25_000, 4, 4))
        (self.folder / "pixels").write_bytes(idx_bytes(pixels))
        originals, codes = self.place(self.model(), data="pixels")
        self.assertEqual((originals.shape, originals.max()), ((2_000, 16), 1))
        np.testing.assert_allclose(codes, originals @ self.weight, atol=1e-5)
        stored = read_safetensors(self.folder / "run" / "model.safetensors")[0]
        self.assertEqual(len(stored["codes"]), 20_000)

    def test_data_of_another_size_are_refused(self):
        np.save(self.folder / "turned.npy", self.examples.T)
        self.refused(self.command(self.model(), data="turned.npy"), "turned.npy", "300", "16")
