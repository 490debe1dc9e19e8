"""Times JAX, PyTorch and jeffreys on the log volumes of the reference graphs, and prints ratios.

Usage: graph_density.py BENCHMARK_PROGRAM [NAME ...]

The peers take jacfwd and Cholesky under vmap, JAX with jit, in single precision and on every core.
Each keeps its best batch size: it is doubled until two in a row have gained nothing. Their Jacobian
must give the reference's volume in double; their own Cholesky may fail, and is timed all the same.
jeffreys is timed before and after them, and keeps its better.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch

from onnx_function import JAX, TORCH, load_function

SHARED = Path(__file__).resolve().parents[3] / "shared"
SECONDS = 0.3  # the least length of one timing
Batched = Callable[[Any], Any]


def jax_functions(path: Path) -> list[Batched]:
    decode = load_function(path, JAX, jnp.asarray)

    def log_volume(point: jax.Array) -> jax.Array:
        jacobian = jax.jacfwd(decode)(point)
        return jnp.log(jnp.diag(jnp.linalg.cholesky(jacobian.T @ jacobian))).sum()

    def finished(function: Batched) -> Batched:
        compiled = jax.jit(jax.vmap(function))
        return lambda points: jax.block_until_ready(compiled(points))

    return [finished(one)
            for one in (jax.jacfwd(decode), log_volume, jax.value_and_grad(log_volume))]


def torch_functions(path: Path) -> list[Batched]:
    decode = load_function(path, TORCH, torch.from_numpy)

    def log_volume(point: torch.Tensor) -> torch.Tensor:
        jacobian = torch.func.jacfwd(decode)(point)
        return torch.linalg.cholesky_ex(jacobian.T @ jacobian).L.diagonal().log().sum()

    def batched(function: Batched) -> Batched:
        return lambda points: torch.func.vmap(function)(torch.from_numpy(points))

    return [batched(one) for one in
            (torch.func.jacfwd(decode), log_volume, torch.func.grad_and_value(log_volume))]


def best_rate(function: Batched, dimension: int) -> tuple[float, int]:
    """Points per second, and the batch size that gives them."""
    best, batch = (0.0, 1), 1
    while batch <= 4 * best[1] and batch <= 256:
        points = np.random.default_rng(1).normal(size=(batch, dimension)).astype(np.float32)
        function(points)
        start, calls = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < SECONDS:
            function(points)
            calls += 1
        best = max(best, (calls * batch / elapsed, batch))
        batch *= 2
    return best


def our_rows(program: str, name: str) -> list[dict[str, Any]]:
    """The value's, the gradient's and the peak's."""
    flags = [f"--benchmark_filter=^(peak|graph/{name})/", f"--benchmark_min_time={SECONDS}"]
    output = subprocess.check_output([program, *flags, "--benchmark_format=json"], text=True)
    return sorted(json.loads(output)["benchmarks"], key=lambda row: str(row["name"]))


def compare(program: str, name: str) -> None:
    point = np.load(SHARED / f"cases/{name}_points.npy")[:1].astype(np.float32)
    truth = np.load(SHARED / f"cases/{name}_log_volume.npy")[0]
    before = our_rows(program, name)
    peers = []
    for functions in (jax_functions, torch_functions):
        jacobian, value, gradient = functions(SHARED / f"graphs/{name}.onnx")
        found = np.log(np.linalg.svd(np.asarray(jacobian(point)[0], float), compute_uv=False)).sum()
        if not abs(found - truth) < 0.05:
            sys.exit(f"{name}: {functions.__name__} gives {found}, not {truth}")
        peers.append([best_rate(function, point.shape[1]) for function in (value, gradient)])
    *ours, peak = (max(pair, key=lambda row: float(row["GFLOP/s"]))
                   for pair in zip(before, our_rows(program, name)))
    for work, row, *rates in zip(("value", "gradient"), ours, *peers):
        theirs = "".join(f"{rate:>10,.1f} ({batch:>3})" for rate, batch in rates)
        print(f"{name:<9} {work:<9}{row['points/s']:>9,.0f}{row['GFLOP/s'] / peak['GFLOP/s']:>9.0%}"
              f"{theirs}{row['points/s'] / max(rates)[0]:>8.2f}", flush=True)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if not (SHARED / "graphs").is_dir():
        print(f"skipped: the reference graphs are not in {SHARED}")
        return
    print(f"JAX {jax.__version__}, PyTorch {torch.__version__}; points a second, and batch sizes")
    print(f"{'':<19}{'jeffreys':>9}{'of peak':>9}{'JAX':>16}{'PyTorch':>16}{'ratio':>8}")
    for name in sys.argv[2:] or ("sprites", "gan", "residual"):
        compare(sys.argv[1], name)


if __name__ == "__main__":
    main()
