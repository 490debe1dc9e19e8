"""How `stored` was written: JEFFREYS=RELEASED_TOOL python3 write_stored.py NEW_FOLDER"""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from released import support
from stored_runs import TRAINING, sample_command


def tool(command):
    subprocess.run([support.TOOL, *command.split(), "--threads", "1"], check=True)


def interrupt(command, cue, output, wanted):
    """Sends SIGTERM at random moments after the cue, until `wanted` accepts what is left."""
    while True:
        shutil.rmtree(output, ignore_errors=True)
        for path in Path().glob("unfinished.*"):
            path.unlink()
        with subprocess.Popen([support.TOOL, *command], stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, text=True) as process:
            while cue not in (line := process.stderr.readline()):
                assert line, command
            time.sleep(10 ** random.uniform(-3.5, -0.3))
            process.send_signal(signal.SIGTERM)
            process.stderr.read()
        if process.returncode != 0 and wanted():
            return


def stop_run(run, first, last):
    def wanted():
        counts = support.read_safetensors(f"{run}/checkpoint.safetensors")[0]["counts"].ravel()
        return first <= counts[3] - counts[0] <= last  # steps after warm-up

    interrupt(sample_command(run), "disk space", run, wanted)


def in_fine_tuning():
    path = Path("unfinished.safetensors.checkpoint")
    return path.exists() and 5 <= support.read_safetensors(path)[0]["position"][1] <= 30


def write_inputs():
    draws = np.random.default_rng(1)
    for name, first in ("smooth", "tanh"), ("relu", "relu"), ("sigmoid", "sigmoid"):
        support.write_safetensors(f"{name}.safetensors", support.dense_layers((3, 8, 9)),
                                  {"decoder.activations": f"{first},sigmoid"})
    logits = draws.normal(size=(48, 3)) @ draws.normal(size=(3, 9))
    np.save("images.npy", (255 / (1 + np.exp(-logits))).astype(np.uint8))
    np.save("labels.npy", np.arange(48, dtype=np.uint8) % 2)
    x = draws.uniform(-2, 2, 16)
    rows = np.column_stack([x, np.sin(x) + draws.normal(scale=0.1, size=16)])
    np.savetxt("table.csv", rows, "%.3f", ",", header="x,y", comments="")


def main(folder):
    folder.mkdir()
    os.chdir(folder)
    write_inputs()
    stop_run("in_warmup", -120, -30)
    stop_run("after_warmup", 5, 15)
    stop_run("relu", 300, 800)
    stop_run("unbounded", 250, 750)
    stop_run("ladder", 3, 10)
    interrupt(TRAINING, "Training on", "unfinished.safetensors", in_fine_tuning)

    tool("train ones --data images.npy --out trained.safetensors --sizes 5,3 --epochs 400"
         " --rate 0.03")
    tool("sample trained.safetensors --data images.npy --out finished --walkers 8 --steps 40"
         " --thin 2 --temperatures 3 --volume --seed 7")
    tool("report finished --all --rays 2 --slice-steps 2 --parameters x0,x2 --compare relu")
    tool("regress table.csv --predict table.csv --out regression --hidden 3 --ard --walkers 2"
         " --steps 10 --max-steps 10")
    for drawn in "finished", "regression":
        shutil.rmtree(f"{drawn}/figures")
        os.remove(f"{drawn}/report.html")
    for path in [*Path().rglob(".lock"), *Path().glob("*.partial")]:
        path.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
