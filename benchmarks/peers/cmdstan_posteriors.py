"""Compares the Hamiltonian move with CmdStan's NUTS on twelve posteriors, and prints the ratios.

Usage: cmdstan_posteriors.py BENCHMARK_PROGRAM [NAME ...]

The cost is that of 4,000 effective samples: all of warm-up, and the share of sampling that gives so
many, by ArviZ's bulk estimate for the worst parameter. Seconds are the processes' CPU time, shared
out by gradients. CmdStan runs four chains with its defaults, once with each metric; the fewer
gradients and the fewer seconds count. Its gradients are its leapfrog steps. It is also charged for
one chain's warm-up alone, as if that chain drew every sample: its least cost, without an R-hat
between chains. Where CmdStan's moments are wrong with both metrics, it gets another seed.

CMDSTAN names a CmdStan from conda-forge; by default it is that of this Python's environment. The
models are compiled for this CPU, as ours are, and kept in ~/.cache/jeffreys/stan.
"""

import json
import math
import os
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[np.float64]
PROGRAMS = Path(__file__).resolve().with_name("stan")
DATA = PROGRAMS.parents[3] / "shared/posteriors"
CMDSTAN = Path(os.environ.get("CMDSTAN", Path(sys.prefix, "bin/cmdstan")))
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "jeffreys/stan")
TARGET, CHAINS, WARMUP, SEEDS = 4000, 4, 1000, (1, 2, 3)


@dataclass
class Run:
    warmup: int  # gradients
    sampling: int
    cpu: float
    ess: float
    right: bool

    def gradients(self, warmup_share: float = 1) -> float:
        return self.warmup * warmup_share + self.sampling * TARGET / self.ess

    def seconds(self, warmup_share: float = 1) -> float:
        return self.cpu * self.gradients(warmup_share) / (self.warmup + self.sampling)


def judge(draws: Array, reference: dict[str, Any]) -> tuple[float, bool]:
    """The least effective size of chains by draws by parameters, and whether the moments agree."""
    import arviz

    ess = min(float(arviz.ess(draws[:, :, i])) for i in range(draws.shape[2]))
    mean, sd = (np.array([row[key] for row in reference.values()]) for key in ("mean", "sd"))
    errors = np.abs([(draws.mean((0, 1)) - mean) / sd, draws.std((0, 1)) / sd - 1])
    return ess, bool(errors.max() <= 0.2)


def timed(command: list[str], limit: float = math.inf) -> tuple[float, str]:
    """CPU seconds and standard output. The seconds are infinite if they pass the limit."""
    def restrict() -> None:
        if limit < math.inf:
            resource.setrlimit(resource.RLIMIT_CPU, (math.ceil(limit), math.ceil(limit)))

    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=restrict)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    if done.returncode != 0 and seconds < 0.9 * limit:
        sys.exit(f"{command[0]} failed: {done.stderr}")
    return (seconds if done.returncode == 0 and seconds < limit else math.inf), done.stdout


def compile_model(name: str) -> Path:
    CACHE.mkdir(parents=True, exist_ok=True)
    # CmdStan's own main.o is for another vector width, so it is compiled anew.
    for source in (PROGRAMS / f"{name}.stan", CMDSTAN / "src/cmdstan/main.cpp"):
        copy = CACHE / source.name
        if not copy.exists() or copy.read_text() != source.read_text():
            copy.write_text(source.read_text())
    tools = CMDSTAN.parent
    subprocess.run(
        [str(tools / "make"), "-s", "-C", str(CMDSTAN), str(CACHE / name), "STANCFLAGS=--O1",
         f"CXX={next(tools.glob('*-conda-*-g++'))}", "CXX_TYPE=gcc", "CXXFLAGS_OPTIM=-march=native",
         "STAN_NO_RANGE_CHECKS=true", "PRECOMPILED_HEADERS=true", f"CMDSTAN_MAIN={CACHE}/main.cpp"],
        check=True, stdout=subprocess.DEVNULL)
    return CACHE / name


