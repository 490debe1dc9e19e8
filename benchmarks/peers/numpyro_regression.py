"""Effective samples per second of a 100-unit network's predictions: jeffreys against NumPyro.

Usage: numpyro_regression.py BENCHMARK_PROGRAM

Both fit the same model to the same 100 points, on one core, and only sampling is timed: neither
warm-up nor compilation. NUTS samples every weight, non-centred, in single precision. ArviZ's bulk
effective sample size judges both, on the function at the 16 inputs that `jeffreys regress` traces.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

UNITS = POINTS = 100
JUDGED = np.arange(16) * POINTS // 16
NUTS_DRAWS = 600


def make_table() -> Array:
    random = np.random.default_rng(1)
    x = random.uniform(-1, 1, POINTS)
    table = np.c_[x, x**3 + 2 * np.exp(-6 * (x - 0.3) ** 2) + 0.2 * random.normal(size=POINTS)]
    standard: Array = (table - table.mean(axis=0)) / table.std(axis=0)
    return standard


def run_jeffreys(tool: Path, table: Array) -> tuple[Array, float]:
    """Chains by draws by inputs, and their seconds."""
    with tempfile.TemporaryDirectory() as folder:
        data, out = Path(folder) / "data.txt", Path(folder) / "out"
        np.savetxt(data, table)
        flags = f"--hidden {UNITS} --warmup 100 --steps 150 --max-steps 0 --threads 1 --no-report"
        subprocess.run([tool, "regress", data, "--predict", data, "--out", out, *flags.split()],
                       check=True, stdout=subprocess.DEVNULL)
        summary = json.loads((out / "summary.json").read_text())
        chains = np.load(out / "trace.npy")[:, :, : len(JUDGED)].swapaxes(0, 1)
    return chains, summary["seconds"] - summary["warmup_seconds"]


def run_nuts(table: Array) -> tuple[Array, float]:
    import jax
    import jax.numpy as jnp
    import numpyro
    from numpyro.distributions import Normal

    x, y = jnp.asarray(table[:, :1]), jnp.asarray(table[:, 1])

    def model() -> None:
        logs = numpyro.sample("logs", Normal().expand([5])) * jnp.array([1.5, 1.5, 1.5, 1.5, 2])
        scales = jnp.exp(logs) * jnp.array([1, 1, UNITS**-0.5, 1, 0.1])
        weights = numpyro.sample("weights", Normal().expand([3, UNITS])) * scales[:3, None]
        bias = numpyro.sample("bias", Normal()) * scales[3]
        f = numpyro.deterministic("f", jnp.tanh(x * weights[0] + weights[1]) @ weights[2] + bias)
        numpyro.sample("y", Normal(f, scales[4]), obs=y)

    # One compiled step serves warm-up and sampling, so no compilation is timed.
    kernel = numpyro.infer.NUTS(model)
    state = kernel.init(jax.random.PRNGKey(1), 150, model_args=(), model_kwargs={})
    step = jax.jit(lambda state: kernel.sample(state, (), {}))
    for _ in range(150):
        state = step(state)
    jax.block_until_ready(state)
    began = time.perf_counter()
    points = []
    for _ in range(NUTS_DRAWS):
        state = step(state)
        points.append(state.z)
    jax.block_until_ready(state)
    seconds = time.perf_counter() - began
    predict = jax.jit(lambda point: kernel.postprocess_fn((), {})(point)["f"])
    return np.array([predict(point) for point in points], dtype=float)[None, :, JUDGED], seconds


def report(name: str, chains: Array, seconds: float) -> Array:
    import arviz

    sizes = [float(arviz.ess(chains[:, :, i])) for i in range(chains.shape[2])]
    rates = np.array([min(sizes), np.median(sizes)]) / seconds
    print(f"{name:9} {seconds:5.1f} s; per second: least {rates[0]:.1f}, median {rates[1]:.1f}")
    return rates


def main() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    table = make_table()
    ours, ours_seconds = run_jeffreys(Path(sys.argv[1]).with_name("jeffreys"), table)
    theirs, their_seconds = run_nuts(table)
    ratios = report("jeffreys", ours, ours_seconds) / report("NumPyro", theirs, their_seconds)
    print(f"ratio: least {ratios[0]:.1f}, median {ratios[1]:.1f}")
    gap = np.abs(ours.mean(axis=(0, 1)) - theirs.mean(axis=(0, 1))) / ours.std(axis=(0, 1))
    print(f"the posterior means differ by at most {gap.max():.2f} posterior sds")


if __name__ == "__main__":
    main()
