"""Effective samples per second of the `ones` manifold: jeffreys against NumPyro's NUTS.

Usage: numpyro_ones.py BENCHMARK_PROGRAM

Each is timed as a whole process on every core, with a short warm-up, and NumPyro has a chain
on each core. ArviZ's bulk effective sample size, least over the coordinates, judges both.
They take turns, and each keeps its best of three rounds.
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

    # As many draws again, by a loop that is compiled before it is timed.
    def go_on(state: object) -> object:
        return jax.lax.fori_loop(0, DRAWS, lambda _, now: kernel.sample(now, (), {}), state)

    compiled = jax.pmap(go_on).lower(mcmc.last_state).compile()
    began = time.perf_counter()
    jax.block_until_ready(compiled(mcmc.last_state))
    print(time.perf_counter() - began)


def least_ess(path: Path, chain_axis: int) -> float:
    import arviz

    chains = np.moveaxis(np.load(path), chain_axis, 0)
    return min(float(arviz.ess(chains[:, :, i])) for i in range(chains.shape[2]))


def time_jeffreys(tool: Path, folder: Path) -> tuple[float, float]:
    """Seconds of the whole process, and of warm-up and sampling."""
    began = time.time()
    subprocess.run([tool, "sample", MODEL, "--out", folder / "run", "--overwrite"],
                   check=True, capture_output=True)
    return time.time() - began, json.loads((folder / "run/summary.json").read_text())["seconds"]


def time_nuts(folder: Path) -> tuple[float, float]:
    """Seconds of the whole process, and of sampling alone."""
    began = time.time()
    child = [sys.executable, __file__, "--nuts", str(folder / "nuts.npy")]
    ended, sampling = map(float, subprocess.check_output(child).split())
    return ended - began, sampling


def main() -> None:
    if not MODEL.exists():
        print(f"skipped: {MODEL} is not there")
        return
    tool = Path(sys.argv[1]).with_name("jeffreys")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rounds = [(*time_jeffreys(tool, folder), *time_nuts(folder)) for _ in range(3)]
        ours = least_ess(folder / "run/chain.npy", 1)
        theirs = least_ess(folder / "nuts.npy", 0)
    our_whole, our_sampling, their_whole, their_sampling = np.min(rounds, axis=0)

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
