"""Any log density, in one call."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, as_floats
from ._engine import core
from ._job import Job, PathLike
from ._log_prob import Batches, LogProb
from ._regions import Region, words_for
from ._run import Run, run_in_folder


def with_gradients(density: Batches, slopes: Batches | None) -> Callable[[Array], tuple[Any, Any]]:
    """Without `slopes`, the density returns both. A rejected point needs no gradient."""
    def evaluate(points: Array) -> tuple[Any, Any]:
        if slopes is None and density.vectorize:
            values, gradients = density.results(points)
            return values, gradients
        gradients = np.zeros_like(points)
        if slopes is None:
            pairs = density.results(points)
            values = np.array([float(value) for value, _ in pairs])
            inside = values > -np.inf
            found = [slope for (_, slope), kept in zip(pairs, inside) if kept]
        else:
            values = density.values(points.copy()).ravel()
            inside = values > -np.inf
            found = slopes.results(points[inside]) if inside.any() else []
        given = as_floats(found, "the gradient")
        if given.size != gradients[inside].size:
            raise ValueError(f"a gradient must have {points.shape[1]} numbers, one a parameter")
        gradients[inside] = given.reshape(-1, points.shape[1])
        return values, gradients

    return evaluate


def sample(
    log_prob: Callable[..., Any], start: ArrayLike, *,
    gradient: Callable[..., Any] | bool | None = None, log_prior: Callable[..., Any] | None = None,
    region: Region = None, args: Iterable[Any] | None = None,
    kwargs: Mapping[str, Any] | None = None, vectorize: bool = False, pool: Any = None,
    temperatures: int | None = None, hottest: float | None = None, adapt_ladder: bool = False,
    evidence: bool = False, move: str | None = None, walkers: int | None = None,
    warmup: int | None = None, steps: int | None = None, thin: int | None = None,
    seed: int | None = None, target_ess: float | None = None,
    target_acceptance: float | None = None, max_rhat: float | None = None,
    min_ess: float | None = None, parameter_names: Sequence[str] | None = None,
    reject_failures: bool = False, folder: PathLike | None = None, wall_time: float | None = None,
    checkpoint_every: float | None = None, resume: bool = False, overwrite: bool = False,
    progress: bool | None = None,
) -> Run:
    """Samples a log density, with a warm-up and a verdict. None leaves an option to the library.

    Args:
        log_prob: Takes a point, and then `args` and `kwargs`. -inf rejects the point.
        start: One point, about which the walkers are scattered, or a row for each walker.
        gradient: A function like `log_prob`, or True if that returns a value and a gradient. The
            move is then Hamiltonian, and otherwise differential evolution.
        log_prior: Takes a point alone, and is not tempered. `log_prob` is then the likelihood.
        region: A prior that is flat within bounds, or Gaussian, in place of `log_prior`.
        vectorize: The functions take points, one a row, and return a result for each.
        pool: Its `map` shares out the points.
        temperatures: The rungs of a ladder, for a density with separate modes.
        evidence: Ends the ladder at the region itself, and gives `summary["log_evidence"]`.

    Raises:
        KeyboardInterrupt: Its attribute `run` has the chain so far.
    """
    points = np.atleast_2d(as_floats(start, "start"))
    if points.ndim > 2:
        raise ValueError(f"start has the shape {points.shape}; give one point, or a row for each"
                         " walker")
    arguments = None if args is None else list(args)
    density = Batches(LogProb(log_prob, arguments, kwargs), vectorize, pool)
    slopes = None if gradient is None or isinstance(gradient, bool) else Batches(
        LogProb(gradient, arguments, kwargs), vectorize, pool)
    both = with_gradients(density, slopes) if gradient else None

    def values(rows: Array) -> Any:
        return both(rows)[0] if both and gradient is True else density.values(rows)

    options = dict(
        start=points, region=words_for(region), temperatures=temperatures, hottest=hottest,
        adapt_ladder=adapt_ladder, volume=evidence, move=move, walkers=walkers, warmup=warmup,
        steps=steps, thin=thin, seed=seed, target_ess=target_ess,
        target_acceptance=target_acceptance, max_rhat=max_rhat, min_ess=min_ess,
        parameter_names=parameter_names, reject_failures=reject_failures, wall_time=wall_time,
        checkpoint_every=checkpoint_every, resume=resume, overwrite=overwrite)
    prior = None if log_prior is None else Batches(LogProb(log_prior), vectorize).values
    return run_in_folder(Job(progress), folder, options, core.sample_density, values, both, prior)
