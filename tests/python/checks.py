"""What the tests of the package share."""

import os
import signal
import subprocess
import sys
import textwrap
import time

import numpy as np

import jeffreys as jf

ALLOWED_SIGMAS = 4.5
SHORT = dict(warmup=10, steps=20, seed=1)


def sigmas(series, truth):
    """How far the mean of a series, steps by walkers, lies from the truth, in standard errors."""
    means = series.mean(axis=1)
    tau = jf.autocorr.integrated_time(means, tol=0)[0]
    return abs(means.mean() - truth) / (means.std() * np.sqrt(tau / len(means)))


def normal(x):
    return -0.5 * (x * x).sum(axis=-1)


def walkers(count=16, dimension=3):
    return np.random.default_rng(1).normal(size=(count, dimension))


def log_volumes_of(jacobians):
    return np.log(np.linalg.svd(np.asarray(jacobians, float), compute_uv=False)).sum(axis=-1)


def tool(*words):
    return subprocess.run([sys.executable, "-m", "jeffreys", *map(str, words)], check=True,
                          capture_output=True, text=True).stdout


def interrupted(program, number=signal.SIGINT):
    """Runs a program, signals it a moment after its first line, and returns its other lines."""
    command = [sys.executable, "-u", "-c", "import numpy as np, jeffreys as jf, signal, time\n"
               "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
               + textwrap.dedent(program)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            child.stdout.readline()
            time.sleep(1)
            os.kill(child.pid, number)
            assert child.wait(60) == 0
            return child.stdout.read().split()
        finally:
            child.kill()
