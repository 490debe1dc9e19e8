"""Times emcee and jeffreys on a 10-dimensional Gaussian with 32 walkers, and prints the ratios.

Usage: emcee_gaussian.py BENCHMARK_PROGRAM

Both use the stretch move on one thread. They take turns, and each keeps its best of three rounds.
"""

import json
import subprocess
import sys
import time

import emcee
import numpy as np
import numpy.typing as npt

WALKERS, DIMENSION, STEPS = 32, 10, 1000
Array = npt.NDArray[np.float64]


def one_point(x: Array) -> float:
    return -0.5 * float(x @ x)


def all_points(x: Array) -> Array:
    values: Array = -0.5 * (x * x).sum(axis=1)
    return values


def emcee_rate(vectorize: bool, store: bool) -> float:
    log_prob = all_points if vectorize else one_point
    sampler = emcee.EnsembleSampler(WALKERS, DIMENSION, log_prob, vectorize=vectorize)
    start = np.random.default_rng(1).normal(size=(WALKERS, DIMENSION))
    began = time.perf_counter()
    sampler.run_mcmc(start, STEPS, store=store)
    return WALKERS * STEPS / (time.perf_counter() - began)


def our_rate(program: str, name: str) -> float:
    flags = [f"--benchmark_filter=^sampler/{name}", "--benchmark_min_time=0.3"]
    output = subprocess.check_output([program, *flags, "--benchmark_format=json"], text=True)
    return float(json.loads(output)["benchmarks"][0]["proposals/s"])


def main() -> None:
    print(f"proposals per second; emcee {emcee.__version__}")
    print("chain         jeffreys     emcee  ratio  vectorized  ratio")
    for store, name in ((False, "half_step"), (True, "stored_run")):
        rounds = [
            (our_rate(sys.argv[1], name), emcee_rate(False, store), emcee_rate(True, store))
            for _ in range(3)
        ]
        ours, plain, vectorized = np.max(rounds, axis=0)
        print(
            f"{'stored' if store else 'not stored':<10} {ours:>11,.0f} {plain:>9,.0f} "
            f"{ours / plain:>6.0f} {vectorized:>11,.0f} {ours / vectorized:>6.0f}"
        )


if __name__ == "__main__":
    main()
