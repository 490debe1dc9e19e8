"""Follows the advice of error messages, with real modules. Skipped where PyTorch is not installed.

A message's Python program follows its first empty line, and is run here as it stands. An export to
ONNX comes before that, after the message's first line.
"""

import contextlib
import copy
import importlib.util
import os
import pickle
import unittest
import warnings

import numpy as np
from support import ToolTest


def installed(*names):
    return all(importlib.util.find_spec(name) for name in ("torch", "safetensors", *names))


def needs(*names):
    return unittest.skipUnless(installed(*names), f"needs torch, safetensors {' '.join(names)}")


if installed():
    import safetensors.numpy
    import torch
    from safetensors.torch import save_file, save_model
    from torch import nn
    from torch.nn.utils import parametrizations, parametrize, prune

POINTS = np.random.default_rng(1).normal(size=(8, 3))


def chain():
    return nn.Sequential(nn.Linear(3, 12), nn.Tanh(), nn.Linear(12, 12), nn.Sigmoid())


def named(decoder):
    return nn.ModuleDict({"decoder": decoder})


def adapted(layer):
    """Adds LoRA factors, as loralib does."""
    layer.lora_A = nn.Parameter(torch.randn(2, layer.in_features) / 3)
    layer.lora_B = nn.Parameter(torch.randn(layer.out_features, 2) / 3)
    layer.register_forward_hook(lambda m, x, y: y + x[0] @ m.lora_A.T @ m.lora_B.T)
    return layer


def wrapped(layer):
    """Adds LoRA factors, as peft does."""

    class Wrapper(nn.ModuleDict):
        def forward(self, x):
            return self.base_layer(x) + self.lora_B.default(self.lora_A.default(x))

    factors = {"lora_A": (layer.in_features, 2), "lora_B": (2, layer.out_features)}
    parts = {k: nn.ModuleDict({"default": nn.Linear(*v, bias=False)}) for k, v in factors.items()}
    return Wrapper({"base_layer": layer, **parts})


class Advice(ToolTest):
    def setUp(self):
        super().setUp()
        torch.manual_seed(1)
        torch.set_num_threads(1)
        self.enterContext(contextlib.chdir(self.folder))
        self.enterContext(warnings.catch_warnings(action="ignore"))
        np.save("p.npy", POINTS)

    def density(self, model, *flags, points="p.npy", activations="tanh,sigmoid"):
        out = ["--out", "f.npy", "--overwrite"]
        return ["density", model, points, "--activations", activations, *flags, *out]

    def follow(self, arguments, *words, **names):
        """Runs the program of a refusal among `names`, and returns those that it leaves."""
        exec(self.refused(arguments, *words).split("\n\n", 1)[1], names)
        return names

    def export(self, model_file, **names):
        """Runs the export to ONNX, and returns the command for the file that it writes."""
        message = self.refused(["inspect", model_file], "ONNX")
        exec("\n".join(message.split("\n\n")[0].splitlines()[1:-1]), names)
        return ["density", f"{model_file}.onnx", "p.npy", "--out", "f.npy", "--overwrite"]

    def check(self, arguments, decoder):
        """Checks the log volumes against PyTorch's."""
        self.tool(*arguments)
        jacobians = [
            torch.autograd.functional.jacobian(lambda x: decoder(x[None])[0], point)
            for point in torch.tensor(POINTS).float()
        ]
        right = torch.linalg.svdvals(torch.stack(jacobians)).log().sum(1)
        np.testing.assert_allclose(np.load("f.npy"), right, atol=1e-3)

    def save(self, decoder, outputs=None):
        tensors = decoder.eval().state_dict(prefix="decoder.")
        if outputs is not None:
            tensors["check.decoder.inputs"] = torch.tensor(POINTS).float()
            tensors["check.decoder.outputs"] = outputs.detach()
        save_file({k: v.contiguous().clone() for k, v in tensors.items()}, "m")


