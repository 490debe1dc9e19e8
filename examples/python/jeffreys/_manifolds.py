"""The jobs on a decoder."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Array, as_floats, as_rows
from ._decoder import decoder_of
from ._engine import core
from ._job import Job, PathLike, Scratch
from ._messages import ConvergenceWarning, warn
from ._regions import Region, point_inside, words_for
from ._run import Run, run_in_folder


def first_point(points: Array) -> Array | None:
    return points.reshape(-1, points.shape[-1])[0] if points.ndim and points.size else None


def sample_manifold(
    model: Any, *, region: Region = None, folder: PathLike | None = None, seed: int | None = None,
    start: ArrayLike | None = None, data: ArrayLike | None = None, move: str | None = None,
    walkers: int | None = None, temperatures: int | None = None, hottest: float | None = None,
    adapt_ladder: bool = False, volume: bool = False, warmup: int | None = None,
    steps: int | None = None, thin: int | None = None, target_ess: float | None = None,
    target_acceptance: float | None = None, rank: int | None = None, exponent: float | None = None,
    noise: str | None = None, max_rhat: float | None = None, min_ess: float | None = None,
    parameter_names: Sequence[str] | None = None, reject_failures: bool = False,
    wall_time: float | None = None, checkpoint_every: float | None = None, resume: bool = False,
    overwrite: bool = False, threads: int | None = None, progress: bool | None = None,
    **model_options: Any,
) -> Run:
    """Samples a model uniformly over the set of its outputs, and measures that set.

    The options are the flags of `jeffreys sample`, and None leaves one to the library.

    Args:
        model: Whatever `Decoder` takes. It gets any other keywords, such as `dimension` and
            fixed inputs.
        region: Where the codes may lie, which changes the answer. By default it is the ball that
            holds 99% of a standard normal, unless the model's file has a box or codes.
        folder: Keeps the run, so that it can be resumed or loaded.
        start: Codes at which walkers start, one a row.
        data: Examples of outputs to place on the manifold; their codes are fitted.
        volume: Also measures the manifold's total volume.
        reject_failures: Leaves out points at which a function raises or gives NaN.

    Raises:
        KeyboardInterrupt: Its attribute `run` has the chain so far.
    """
    starts = None if start is None else as_floats(start, "start")
    options = dict(
        region=words_for(region), seed=seed, move=move, walkers=walkers, temperatures=temperatures,
        hottest=hottest, adapt_ladder=adapt_ladder, volume=volume, warmup=warmup, steps=steps,
        thin=thin, target_ess=target_ess, target_acceptance=target_acceptance, rank=rank,
        exponent=exponent, noise=noise, max_rhat=max_rhat, min_ess=min_ess,
        parameter_names=parameter_names, reject_failures=reject_failures, wall_time=wall_time,
        checkpoint_every=checkpoint_every, resume=resume, overwrite=overwrite, threads=threads,
        start=None, data=None if data is None else np.atleast_2d(as_floats(data, "data")))
    decoder = decoder_of(model, model_options,
                         point_inside(region) if starts is None else first_point(starts))
    if starts is not None:
        options["start"] = as_rows(starts, "start", decoder.dimension)[0]
    job = Job(progress)
    return run_in_folder(job, folder, options, core.sample_manifold, decoder._for(job),
                         decoder=None if decoder.native else decoder)


@overload
def log_volume(model: Any, points: ArrayLike, *, gradient: Literal[False] = False,
               **options: Any) -> Array: ...


@overload
def log_volume(model: Any, points: ArrayLike, *, gradient: Literal[True],
               **options: Any) -> tuple[Array, Array]: ...


def log_volume(model: Any, points: ArrayLike, *, gradient: bool = False, region: Region = None,
               rank: int | None = None, exponent: float | None = None, noise: str | None = None,
               threads: int | None = None, progress: bool | None = False,
               **model_options: Any) -> Array | tuple[Array, Array]:
    """The log of the Jeffreys density, which is the sum of the logs of J's singular values.

    Args:
        model: Whatever `Decoder` takes. It gets any other keywords.
        points: Codes along the last axis. The result has the shape of the other axes.
        gradient: Also returns the gradients, for a model on the kernel.
    """
    given = as_floats(points, "points")
    options = dict(gradient=gradient, region=words_for(region), rank=rank, exponent=exponent,
                   noise=noise, threads=threads)
    decoder = decoder_of(model, model_options, first_point(given))
    rows, shape = as_rows(given, "points", decoder.dimension)
    job = Job(progress)
    values, slopes = job.call(core.log_volume, job.session, decoder._for(job), rows, options)
    values = values.reshape(shape)
    return (values, slopes.reshape(given.shape)) if gradient else values


@dataclass
class Geodesics:
    """Shortest paths on a manifold.

    Attributes:
        lengths: One for each pair, or points by points.
        errors: A length less a lower bound for paths nearby.
        settled: Whether a length is right to the tolerance, among paths nearby.
        paths: Pairs by knots by coordinates; None for all pairs.
        summary: The region, the settings, and how many lengths have each verdict.
    """

    lengths: Array
    errors: Array
    settled: NDArray[np.bool_]
    paths: Array | None
    summary: dict[str, Any]


def geodesics(model: Any, starts: ArrayLike, ends: ArrayLike | None = None, *,
              region: Region = None, tolerance: float | None = None, tries: int | None = None,
              max_knots: int | None = None, samples: ArrayLike | None = None,
              noise: str | None = None, seed: int | None = None, folder: PathLike | None = None,
              overwrite: bool = False, threads: int | None = None, progress: bool | None = None,
              **model_options: Any) -> Geodesics:
    """Distances between codes along the manifold, as `jeffreys geodesic` finds them.

    Args:
        model: Whatever `Decoder` takes. It gets any other keywords.
        starts: Codes, one a row.
        ends: As many codes, or one. Without them, every pair of `starts` is joined.
        tries: From how many first guesses each path is shortened.
        samples: Codes through which a first guess may go, such as a run's.
    """
    given = {name: as_floats(points, name) for name, points
             in dict(starts=starts, ends=ends, samples=samples).items() if points is not None}
    decoder = decoder_of(model, model_options, first_point(as_floats(starts, "starts")))
    scratch = Scratch()
    out = Path(folder) if folder is not None else scratch.path / "paths"
    options: dict[str, Any] = dict(
        region=words_for(region), tolerance=tolerance, tries=tries, max_knots=max_knots,
        noise=noise, seed=seed, folder=out, overwrite=overwrite, threads=threads)
    for name, points in given.items():
        options[name] = scratch.path / name
        with options[name].open("wb") as file:
            np.save(file, as_rows(points, name, decoder.dimension)[0])
    job = Job(progress)
    job.call(core.geodesics, job.session, decoder._for(job), options)
    found = Geodesics(np.load(out / "lengths.npy"), np.load(out / "errors.npy"),
                      np.load(out / "settled.npy").astype(bool),
                      None if ends is None else np.load(out / "paths.npy"),
                      json.loads((out / "geodesics.json").read_bytes()))
    if not found.settled.all():
        warn(f"not every length has settled: {found.summary['verdicts']}", ConvergenceWarning)
    return found
