"""Times the Python package: its EnsembleSampler beside emcee's, and a manifold beside the tool's.

Usage: python_package.py BENCHMARK_PROGRAM

The package is a wheel for any CPU, which `./run peers` installs. The tool is the native build
beside BENCHMARK_PROGRAM, and is timed as a whole process; the package is timed from its call, with
a module's conversion. The sides take turns, and each keeps its best of three rounds.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import emcee
import jeffreys as jf
import numpy as np
import torch
from safetensors.torch import load_file

from emcee_gaussian import DIMENSION, STEPS, WALKERS, all_points, one_point


def best_seconds(*sides: Callable[[], Any]) -> list[float]:
    def seconds(side: Callable[[], Any]) -> float:
        began = time.perf_counter()
        side()
        return time.perf_counter() - began

    return list(np.min([[seconds(side) for side in sides] for _ in range(3)], axis=0))


def compare_samplers(vectorize: bool) -> None:
    def run(package: Any) -> None:
        package.EnsembleSampler(WALKERS, DIMENSION, all_points if vectorize else one_point,
                                vectorize=vectorize).run_mcmc(start, 5 * STEPS)

    start = np.random.default_rng(1).normal(size=(WALKERS, DIMENSION))
    ours, theirs = (5 * STEPS * WALKERS / seconds
                    for seconds in best_seconds(lambda: run(jf), lambda: run(emcee)))
    print(f"vectorize={vectorize!s:5} {ours:>10,.0f} proposals/s, emcee {theirs:,.0f}:"
          f" {ours / theirs:.1f} times")


def compare_manifolds(tool: Path, model: Any, file: Path, folder: Path) -> None:
    command = [tool, "sample", file, "--out", folder, "--overwrite", "--seed=1", "--steps=3000"]
    runs = []
    ours, theirs = best_seconds(
        lambda: runs.append(jf.sample_manifold(model, seed=1, steps=3000)),
        lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True))
    same = np.array_equal(runs[0].chain, np.load(folder / "chain.npy"))
    print(f"{type(model).__name__:12} {ours:.2f} s, the tool {theirs:.2f} s: {ours / theirs:.3f} of"
          f" its time, with {'the same' if same else 'another'} chain")


def as_module(file: Path) -> Any:
    sizes = [10, 100, 100, 784]
    module = torch.nn.Sequential(*(part for pair in zip(sizes, sizes[1:])
                                   for part in (torch.nn.Linear(*pair), torch.nn.Sigmoid())))
    module.load_state_dict({name.removeprefix("decoder."): values for name, values
                            in load_file(file).items() if name.startswith("decoder.")})
    return module


def main() -> None:
    print(f"the engine {jf.ENGINE}; emcee {emcee.__version__}")
    for vectorize in False, True:
        compare_samplers(vectorize)
    tool = Path(sys.argv[1]).resolve().with_name("jeffreys")
    with tempfile.TemporaryDirectory() as name:
        folder, module = Path(name), as_module(jf.DEMO_MODEL)
        torch.onnx.export(module, (torch.zeros(1, 10),), folder / "ones.onnx", dynamo=False)
        compare_manifolds(tool, jf.DEMO_MODEL, jf.DEMO_MODEL, folder / "run")
        compare_manifolds(tool, module, folder / "ones.onnx", folder / "run")


if __name__ == "__main__":
    main()