@needs()
class StateDicts(Advice):
    def test_layers_that_are_still_linear_are_refused_and_then_folded(self):
        utils = nn.utils
        for tensor, change, call in [
            ("weight_mask", lambda m: prune.l1_unstructured(m, "weight", 0.5), "prune.remove"),
            ("bias_mask", lambda m: prune.l1_unstructured(m, "bias", 0.5), "prune.remove"),
            ("weight_g", utils.weight_norm, "remove_weight_norm"),
            ("weight_u", utils.spectral_norm, "remove_spectral_norm"),
            ("original0", parametrizations.weight_norm, "parametrize.remove_"),
            ("original", parametrizations.spectral_norm, "parametrize.remove_"),
            ("original", parametrizations.orthogonal, "parametrize.remove_"),
            ("lora_A", adapted, None),
            ("lora_A.default.weight", wrapped, None),
        ]:
            with self.subTest(tensor):
                decoder = chain()
                decoder[2] = change(decoder[2])
                self.save(decoder)
                message = self.refused(self.density("m"), f".{tensor}'", "ONNX")
                fold = self.follow(self.density("m"))["fold"]
                self.save(nn.Sequential(*decoder[:2], fold(decoder[2], 12), decoder[3]))
                self.check(self.density("m"), decoder)
                if call:
                    undo = message.split("call ")[1].split(" on it")[0]
                    self.assertIn(call, undo)
                    exec(undo, {"torch": torch, "layer": decoder[2]})
                    self.assertFalse(parametrize.is_parametrized(decoder[2]))
                    self.save(decoder)
                    self.check(self.density("m"), decoder)

    def test_a_convolution_is_folded(self):
        decoder = chain()
        layer = nn.Sequential(nn.Unflatten(1, (2, 6)), nn.ConvTranspose1d(2, 3, 2), nn.Flatten())
        decoder[2] = layer
        self.save(decoder)
        fold = self.follow(self.density("m"), "convolution")["fold"]
        self.save(nn.Sequential(*decoder[:2], fold(layer, 12), decoder[3]))
        self.check(self.density("m"), decoder)

    def test_layer_norms_are_refused_by_name(self):
        own = nn.Module()
        own.gamma, own.beta = nn.Parameter(torch.ones(12)), nn.Parameter(torch.zeros(12))
        for norm, tensor in (own, "gamma"), (nn.LayerNorm(12), "bias"), (nn.RMSNorm(12), "weight"):
            for place in 1, 4:
                self.save(chain().insert(place, norm))
                self.refused(self.density("m"), f"'decoder.{place}.{tensor}'", "ONNX")

    def test_a_prelu_with_one_slope_is_a_leaky_relu(self):
        decoder = chain()
        decoder[1] = nn.PReLU(init=0.3)
        self.save(decoder)
        self.refused(self.density("m"), "leaky_relu:SLOPE")
        tensors = named(decoder).state_dict()
        del tensors["decoder.1.weight"]
        save_file(tensors, "m")
        self.check(self.density("m", activations="leaky_relu:0.3,sigmoid"), decoder)

    def test_a_shared_bias(self):
        decoder = chain()
        decoder[2].bias = decoder[0].bias
        model = named(decoder)
        save_model(model, "m")
        self.follow(self.density("m"), "is tied to", model=model)
        self.check(self.density("untied.safetensors"), decoder)
        decoder.shared_bias = decoder[0].bias
        decoder[0].bias = decoder[2].bias = None
        self.save(decoder)
        self.refused(self.density("m"), "'decoder.shared_bias'", "ONNX")

    def test_batch_normalisation_in_nested_sequentials_is_right_or_asked_for(self):
        for norm_first in True, False:
            first, norm, last = nn.Linear(3, 12), nn.BatchNorm1d(12), nn.Linear(12, 12)
            middle = [norm, nn.Tanh()] if norm_first else [nn.Tanh(), norm]
            modules = [first, *middle, last, nn.Sigmoid()]
            flat = nn.Sequential(*modules)
            for _ in range(20):
                flat(3 * torch.randn(64, 3) + 1)
            long_form = "linear,tanh,sigmoid" if norm_first else "tanh,linear,sigmoid"
            for cuts in [1], [2], [3], [1, 2], [1, 3], [2, 3], [1, 2, 3]:
                with self.subTest(norm_first=norm_first, cuts=cuts):
                    spans = zip([0, *cuts], [*cuts, 5])
                    self.save(nn.Sequential(*(nn.Sequential(*modules[a:b]) for a, b in spans)))
                    self.check(self.density("m", activations=long_form), flat.eval())
                    if (norm_first and cuts[0] > 1) or (not norm_first and 3 not in cuts):
                        self.check(self.density("m"), flat)
                    else:
                        self.refused(self.density("m"), "one for each of the 3 layers")

    def test_checks_from_autocast(self):
        decoder = chain()
        points = torch.tensor(POINTS).float()
        for dtype in torch.bfloat16, torch.float16:
            with torch.autocast("cpu", dtype):
                outputs = decoder(points)
            for stored in outputs, outputs.float():
                self.save(decoder, stored)
                self.check(self.density("m"), decoder)
                self.refused(self.density("m", activations="elu,sigmoid"), "stored")
        with torch.autocast("cpu", torch.bfloat16):
            logits = decoder[:3](points)
        self.save(decoder, logits.float().sigmoid())
        self.refused(self.density("m"), "autocast", "TF32", "model.double()")
        self.save(decoder, copy.deepcopy(decoder).double()(points.double()))
        self.check(self.density("m"), decoder)


