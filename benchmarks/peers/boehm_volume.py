"""Times the log volume of Boehm's stiff model in SciPy, CasADi and jeffreys.

Usage: boehm_volume.py BENCHMARK_PROGRAM

Each works through the 60 reference points on one thread, and is charged its processor time,
without compilation. All have a relative tolerance of 1e-8. The peers' absolute tolerance is 1e-12,
which is a hundred times looser than ours. SciPy's LSODA integrates the sensitivity equations,
written by hand, with their block-diagonal Jacobian. CasADi differentiates the equations
symbolically, and runs CVODES on them with no Python in the loop. A point is right if its singular
values are within the reference's error.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import casadi
import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.integrate import odeint

Array = NDArray[np.float64]

DATA = Path(__file__).resolve().parents[3] / "shared" / "mechanistic"
RTOL, ATOL = 1e-8, 1e-12
NOISE = np.array([3.852612, 6.591478, 3.152713])
START = np.array([207.6 * 0.693, 207.6 * 0.307, 0, 0, 0, 0, 0, 0])

# Nine reactions: three dimers form, enter the nucleus, and leave it as monomers.
R = 1.4 / 0.45
STOICHIOMETRY = np.zeros((8, 9))
STOICHIOMETRY[:2, :3] = [[-2, -1, 0], [0, -1, -2]]
STOICHIOMETRY[:2, 6:] = -STOICHIOMETRY[:2, :3] / R
STOICHIOMETRY[2:5, :6] = np.hstack([np.eye(3), -np.eye(3)])
STOICHIOMETRY[5:, 3:] = np.hstack([R * np.eye(3), -np.eye(3)])
CONSTANT = np.array([5, 5, 5, 4, 3, 4, 2, 1, 2])  # of each reaction


def fluxes(t: Any, y: Any, k: Any) -> Any:
    epo = 1.25e-7 * k[5] * np.exp(-k[0] * t)
    pairs = np.array([epo * y[0] * y[0], epo * y[0] * y[1], epo * y[1] * y[1]])
    return np.concatenate([pairs, k[CONSTANT[3:]] * y[2:]])


def observe(y: Any) -> Any:
    """From states in the last axis to observables there, in units of their noise."""
    s = 0.107
    p = y[..., 3] + 2 * s * y[..., 2]
    q = y[..., 3] + 2 * (1 - s) * y[..., 4]
    a, b = p + s * y[..., 0], q + (1 - s) * y[..., 1]
    return 100 * np.stack([p / a, q / b, a / (a + b)], axis=-1) / NOISE


def scipy_jacobian(point: Array, times: Array) -> Array:
    k = 10 ** point
    by_states = np.zeros((9, 8))
    by_states[3:, 2:] = np.diag(k[CONSTANT[3:]])
    by_logs = np.log(10) * np.eye(6)[CONSTANT]

    def slopes(t: float, y: Array) -> Array:
        epo = 1.25e-7 * k[5] * np.exp(-k[0] * t)
        by_states[:3, :2] = [[2 * epo * y[0], 0], [epo * y[1], epo * y[0]], [0, 2 * epo * y[1]]]
        return STOICHIOMETRY @ by_states

    def rates(z: Array, t: float) -> Array:
        flux = fluxes(t, z[:8], k)
        by_logs[:3, 0] = -np.log(10) * k[0] * t
        moved = z[8:].reshape(6, 8) @ slopes(t, z).T + (by_logs.T * flux) @ STOICHIOMETRY.T
        return np.concatenate([STOICHIOMETRY @ flux, moved.ravel()])

    z = odeint(rates, np.concatenate([START, np.zeros(48)]), times,
               Dfun=lambda z, t: np.kron(np.eye(7), slopes(t, z)),
               rtol=RTOL, atol=ATOL, mxstep=100_000).reshape(-1, 7, 8)
    moved = observe(z[:, :1] + 1e-30j * z[:, 1:]).imag / 1e-30  # a complex step is exact
    return np.asarray(moved.transpose(0, 2, 1).reshape(-1, 6))


def casadi_jacobian(times: Array) -> Callable[[Array], Array]:
    t, y, k = casadi.SX.sym("t"), casadi.SX.sym("y", 8), casadi.SX.sym("k", 6)
    flux = casadi.vertcat(*fluxes(t, np.array(y.elements()), np.array(k.elements())))
    solve = casadi.integrator(
        "solve", "cvodes", {"t": t, "x": y, "p": k, "ode": casadi.sparsify(STOICHIOMETRY) @ flux},
        0, times, {"reltol": RTOL, "abstol": ATOL, "max_num_steps": 100_000,
                   "enable_reverse": False, "disable_internal_warnings": True,
                   "show_eval_warnings": False})
    seen = casadi.Function("seen", [y], [casadi.vertcat(*observe(np.array([y.elements()]))[0])])
    point = casadi.MX.sym("point", 6)
    outputs = casadi.vec(seen.map(len(times))(solve(x0=START, p=10 ** point)["xf"]))
    jacobian = casadi.Function("slopes", [point], [casadi.jacobian(outputs, point)],
                               {"ad_weight": 0})
    return lambda at: np.asarray(jacobian(at))


def peer_rate(jacobian: Callable[[Array], Array]) -> tuple[float, int]:
    """Right points a second, and their number. The others cost the peer nothing."""
    points = np.load(DATA / "boehm_points.npy")
    right = np.load(DATA / "boehm_singular_values.npy")
    seconds = []
    for point, values in zip(points, right):
        start = time.process_time()
        try:
            found = np.linalg.svd(jacobian(point), compute_uv=False)
        except (RuntimeError, np.linalg.LinAlgError):
            continue
        if (abs(found - values) < 1e-4 * values + 1e-7 * values[0] + 1e-9).all():
            seconds.append(time.process_time() - start)
    return len(seconds) / sum(seconds), len(seconds)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if not DATA.is_dir():
        print(f"skipped: Boehm's data are not in {DATA}")
        return
    if hasattr(os, "sched_setaffinity"):  # idle threads would add to the peers' time
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    times = np.loadtxt(DATA / "boehm.csv", delimiter=",", skiprows=1)[:, 0]
    output = subprocess.check_output(
        [sys.argv[1], "--benchmark_filter=^boehm/", "--benchmark_format=json"], text=True)
    ours = {row["name"]: row["points/s"] for row in json.loads(output)["benchmarks"]}
    for name, rate in ours.items():
        solves = ours["boehm/solve/" + name.split("/")[-1]] / rate
        print(f"{name:<34} {1000 / rate:>8.2f} ms, {solves:.2f} solves")
    for name, jacobian in ((f"SciPy {scipy.__version__}", lambda x: scipy_jacobian(x, times)),
                           (f"CasADi {casadi.__version__}", casadi_jacobian(times))):
        rate, right = peer_rate(jacobian)
        print(f"{name:<34} {1000 / rate:>8.2f} ms, {right} of 60 right; ours is "
              f"{ours['boehm/log_volume/points:60'] / rate:.1f} times as fast", flush=True)


if __name__ == "__main__":
    main()
