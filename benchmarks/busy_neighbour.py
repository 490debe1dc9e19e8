"""What threads gain on two idle cores, and cost beside one busy process, on Linux.
Usage: busy_neighbour.py TOOL [CASE...]

Each figure is the time of the tool with its defaults over that with --threads 1, under the same
load. All is held to two cores, and OpenMP's environment variables are cleared. Nothing else should
be running.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from random_model import write_random_model

ONES = Path(__file__).resolve().parents[1] / "examples/data/ones.safetensors"
SMALL = "sample small --box=-2,2 --out run"

# Each takes about a second.
CASES = {
    "small-stretch": f"{SMALL} --move stretch --warmup 40000 --steps 500",
    "small-hamiltonian": f"{SMALL} --move hamiltonian --warmup 2000 --steps 2000",
    "ones-de": "sample ones --out run --move de --warmup 400 --steps 200",
    "ones-hamiltonian": "sample ones --out run --move hamiltonian --warmup 40 --steps 40",
    "train": "train ones --data images.npy --out model --pretraining-epochs 10 --epochs 30",
    "regress": "regress table.csv --predict table.csv --out fit --no-report --max-steps 100",
}


def write_inputs(folder: Path) -> None:
    random = np.random.default_rng(1)
    write_random_model(folder / "small", 3, 8, 16)
    (folder / "ones").symlink_to(ONES)
    np.save(folder / "images.npy", random.random((1200, 784)))
    x = random.normal(size=(40, 2))
    y = np.sin(x.sum(axis=1)) + random.normal(scale=0.1, size=len(x))
    np.savetxt(folder / "table.csv", np.column_stack([x, y]), delimiter=",")


def seconds(command: list[str], folder: str) -> float:
    plain = {name: value for name, value in os.environ.items()
             if not name.startswith(("OMP_", "GOMP_", "KMP_"))}
    started = time.monotonic()
    subprocess.run(command, cwd=folder, env=plain, check=True, capture_output=True)
    return time.monotonic() - started


def compare(command: list[str], folder: str) -> str:
    alone, default = seconds([*command, "--threads", "1"], folder), seconds(command, folder)
    return f"{default:5.2f} s / {alone:5.2f} s = {default / alone:5.2f}"


def main(tool: str, cases: list[str]) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        for name in cases or CASES:
            command = [tool, *CASES[name].split(), "--overwrite"]
            idle = compare(command, folder)
            with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as neighbour:
                try:
                    busy = compare(command, folder)
                finally:
                    neighbour.kill()
            print(f"{name:18} idle {idle}    busy {busy}", flush=True)


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()), sys.argv[2:])