def run_stan(model: Path, metric: str, seed: int, posterior: dict[str, Any], folder: Path,
             limit: float) -> Run | None:
    (folder / "data.json").write_text(json.dumps(posterior["data"]))

    def sample(save_warmup: bool, output: str) -> float:
        return timed([str(model), "sample", f"num_chains={CHAINS}", f"num_warmup={WARMUP}",
                      f"save_warmup={int(save_warmup)}", "algorithm=hmc", f"metric={metric}",
                      "data", f"file={folder}/data.json", "random", f"seed={seed}",
                      "output", f"file={folder}/{output}.csv", "refresh=0"], limit)[0]

    cpu = sample(True, "all")
    if cpu == math.inf:
        return None
    if cpu < 5:  # writing out the warm-up, which only serves to count it, is a share of so little
        cpu = min(cpu, sample(False, "kept"))
    tables = [[line.split(",") for line in (folder / f"all_{i + 1}.csv").read_text().splitlines()
               if line and line[0] != "#"] for i in range(CHAINS)]
    columns, values = tables[0][0], np.array([table[1:] for table in tables], dtype=float)
    leaps = values[:, :, columns.index("n_leapfrog__")]
    wanted = [columns.index(key.replace("[", ".").rstrip("]")) for key in posterior["reference"]]
    return Run(int(leaps[:, :WARMUP].sum()), int(leaps[:, WARMUP:].sum()), cpu,
               *judge(values[:, WARMUP:, wanted], posterior["reference"]))


def run_ours(program: Path, name: str, posterior: dict[str, Any], folder: Path) -> Run | None:
    cpu, output = timed([str(program), name, "hamiltonian", "--seed", str(SEEDS[0]),
                         "--chain", f"{folder}/chain.npy"])
    found = json.loads(output)
    if "gradients" not in found:
        return None
    warmup = found["warmup_gradients"]
    draws = np.load(folder / "chain.npy").swapaxes(0, 1)
    return Run(warmup, found["gradients"] - warmup, cpu, *judge(draws, posterior["reference"]))


def show(name: str, who: str, run: Run | None, otherwise: str) -> None:
    print(f"{name:<15}{who:<10}" + (
        f"{run.warmup:>11,}{run.gradients():>12,.0f}{TARGET / run.seconds():>10,.0f}"
        f"{'' if run.right else '  wrong moments'}" if run else f"  {otherwise}"), flush=True)


def right_stan_runs(name: str, posterior: dict[str, Any], folder: Path) -> list[Run]:
    model = compile_model(name)
    for seed in SEEDS:
        dense = run_stan(model, "dense_e", seed, posterior, folder, math.inf)
        assert dense is not None
        diagonal = run_stan(model, "diag_e", seed, posterior, folder, 1 + 2 * dense.cpu)
        show(name, "dense_e", dense, "")
        show(name, "diag_e", diagonal, "given up at twice the time of dense_e")
        if right := [run for run in (dense, diagonal) if run and run.right]:
            return right
    return []


def main() -> None:
    if not DATA.exists():
        print(f"skipped: {DATA} is not there")
        return
    program = Path(sys.argv[1]).with_name("posteriors")
    ratios: dict[str, list[float]] = {}
    print(f"{'':<25}{'warm-up':>11}{'gradients':>12}{'ESS/s':>10}")
    for name in sys.argv[2:] or sorted(path.stem for path in PROGRAMS.glob("*.stan")):
        posterior = json.loads((DATA / f"{name}.json").read_text())
        with tempfile.TemporaryDirectory() as scratch:
            theirs = right_stan_runs(name, posterior, Path(scratch))
            ours = run_ours(program, name, posterior, Path(scratch))
        show(name, "jeffreys", ours, "failed")
        if ours and ours.right and theirs:
            ratios[name] = []
            for share in (1, 1 / CHAINS):
                ratios[name] += [ours.gradients() / min(run.gradients(share) for run in theirs),
                                 min(run.seconds(share) for run in theirs) / ours.seconds()]
    if ratios:
        ratios[f"geometric mean of {len(ratios)}"] = list(
            np.exp(np.log(list(ratios.values())).mean(0)))
    print(f"\n{'ours over CmdStan':<25}{'with four chains':>22}{'with one':>22}")
    print(f"{'':<25}" + 2 * f"{'gradients':>11}{'ESS/s':>11}")
    for name, row in ratios.items():
        print(f"{name:<25}" + "".join(f"{ratio:>11.2f}" for ratio in row))


if __name__ == "__main__":
    main()
