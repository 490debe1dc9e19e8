"""Peak memory on d-8-100000 decoders, on Linux. Usage: wide_memory.py TOOL [D...]

It is the high-water mark of the tool's own resident set (VmHWM), without the Python that draws the
report, on two threads. The chain has 1,024 samples, and the data 500 examples.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from random_model import write_random_model

OUTPUTS = 100_000
SAMPLE = "sample model --box=-2,2 --move de --temperatures 1 --walkers 64 --warmup 0 --steps 16"
CASES = {
    "sample": f"{SAMPLE} --out run",
    "sample --data": f"{SAMPLE} --data images.npy --out placed",
    "report": "report run",
    "report --slices": "report run --resume --slices --slice-steps 20",
}


def peak_megabytes(command: list[str], folder: str) -> float:
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL)
    kibibytes = 0
    while process.poll() is None:
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            kibibytes = int(found[1])
        time.sleep(0.02)
    if process.returncode != 0:
        sys.exit(f"{' '.join(command)} failed")
    return kibibytes * 1024 / 1e6


def main(tool: str, dimensions: list[int]) -> None:
    images = np.random.default_rng(1).integers(256, size=(500, OUTPUTS), dtype=np.uint8)
    for d in dimensions or [3]:
        with tempfile.TemporaryDirectory() as folder:
            write_random_model(Path(folder, "model"), d, 8, OUTPUTS, encoder=True)
            np.save(Path(folder, "images.npy"), images)
            for name, flags in CASES.items():
                peak = peak_megabytes([tool, *flags.split(), "--threads", "2"], folder)
                print(f"d = {d}: {name} {peak:.0f} MB", flush=True)


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()), [int(word) for word in sys.argv[2:]])