@needs()
class OtherFormats(Advice):
    def test_pytorch_pickles(self):
        decoder = chain()
        decoder[2].bias = decoder[0].bias
        decoder[2].weight = nn.Parameter(torch.randn(12, 12).T / 3)
        state = named(decoder).state_dict()
        optimizer = torch.optim.Adam(decoder.parameters()).state_dict()
        for name, saved in {
            "m.pt": state,
            "it's é.ckpt": {"epoch": 3, "state_dict": state},
            "m.tar": {"model_state_dict": state, "optimizer": optimizer, "loss": torch.ones(())},
            "m.pth": {"decoder": decoder.state_dict()},
        }.items():
            with self.subTest(name):
                torch.save(saved, name)
                self.follow(self.density(name))
                self.check(self.density(f"{name}.safetensors"), decoder)
        torch.save(named(decoder), "whole.pt")
        program = self.refused(self.density("whole.pt"), "weights_only=False").split("\n\n", 1)[1]
        exec(program.replace("weights_only=True", "weights_only=False"), {})
        self.check(self.density("whole.pt.safetensors"), decoder)

    def test_weights_in_an_npz_file(self):
        decoder = chain()
        state = named(decoder).state_dict()
        np.savez("m.npz", **{k: np.asfortranarray(v.numpy()) for k, v in state.items()})
        self.follow(self.density("m.npz"))
        self.check(self.density("m.npz.safetensors"), decoder)

    def test_points(self):
        decoder = chain()
        self.save(decoder)
        np.savez("a.npz", x=POINTS)
        np.save("objects.npy", POINTS.astype(object))
        np.save("records.npy", np.rec.fromarrays(POINTS.T))
        np.save("words.npy", POINTS.astype(str))
        torch.save(torch.tensor(POINTS, requires_grad=True), "a.pt")
        (self.folder / "a.pkl").write_bytes(pickle.dumps(POINTS))
        for name in "a.npz", "objects.npy", "records.npy", "words.npy", "a.pt", "a.pkl":
            with self.subTest(name):
                self.follow(self.density("m", points=name))
                converted = name + (".x.npy" if name == "a.npz" else ".npy")
                self.check(self.density("m", points=converted), decoder)

    @needs("jax")
    def test_kernels_from_jax(self):
        import jax.numpy as jnp

        decoder = chain()
        flax = {k: jnp.array(v.numpy().T) for k, v in named(decoder).state_dict().items()}
        safetensors.numpy.save_file({k: np.array(v) for k, v in flax.items()}, "m")
        self.refused(self.density("m"), "transposed", "kernel.T.copy()")
        for convert in jnp.asarray, np.asarray:
            turned = {k: np.asarray(convert(kernel).T.copy()) for k, kernel in flax.items()}
            safetensors.numpy.save_file(turned, "m")
            self.check(self.density("m"), decoder)

    @needs("onnx", "onnxscript")
    def test_the_decoder_of_a_pytorch_autoencoder_is_exported(self):
        class Autoencoder(nn.Module):
            def __init__(self):
                super().__init__()
                self.encoder = nn.Linear(72, 3)
                self.decoder = nn.Sequential(
                    nn.Linear(3, 36), nn.LayerNorm(36), nn.SiLU(), nn.Unflatten(1, (4, 3, 3)),
                    nn.ConvTranspose2d(4, 2, 4, 2, 1), nn.BatchNorm2d(2), nn.Sigmoid())

            def decode(self, code):
                return self.decoder(code).flatten(1)

            def forward(self, x):
                return self.decode(self.encoder(x))

        trained = Autoencoder()
        trained(torch.randn(64, 72))
        torch.save(trained.eval().state_dict(), "m.pth")
        self.check(self.export("m.pth", model=Autoencoder(), code_size=3), trained.decode)

    @needs("keras", "h5py", "onnx", "onnxscript")
    def test_a_keras_decoder_is_exported(self):
        os.environ["KERAS_BACKEND"] = "torch"
        import keras

        layers = keras.layers
        model = keras.Sequential([
            keras.Input((3,)), layers.Dense(36, "tanh"), layers.Reshape((3, 3, 4)),
            layers.Conv2DTranspose(2, 3, 2, "same", activation="sigmoid"), layers.Flatten()])
        for name in "m.keras", "m.h5":
            model.save(name)
            self.check(self.export(name), model)

    @needs("keras", "h5py")
    def test_keras(self):
        os.environ["KERAS_BACKEND"] = "torch"
        import keras

        dense, norm = keras.layers.Dense, keras.layers.BatchNormalization
        model = keras.Sequential(
            [keras.Input((3,)), dense(12, "tanh"), norm(momentum=0.5), dense(12, "sigmoid")]
        )
        model(torch.randn(64, 3), training=True)
        for name in "m.keras", "m.h5":
            model.save(name)
            self.follow(self.density(name))
            converted = self.density(f"{name}.safetensors", activations="tanh,linear,sigmoid")
            self.check(converted, model)

    @needs("pandas", "openpyxl")
    def test_a_workbook(self):
        import pandas

        pandas.DataFrame(POINTS, columns=["a", "b", "y"]).to_excel("t.xlsx")
        flags = ["--out", "fit", "--hidden", "inf", "--no-report"]
        self.follow(["regress", "t.xlsx", "--predict", "t.xlsx", *flags])
        self.tool("regress", "t.xlsx.csv", "--predict", "t.xlsx.csv", *flags)
        self.assertRegex((self.folder / "fit/summary.json").read_text(), r'\[\s*"a",\s*"b"\s*\]')
