"""Regression by Bayesian networks."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, as_floats
from ._engine import core
from ._job import Job, PathLike, Scratch
from ._messages import ConvergenceWarning, warn


@dataclass
class Regression:
    """Predictions, with a row for each new input.

    Attributes:
        mean: Of the function.
        sd: Of the function.
        predictive_sd: Of a new target, with its noise.
        summary: What summary.json holds, such as `converged` and `noise_scales`.
    """

    mean: Array
    sd: Array
    predictive_sd: Array
    summary: dict[str, Any]


def as_columns(values: ArrayLike, name: str) -> Array:
    array = as_floats(values, name)
    if array.ndim not in (1, 2) or array.size == 0 or not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite numbers, with a row for each example; it has the"
                         f" shape {array.shape}")
    return array.reshape(len(array), -1)


def write_table(path: Path, **parts: Array) -> Path:
    if len({len(part) for part in parts.values()}) > 1:
        raise ValueError(f"{' and '.join(parts)} must have equally many rows")
    names = [f"{name[0]}{i}" for name, part in parts.items() for i in range(part.shape[1])]
    np.savetxt(path, np.hstack(list(parts.values())), "%.17g", ",", header=",".join(names),
               comments="")
    return path


def regress(x: ArrayLike, y: ArrayLike, x_new: ArrayLike, *, y_new: ArrayLike | None = None,
            hidden: int | float | str | None = None, activation: str | None = None,
            depth: int | None = None, ard: bool = False, noise: str | None = None,
            degrees_of_freedom: float | None = None, optimise_above: int | None = None,
            walkers: int | None = None, warmup: int | None = None, steps: int | None = None,
            max_steps: int | None = None, max_rhat: float | None = None,
            min_ess: float | None = None, seed: int | None = None, folder: PathLike | None = None,
            resume: bool = False, overwrite: bool = False, threads: int | None = None,
            progress: bool | None = None) -> Regression:
    """Fits a Bayesian network to examples, and predicts at `x_new`, as `jeffreys regress` does.

    Args:
        x: Inputs, with a row for each example.
        y: Targets. If it has one axis, so have the predictions.
        y_new: The true targets at `x_new`, for the scores in the summary.
        hidden: The number of units, or "inf" for the Gaussian process that is their limit.
        ard: Learns the relevance of each input.
        noise: "t" tolerates outliers.
        folder: Keeps the fit, so that it can be resumed, and gets its report.
    """
    train = dict(x=as_columns(x, "x"), y=as_columns(y, "y"))
    test = {name: as_columns(values, name)
            for name, values in dict(x_new=x_new, y_new=y_new).items() if values is not None}
    for name, values in test.items():
        if values.shape[1] != train[name[0]].shape[1]:
            raise ValueError(f"{name} must have as many columns as {name[0]}")
    scratch = Scratch()
    out = Path(folder).absolute() if folder is not None else scratch.path / "regression"
    options = dict(
        train=write_table(scratch.path / "x and y", **train),
        test=write_table(scratch.path / "x_new", **test), targets=train["y"].shape[1], folder=out,
        hidden=None if hidden is None else str(hidden), activation=activation, depth=depth, ard=ard,
        noise=noise, degrees_of_freedom=degrees_of_freedom, optimise_above=optimise_above,
        walkers=walkers, warmup=warmup, steps=steps, max_steps=max_steps, max_rhat=max_rhat,
        min_ess=min_ess, seed=seed, resume=resume, overwrite=overwrite, threads=threads)
    job = Job(progress)

    def draw(into: Path) -> None:
        job.draw("regression_report.py", out, into.absolute())

    if not job.call(core.regress, job.session, None if folder is None else draw, options):
        raise RuntimeError("the regression was stopped by a signal")
    mean, sd, predictive_sd = (np.load(out / f"{name}.npy").reshape(-1, *np.shape(y)[1:])
                               for name in ("mean", "sd", "predictive_sd"))
    summary = json.loads((out / "summary.json").read_bytes())
    if not summary["converged"]:
        warn("the fit has not converged: " + "; ".join(summary["reasons"]), ConvergenceWarning)
    return Regression(mean, sd, predictive_sd, summary)
