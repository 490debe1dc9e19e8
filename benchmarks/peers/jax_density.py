"""Times JAX and jeffreys on the same log volumes and gradients, and prints the ratios.

Usage: jax_density.py BENCHMARK_PROGRAM [ROUNDS]

The two take turns, and each keeps its best round, so that a busy spell harms neither. Both use
every core, the same networks and the same batch sizes. JAX skips nothing, so its time does not
depend on the points.
"""

import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable

import jax

from jax_volume import MODELS, load_decoder, make_log_volume

BATCHES = {"ones": 60, "digits": 180}
SECONDS = 0.05  # the least length of one timing


def jax_rate(function: Callable[[jax.Array], object], points: jax.Array) -> float:
    """Points per second."""
    start = time.perf_counter()
    calls = 0
    while (elapsed := time.perf_counter() - start) < SECONDS:
        jax.block_until_ready(function(points))
        calls += 1
    return calls * len(points) / elapsed


def our_rates(program: str) -> dict[str, float]:
    """Each counter of each benchmark, under the name "BENCHMARK COUNTER"."""
    flags = ["--benchmark_filter=^(peak|density)/", f"--benchmark_min_time={SECONDS}"]
    output = subprocess.check_output([program, *flags, "--benchmark_format=json"], text=True)
    return {
        f"{row['name'].removesuffix('/real_time')} {counter}": row[counter]
        for row in json.loads(output)["benchmarks"]
        for counter in ("GFLOP/s", "points/s")
        if counter in row
    }


def print_table(best: dict[str, float]) -> None:
    peak = best["peak GFLOP/s"]
    print(f"peak: {peak:.0f} GFLOP/s; JAX {jax.__version__}")
    print("model       work      skip   points/s  of peak  in values    JAX's  ratio")
    for name in ("ones", "digits", "digits_far"):
        for gradient, work in enumerate(("value", "gradient")):
            peer = best[f"jax {name.removesuffix('_far')} {gradient}"]
            for skip, answer in ((1, "yes"), (0, "no")):
                row = f"density/{name}/gradient:{gradient}/skip:{skip}"
                rate = best[f"{row} points/s"]
                cost = best[f"density/{name}/gradient:0/skip:{skip} points/s"] / rate
                print(
                    f"{name:<11} {work:<9} {answer:<4} {rate:>10,.0f} "
                    f"{best[f'{row} GFLOP/s'] / peak:>8.0%} {cost:>10.2f} "
                    f"{peer:>8,.0f} {rate / peer:>6.2f}"
                )


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    if not MODELS.is_dir():
        print(f"skipped: the reference models are not in {MODELS}")
        return
    peers = {}
    for name, batch in BATCHES.items():
        layers, codes = load_decoder(MODELS / f"{name}.safetensors")
        log_volume = make_log_volume(layers)
        for gradient, function in enumerate((log_volume, jax.value_and_grad(log_volume))):
            compiled = jax.jit(jax.vmap(function))
            jax.block_until_ready(compiled(codes[:batch]))
            peers[f"jax {name} {gradient}"] = (compiled, codes[:batch])

    best: dict[str, float] = defaultdict(float)
    for _ in range(int(sys.argv[2]) if len(sys.argv) == 3 else 3):
        rates = our_rates(sys.argv[1]) | {key: jax_rate(*peer) for key, peer in peers.items()}
        for key, rate in rates.items():
            best[key] = max(best[key], rate)
    print_table(best)


if __name__ == "__main__":
    main()
