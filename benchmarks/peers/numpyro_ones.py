"""Effective samples per second of the `ones` manifold: jeffreys against NumPyro's NUTS.

Usage: numpyro_ones.py BENCHMARK_PROGRAM

Each is timed as a whole process on every core, with a short warm-up, and NumPyro has a chain
on each core. ArviZ's bulk effective sample size, least over the coordinates, judges both.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

MODEL = Path(__file__).resolve().parents[3] / "shared" / "models" / "ones.safetensors"
DRAWS = 2000


def run_nuts(out: str) -> None:
    """The child process. It prints the seconds of sampling alone, compilation and warm-up aside."""
    import numpyro

    chains = os.cpu_count() or 1
    numpyro.set_host_device_count(chains)
    import jax

    from jax_volume import load_decoder, make_log_volume

    layers, codes = load_decoder(MODEL)
    log_volume = make_log_volume(layers)

    def model() -> None:
        box = numpyro.distributions.Uniform(0, 1).expand([codes.shape[1]])
        numpyro.factor("volume", log_volume(numpyro.sample("theta", box)))

    kernel = numpyro.infer.NUTS(model)
    mcmc = numpyro.infer.MCMC(
        kernel, num_warmup=500, num_samples=DRAWS, num_chains=chains, progress_bar=False
    )
    mcmc.run(jax.random.PRNGKey(1))
    np.save(out, mcmc.get_samples(group_by_chain=True)["theta"])
    print(time.time(), flush=True)

    # The same run twice more, at two lengths: the difference is free of compilation and warm-up.
    seconds = []
    for draws in (DRAWS // 100, DRAWS + DRAWS // 100):
        mcmc.num_samples = draws
        began = time.perf_counter()
        mcmc.run(jax.random.PRNGKey(1))
        jax.block_until_ready(mcmc.get_samples())
        seconds.append(time.perf_counter() - began)
    print(seconds[1] - seconds[0])


def least_ess(path: Path, chain_axis: int) -> float:
    import arviz

    chains = np.moveaxis(np.load(path), chain_axis, 0)
    return min(float(arviz.ess(chains[:, :, i])) for i in range(chains.shape[2]))


def main() -> None:
    if not MODEL.exists():
        print(f"skipped: {MODEL} is not there")
        return
    tool = Path(sys.argv[1]).with_name("jeffreys")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        began = time.time()
        subprocess.check_output([tool, "sample", MODEL, "--out", folder / "run"])
        our_whole = time.time() - began
        summary = json.loads((folder / "run/summary.json").read_text())
        our_sampling = summary["seconds"]

        began = time.time()
        child = [sys.executable, __file__, "--nuts", str(folder / "nuts.npy")]
        ended, their_sampling = map(float, subprocess.check_output(child).split())
        their_whole = ended - began
        ours = least_ess(folder / "run/chain.npy", 1)
        theirs = least_ess(folder / "nuts.npy", 0)

    print("          least ESS  seconds  ESS/s, whole process  ESS/s, after compilation")
    for who, ess, whole, sampling in (
        ("jeffreys", ours, our_whole, our_sampling),
        ("NumPyro", theirs, their_whole, their_sampling),
    ):
        print(f"{who:<9} {ess:>9,.0f} {whole:>8.1f} {ess / whole:>21,.0f} {ess / sampling:>25,.0f}")
    ratio = ours / theirs
    print(
        f"ratio {ratio * their_whole / our_whole:>44.1f} "
        f"{ratio * their_sampling / our_sampling:>25.1f}"
    )


if __name__ == "__main__":
    if sys.argv[1] == "--nuts":
        run_nuts(sys.argv[2])
    else:
        main()
