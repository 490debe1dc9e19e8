"""Trains a small VAE in PyTorch and saves it for jeffreys. Needs torch and safetensors.

Usage: export_from_pytorch.py [FOLDER]; writes vae.safetensors and curves.npy.
"""

# Where PyTorch is not installed, mypy cannot see what nn.Module is.
# mypy: allow-subclassing-any

import sys
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional


class Vae(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fc1 = nn.Linear(50, 64)
        self.mean = nn.Linear(64, 3)
        self.log_variance = nn.Linear(64, 3)
        self.fc2 = nn.Linear(3, 64, bias=False)
        self.bn2 = nn.BatchNorm1d(64)
        self.fc3 = nn.Linear(64, 50)

    def encode(self, x: Tensor) -> tuple[Tensor, Tensor]:
        hidden = functional.leaky_relu(self.fc1(x), 0.2)
        return self.mean(hidden), self.log_variance(hidden)

    def decode(self, code: Tensor) -> Tensor:
        return torch.sigmoid(self.fc3(functional.gelu(self.bn2(self.fc2(code)))))


def export(model: Vae, data: Tensor, path: Path) -> None:
    model.eval()
    with torch.no_grad():
        codes = model.encode(data)[0]
        tensors = {
            **model.state_dict(),
            "codes": codes,
            "check.decoder.inputs": codes[:8],
            "check.decoder.outputs": model.decode(codes[:8]),
            "check.encoder.inputs": data[:8],
            "check.encoder.outputs": codes[:8],
        }
    metadata = {
        "decoder.layers": "fc2,bn2,fc3",
        "decoder.activations": "gelu,sigmoid",
        "encoder.layers": "fc1,mean",
        "encoder.activations": "leaky_relu:0.2,linear",
    }
    for name, module in model.named_modules():
        if isinstance(module, nn.BatchNorm1d):
            metadata[f"{name}.eps"] = str(module.eps)
    save_file({k: v.contiguous().clone() for k, v in tensors.items()}, path, metadata)


def bumps(count: int) -> Tensor:
    """Curves of 50 points, each a bump with its own place, width and height."""
    place, width, height = torch.rand(3, count, 1)
    distance = (torch.linspace(-0.5, 1.5, 50) - place) / (0.15 + 0.25 * width)
    return (0.4 + 0.5 * height) * torch.exp(-(distance**2))


def train(model: Vae, data: Tensor) -> None:
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
    for _ in range(1500):
        batch = data[torch.randint(len(data), (128,))]
        mean, log_variance = model.encode(batch)
        output = model.decode(mean + torch.randn_like(mean) * torch.exp(log_variance / 2))
        divergence = (mean**2 + log_variance.exp() - log_variance - 1).sum() / 2
        optimizer.zero_grad()
        (((output - batch) ** 2).sum() / (2 * 0.05**2) + divergence).backward()
        optimizer.step()


def main() -> None:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    torch.manual_seed(1)
    model, data = Vae(), bumps(2000)
    train(model, data)
    export(model, data, folder / "vae.safetensors")
    np.save(folder / "curves.npy", data.numpy())


if __name__ == "__main__":
    main()
