"""Times shortest paths beside a batched spline energy in PyTorch, and compares their lengths.

Usage: spline_geodesics.py BENCHMARK_PROGRAM [NAME ...]

The peer has stochman's method and defaults: a cubic spline of four pieces, its energy on 20 points,
and 150 steps of Adam at a rate of 0.1. Its weights are frozen, and it keeps its best batch size.
The ends are standard normal, and the peer has no region. Each row of ours is a whole run of the
tool beside BENCHMARK_PROGRAM, files included. Both use every core. PyTorch measures the paths of
both, at 1,000 points each.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from scipy.interpolate import BSpline

from onnx_function import TORCH, load_function

SHARED = Path(__file__).resolve().parents[3] / "shared"
PAIRS = 100
POINTS = 1000
SETTINGS = {
    "vae_elu": ["--unbounded --starts 1 --max-knots 13", "--unbounded --starts 1 --tolerance 0.01",
                "--unbounded"],
    "sprites": ["--region ball:30 --starts 1 --max-knots 33",
                "--region ball:30 --starts 2 --max-knots 33", "--region ball:30"],
}
Decoder = Callable[[torch.Tensor], torch.Tensor]


def vae_elu() -> tuple[Decoder, int, list[str]]:
    path = SHARED / "models/vae_elu.safetensors"
    weights = load_file(path)

    def decode(x: torch.Tensor) -> torch.Tensor:
        for name in ("fc3", "fc33", "fc4"):
            x = torch.nn.functional.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])
            x = torch.sigmoid(x) if name == "fc4" else torch.nn.functional.elu(x)
        return x

    return decode, 20, [str(path), "--decoder", "fc3,fc33,fc4", "--activations", "elu,elu,sigmoid"]


def sprites() -> tuple[Decoder, int, list[str]]:
    path = SHARED / "graphs/sprites.onnx"
    return torch.func.vmap(load_function(path, TORCH, torch.from_numpy)), 10, [str(path)]


def curves(ends: torch.Tensor, offsets: torch.Tensor, count: int) -> torch.Tensor:
    """Pairs by points by coordinates: the straight line, and a spline that is 0 at both ends."""
    times = np.linspace(0, 1, count)
    basis = BSpline.design_matrix(times, np.r_[0, 0, 0, np.linspace(0, 1, 5), 1, 1, 1], 3).toarray()
    shares = torch.from_numpy(np.c_[1 - times, times, basis[:, 1:-1]]).float()
    return shares @ torch.cat([ends, offsets], 1)


def fit_splines(decode: Decoder, ends: torch.Tensor, steps: int) -> torch.Tensor:
    offsets = torch.zeros(len(ends), 5, ends.shape[2], requires_grad=True)
    shares = curves(torch.eye(7)[None, :2], torch.eye(7)[None, 2:], 20)
    optimiser = torch.optim.Adam([offsets], lr=0.1)
    for _ in range(steps):
        optimiser.zero_grad()
        points = shares @ torch.cat([ends, offsets], 1)
        outputs = decode(points.flatten(0, 1)).unflatten(0, points.shape[:2])
        outputs.diff(dim=1).square().sum().backward()
        optimiser.step()
    return offsets.detach()


def peer_paths(decode: Decoder, ends: torch.Tensor) -> tuple[torch.Tensor, float, int]:
    """The paths, the seconds that they took, and the pairs in a batch."""
    def seconds_a_pair(batch: int) -> float:
        fit_splines(decode, ends[:batch], 1)
        start = time.perf_counter()
        fit_splines(decode, ends[:batch], 3)
        return (time.perf_counter() - start) / batch

    batch = min({min(size, len(ends)) for size in (2, 5, 10, 25, 100)}, key=seconds_a_pair)
    start = time.perf_counter()
    offsets = torch.cat([fit_splines(decode, part, 150) for part in ends.split(batch)])
    return curves(ends, offsets, POINTS), time.perf_counter() - start, batch


def our_paths(tool: Path, words: list[str], ends: torch.Tensor) -> tuple[torch.Tensor, float, int]:
    """The paths, the seconds that they took, and how many settled."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "from.npy", ends[:, 0].numpy())
        np.save(folder / "to.npy", ends[:, 1].numpy())
        start = time.perf_counter()
        subprocess.run([tool, "geodesic", words[0], "from.npy", "to.npy", *words[1:], "--strips=0",
                        "--out=out"], cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        knots = torch.from_numpy(np.load(folder / "out/paths.npy")).float()
        settled = int(np.load(folder / "out/settled.npy").sum())
    points = torch.nn.functional.interpolate(knots.mT, POINTS, mode="linear", align_corners=True)
    return points.mT, seconds, settled


def lengths(decode: Decoder, paths: torch.Tensor) -> torch.Tensor:
    return torch.stack([torch.cat([decode(part) for part in path.split(100)]).diff(dim=0)
                        .norm(dim=1).sum() for path in paths])


def compare(tool: Path, name: str, settings: list[str], pairs: int) -> None:
    decode, dimension, words = {"vae_elu": vae_elu, "sprites": sprites}[name]()
    ends = torch.from_numpy(np.random.default_rng(1).normal(size=(pairs, 2, dimension))).float()
    paths, peer_seconds, batch = peer_paths(decode, ends)
    theirs = lengths(decode, paths)
    print(f"{name}: PyTorch takes {peer_seconds:.1f} s in batches of {batch}, for a mean length of "
          f"{theirs.mean():.3f}", flush=True)
    for flags in settings:
        paths, seconds, settled = our_paths(tool, words + flags.split(), ends)
        ours = lengths(decode, paths)
        print(f"  {flags:<44}{seconds:>7.2f} s, {seconds / peer_seconds:>5.2f} of PyTorch's; "
              f"mean length {ours.mean():.3f}; no longer in {(ours <= theirs).sum()} and "
              f"settled in {settled} of {pairs}", flush=True)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if not (SHARED / "graphs").is_dir():
        print(f"skipped: the reference models are not in {SHARED}")
        return
    tool = Path(sys.argv[1]).resolve().with_name("jeffreys")
    print(f"PyTorch {torch.__version__}, on {torch.get_num_threads()} threads")
    for name in sys.argv[2:] or SETTINGS:
        compare(tool, name, SETTINGS[name], PAIRS)


if __name__ == "__main__":
    main()
