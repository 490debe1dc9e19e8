"""Files that the real PyTorch writes and reads. Skipped where it is not installed."""

import importlib.util
import subprocess
import sys
import unittest

import numpy as np
from support import ONES, REPOSITORY, ToolTest

INSTALLED = all(importlib.util.find_spec(name) for name in ("torch", "safetensors"))
if INSTALLED:
    import torch
    from safetensors.torch import load_file, save_file
    from torch import nn


@unittest.skipUnless(INSTALLED, "needs torch and safetensors")
class PyTorch(ToolTest):
    def test_the_export_example(self):
        script = REPOSITORY / "examples" / "export_from_pytorch.py"
        subprocess.run([sys.executable, script, self.folder], check=True)
        self.assertIn("gives the stored outputs", self.tool("inspect", "vae.safetensors").stdout)
        wrong = ["inspect", "vae.safetensors", "--decoder", "fc2,fc3"]
        self.refused(wrong, "check.decoder.outputs")

    def test_every_activation_and_number_type_with_batch_normalisation(self):
        torch.manual_seed(1)
        modules = [nn.Linear(3, 12), nn.BatchNorm1d(12), nn.LeakyReLU(0.2)]
        modules += [nn.Linear(12, 12, bias=False), nn.SiLU(), nn.BatchNorm1d(12, affine=False)]
        for function in nn.GELU, nn.Softplus, nn.ELU, nn.Tanh, nn.Sigmoid:
            modules += [nn.Linear(12, 12), function()]
        decoder = nn.Sequential(*modules)
        for _ in range(20):
            decoder(2 * torch.randn(64, 3) + 1)
        metadata = {"decoder.activations": "Leaky_ReLU:0.2,SiLU,GELU,Softplus,ELU,Tanh,Sigmoid"}
        points = torch.randn(8, 3, dtype=torch.float64)
        np.save(self.folder / "p.npy", points.numpy())
        for dtype in torch.float64, torch.float32, torch.float16, torch.bfloat16:
            with self.subTest(dtype):
                tensors = decoder.eval().to(dtype).state_dict(prefix="decoder.")
                tensors["check.decoder.inputs"] = points.to(dtype)
                tensors["check.decoder.outputs"] = decoder(points.to(dtype)).detach()
                save_file(tensors, self.folder / "m", metadata)
                self.tool("density", "m", "p.npy", "--out", "f.npy", "--overwrite")
                decoder.double()
                jacobians = [
                    torch.autograd.functional.jacobian(lambda x: decoder(x[None])[0], point)
                    for point in points
                ]
                right = torch.linalg.svdvals(torch.stack(jacobians)).log().sum(1)
                np.testing.assert_allclose(np.load(self.folder / "f.npy"), right, atol=2e-3)

    def test_a_saved_model_is_a_state_dict(self):
        def stack(*sizes):
            pairs = [(nn.Linear(*pair), nn.Sigmoid()) for pair in zip(sizes, sizes[1:])]
            return nn.Sequential(*sum(pairs, ()))

        model = nn.ModuleDict(
            {"encoder": stack(784, 100, 100, 10), "decoder": stack(10, 100, 100, 784)}
        )
        tensors = load_file(ONES)
        codes = tensors.pop("codes")
        model.load_state_dict(tensors)
        again = model["encoder"](model["decoder"](codes))
        self.assertLess(((again - codes) ** 2).mean().item(), codes.var(0).mean().item() / 10)
