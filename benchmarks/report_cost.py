"""The time and memory of `jeffreys report`. Usage: report_cost.py TOOL FOLDER [CASE...]

Each case's run is sampled into FOLDER once, and kept. Memory is the peak of the sum over the tool
and the Python processes that it starts.
"""

import subprocess
import sys
import time
from pathlib import Path

from random_model import write_random_model

ONES = Path(__file__).resolve().parents[1] / "examples/data/ones.safetensors"
STRETCH = "--move stretch --temperatures 1 --walkers 100 --warmup 200 --steps"

# Flags of `sample`, and of `report`.
CASES = {
    "demo": ("", "--all"),
    "short": (f"{STRETCH} 1000", ""),
    "million": (f"{STRETCH} 10000", ""),
    "wide": (f"{STRETCH} 200 --box=-2,2", ""),
}


def measure(command: list[str]) -> str:
    started, peak = time.monotonic(), 0
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
    while process.poll() is None:
        sizes = subprocess.run(["ps", "-o", "rss=", "-s", str(process.pid)], capture_output=True)
        peak = max(peak, sum(map(int, sizes.stdout.split())))
        time.sleep(0.1)
    if process.returncode != 0:
        sys.exit(process.returncode)
    return f"{time.monotonic() - started:.0f} s, {peak * 1024 / 1e6:.0f} MB"


def main(tool: str, folder: Path, cases: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in cases or CASES:
        sample_flags, report_flags = CASES[name]
        run = str(folder / name)
        if not Path(run, "summary.json").exists():
            wide = folder / "wide.safetensors"
            model = write_random_model(wide, 10, 100, 12288) if name == "wide" else ONES
            command = [tool, "sample", str(model), "--out", run, "--resume", *sample_flags.split()]
            print(f"{name}: sample {measure(command)}", flush=True)
        print(f"{name}: report {measure([tool, 'report', run, *report_flags.split()])}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
