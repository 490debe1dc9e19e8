"""Effective samples per second of three manifolds: jeffreys against NumPyro's NUTS.

Usage: numpyro_manifolds.py BENCHMARK_PROGRAM [DECODER...]

Each is timed as a whole process on every core, in the default region, and NumPyro has a chain on
each core. It reaches an ellipsoid through the radial map that makes a normal uniform there. On the
ReLU decoder its trees are cut at depth 6, for its steps shrink without end. ArviZ's bulk effective
sample size, least over the coordinates, judges both. On `ones` each keeps its best of three rounds.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

MODELS = Path(__file__).resolve().parents[3] / "shared" / "models"


class Effort(NamedTuple):
    warmup: int
    draws: int
    tree_depth: int = 10
    rounds: int = 1


EFFORTS = {"ones": Effort(500, 2000, rounds=3), "digits": Effort(150, 200),
           "vae_relu": Effort(300, 500, tree_depth=6)}


def run_nuts(name: str, folder: Path) -> None:
    """The child process. It prints the seconds of sampling alone, compilation and warm-up aside."""
    import numpyro

    chains = os.cpu_count() or 1
    numpyro.set_host_device_count(chains)
    import jax

    from jax_volume import load_decoder, make_log_volume

    effort = EFFORTS[name]
    layers, _ = load_decoder(MODELS / f"{name}.safetensors")
    log_volume = make_log_volume(layers)
    size = layers[0][0].shape[1]
    region = json.loads((folder / "run/summary.json").read_text())["region"]

    def draw_point() -> jax.Array:
        if region["kind"] == "box":
            box = numpyro.distributions.Uniform(0, 1).expand([size])
            return jax.numpy.asarray(numpyro.sample("free", box))
        factor = np.linalg.cholesky(np.reshape(region["shape"], (size, size)))
        free = numpyro.sample("free", numpyro.distributions.Normal().expand([size]))
        radius = jax.scipy.special.gammainc(size / 2, free @ free / 2) ** (1 / size)
        offset = factor @ free * radius / jax.numpy.linalg.norm(free)
        return jax.numpy.asarray(region["centre"]) + offset

    def model() -> None:
        numpyro.factor("volume", log_volume(numpyro.deterministic("theta", draw_point())))

    kernel = numpyro.infer.NUTS(model, max_tree_depth=effort.tree_depth)
    mcmc = numpyro.infer.MCMC(kernel, num_warmup=effort.warmup, num_samples=effort.draws,
                              num_chains=chains, progress_bar=False)
    mcmc.run(jax.random.PRNGKey(1))
    np.save(folder / "nuts.npy", mcmc.get_samples(group_by_chain=True)["theta"])
    print(time.time(), flush=True)

    # A quarter as many draws again, by a loop that is compiled before it is timed.
    def go_on(state: object) -> object:
        return jax.lax.fori_loop(0, effort.draws // 4, lambda _, now: kernel.sample(now, (), {}),
                                 state)

    compiled = jax.pmap(go_on).lower(mcmc.last_state).compile()
    began = time.perf_counter()
    jax.block_until_ready(compiled(mcmc.last_state))
    print(4 * (time.perf_counter() - began))


def least_ess(path: Path, chain_axis: int) -> float:
    import arviz

    chains = np.moveaxis(np.load(path), chain_axis, 0)
    return min(float(arviz.ess(chains[:, :, i])) for i in range(chains.shape[2]))


def time_jeffreys(tool: Path, name: str, folder: Path) -> tuple[float, float]:
    """Seconds of the whole process, and of warm-up and sampling."""
    began = time.time()
    subprocess.run([tool, "sample", MODELS / f"{name}.safetensors", "--out", folder / "run",
                    "--overwrite"], check=True, capture_output=True)
    return time.time() - began, json.loads((folder / "run/summary.json").read_text())["seconds"]


def time_nuts(name: str, folder: Path) -> tuple[float, float]:
    """Seconds of the whole process, and of sampling alone."""
    began = time.time()
    child = [sys.executable, __file__, "--nuts", name, str(folder)]
    ended, sampling = map(float, subprocess.check_output(child).split())
    return ended - began, sampling


def compare(tool: Path, name: str) -> None:
    with tempfile.TemporaryDirectory() as place:
        folder = Path(place)
        rounds = [(*time_jeffreys(tool, name, folder), *time_nuts(name, folder))
                  for _ in range(EFFORTS[name].rounds)]
        ours = least_ess(folder / "run/chain.npy", 1)
        theirs = least_ess(folder / "nuts.npy", 0)
    our_whole, our_sampling, their_whole, their_sampling = np.min(rounds, axis=0)

    print(f"{name:<9} least ESS  seconds  ESS/s, whole process  ESS/s, after compilation")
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
        run_nuts(sys.argv[2], Path(sys.argv[3]))
    elif not MODELS.exists():
        print(f"skipped: {MODELS} is not there")
    else:
        for decoder in sys.argv[2:] or EFFORTS:
            compare(Path(sys.argv[1]).with_name("jeffreys"), decoder)
