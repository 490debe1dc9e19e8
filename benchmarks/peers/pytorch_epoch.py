"""Times an epoch of the deep autoencoder in PyTorch and in jeffreys, and prints the ratios.

Usage: pytorch_epoch.py BENCHMARK_PROGRAM

Both fine-tune 784-1000-500-250-30 and its mirror image with Adam, on 10,000 examples in shuffled
batches of 100, on all cores. They take turns, and each keeps its best of three rounds.
"""

import json
import subprocess
import sys
import time

import torch
from torch import nn

SIZES = [784, 1000, 500, 250, 30, 250, 500, 1000, 784]
EXAMPLES, BATCH = 10_000, 100


def pytorch_rate(fused: bool) -> float:
    modules: list[nn.Module] = []
    for inputs, units in zip(SIZES, SIZES[1:]):
        modules += [nn.Linear(inputs, units), nn.Identity() if units == 30 else nn.Sigmoid()]
    model = nn.Sequential(*modules[:-1])  # the loss has the last sigmoid
    optimizer = torch.optim.Adam(model.parameters(), lr=2e-3, fused=fused)
    data = torch.randn(EXAMPLES, SIZES[0]).sin().square()
    for _ in range(2):  # the second epoch is timed
        began = time.perf_counter()
        for rows in torch.randperm(EXAMPLES).split(BATCH):
            batch = data[rows]
            optimizer.zero_grad()
            loss = nn.functional.binary_cross_entropy_with_logits(
                model(batch), batch, reduction="sum")
            (loss / BATCH).backward()
            optimizer.step()
    return EXAMPLES / (time.perf_counter() - began)


def our_rate(program: str) -> float:
    flags = ["--benchmark_filter=^training_epoch", "--benchmark_format=json"]
    output = subprocess.check_output([program, *flags], text=True)
    return float(json.loads(output)["benchmarks"][0]["examples/s"])


def main() -> None:
    torch.set_flush_denormal(True)
    rounds = [(our_rate(sys.argv[1]), pytorch_rate(False), pytorch_rate(True)) for _ in range(3)]
    ours, plain, fused = (max(rates[i] for rates in rounds) for i in range(3))
    print(f"examples per second; PyTorch {torch.__version__} on {torch.get_num_threads()} threads")
    print("jeffreys  PyTorch  ratio  with fused Adam  ratio")
    print(f"{ours:>8,.0f} {plain:>8,.0f} {ours / plain:>6.2f} {fused:>16,.0f} {ours / fused:>6.2f}")


if __name__ == "__main__":
    main()
