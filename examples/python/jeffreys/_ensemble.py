"""emcee's interface to the library's ensemble moves."""

import contextlib
import functools
import itertools
import operator
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import backends
from ._arrays import Array, as_floats
from ._blobs import Blobs, blobs_of
from ._engine import core
from ._job import Job, PathLike, exiting_on_sigterm
from ._log_prob import Batches, LogProb, Names
from ._messages import in_python_words
from ._state import State, Verdict
from ._stored_steps import StoredSteps
from .moves import StretchMove, _describe

Result = TypeVar("Result")


def seed_from(numpy_state: Any) -> int:
    generator = np.random.RandomState()
    generator.set_state(numpy_state)
    return int(generator.randint(1 << 62, dtype=np.int64))


def with_blobs(density: Batches, blobs: Blobs, points: Array) -> tuple[Array, Array]:
    return blobs.encode(density.results(points))


class EnsembleSampler(StoredSteps):
    """Takes emcee 3's arguments, so that a script need only `import jeffreys as emcee`.

    Args:
        nwalkers: At least twice `ndim`.
        log_prob_fn: Takes a point, and then `args` and `kwargs`. It returns the log density, and
            after it any blobs.
        pool: Its `map` shares out the points.
        moves: A move of `jeffreys.moves`, a list of them, or a list of (move, weight).
        vectorize: The function takes points, one a row, and returns a result for each.
        parameter_names: The function takes a dict with these keys.

    Beyond emcee:
        temperatures: The rungs of a ladder. The chain is that of the coldest.
        hottest: The top temperature.
        log_prior_fn: Takes a point alone, and is not tempered; `log_prob_fn` is the likelihood.
        seed: By default it follows from NumPy's global state, as `numpy.random.seed` sets it.
        folder: Gets the chain as it grows, and a summary at the end of each call.
        resume: Goes on from the folder's run, if it has one.
        overwrite: Replaces that run.
    """

    def __init__(
        self, nwalkers: int, ndim: int, log_prob_fn: Callable[..., Any], pool: Any = None,
        moves: Any = None, args: Iterable[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None, backend: Any = None, vectorize: bool = False,
        blobs_dtype: DTypeLike | None = None, parameter_names: Names | None = None,
        a: float | None = None, postargs: Any = None, threads: int | None = None,
        live_dangerously: bool | None = None, runtime_sortingfn: Any = None, *,
        temperatures: int | None = None, hottest: float | None = None,
        log_prior_fn: Callable[..., Any] | None = None, seed: int | None = None,
        folder: PathLike | None = None, resume: bool = False, overwrite: bool = False,
    ) -> None:
        if backend is not None:
            raise NotImplementedError(backends.INSTEAD)
        if postargs is not None or runtime_sortingfn is not None or threads not in (None, 1):
            raise NotImplementedError("threads, postargs and runtime_sortingfn are not offered;"
                                      " give args, and a pool")
        self.nwalkers, self.ndim = operator.index(nwalkers), operator.index(ndim)
        function = LogProb(log_prob_fn, args, kwargs, parameter_names)
        self._density = Batches(function, vectorize, pool)
        places = function.places
        if places is not None and (vectorize or sorted(np.hstack(list(places.values())))
                                   != list(range(ndim))):
            raise ValueError("parameter_names must name each parameter once, without vectorize")
        self.vectorize, self.blobs_dtype = vectorize, blobs_dtype
        self._prior = None if log_prior_fn is None else Batches(
            LogProb(log_prior_fn, names=parameter_names), vectorize)
        self._moves = _describe(StretchMove(a) if moves is None else moves)
        self._options: dict[str, Any] = dict(
            walkers=self.nwalkers, dimension=self.ndim, temperatures=temperatures, hottest=hottest,
            seed=seed, spare_seed=seed_from(np.random.get_state()), resume=resume,
            overwrite=overwrite, folder=None if folder is None else Path(folder).absolute(),
            live_dangerously=live_dangerously or all(m["live_dangerously"] for m in self._moves),
            parameter_names=list(places) if places and len(places) == ndim else None)
        self.iteration, self._parts, self._blobs = 0, [], None
        self._last: State | None = None
        self._starts = 0  # each gives the replicas new numbers
        self._rates = np.ones(1), np.zeros((1, max(self.nwalkers, 0))), np.zeros(0)
        self._prepare()
        if resume and folder is not None and (Path(folder) / "chain.npy").exists():
            self._resume(Path(folder))

    def run_mcmc(self, initial_state: Any, nsteps: int, *, thin_by: int = 1, store: bool = True,
                 progress: bool | str = False, **options: Any) -> Any:
        """Stores `nsteps` more steps, and returns the last as a `State`.

        After Ctrl-C or an exception, the chain has every whole step, and the run can go on.

        Args:
            initial_state: A `State`, a row for each walker, or None to go on.
            thin_by: Each stored step is the last of this many.
            store: False keeps none of them.
            **options: The other keywords of `sample`.
        """
        count, thin_by = self._plan(operator.index(nsteps), thin_by, **options)
        with self._running(initial_state, progress) as engine:
            if count > 0:
                self._advance(engine, count, thin_by, store)
        return self._last if count > 0 else None

    def sample(self, initial_state: Any, log_prob0: Any = None, rstate0: Any = None,
               blobs0: Any = None, iterations: int | None = 1, tune: bool = False,
               skip_initial_state_check: bool = False, thin_by: int = 1, thin: int | None = None,
               store: bool = True, progress: bool | str = False,
               progress_kwargs: Any = None) -> Iterator[Any]:
        """As `run_mcmc`, but it yields a `State` at each stored step. None iterations never end.

        `log_prob0`, `blobs0` and `skip_initial_state_check` have no effect.
        """
        count, thin_by = self._plan(iterations or 0, thin_by, rstate0=rstate0, thin=thin)
        with self._running(initial_state, progress) as engine:
            for step in itertools.count() if iterations is None else range(count):
                self._advance(engine, 1, thin_by, store)
                self._job.display.progress("sampling", step + 1, count or step + 1)
                shown: Any = self._last
                coords = shown.coords.copy()
                yield shown
                if not np.array_equal(shown.coords, coords):  # as a Gibbs step leaves them
                    self._start(shown.coords)

    def reset(self) -> None:
        """Forgets the chain, as after a burn-in. The walkers stay where they are."""
        if self._engine is not None:
            self._call(self._engine.forget)
        self.iteration, self._parts = 0, []
        self._drop_blobs()
        self._rates = self._rates[0], 0 * self._rates[1], 0 * self._rates[2]

    def compute_log_prob(self, coords: ArrayLike) -> tuple[Array, Any]:
        """The log densities at points, one a row, and their blobs or None. A prior counts."""
        points = np.atleast_2d(as_floats(coords, "coords"))
        prior = self._prior.values(points.copy()).ravel() if self._prior else np.zeros(1)
        results = self._density.results(points.copy())
        blobs = blobs_of(results, self.blobs_dtype)
        if blobs is None:
            return prior + self._density.values_in(results).astype(float).ravel(), None
        values, rows = blobs.encode(results)
        return prior + values, blobs.decode(rows)

    def get_verdict(self, discard: int = 0, *, max_rhat: float | None = None,
                    min_ess: float | None = None) -> Verdict:
        """Whether the chain has converged, once its first `discard` steps are left out."""
        parts = [self.get_value(name, discard=discard)
                 for name in ("chain", "log_prob", "log_likelihood")]
        engine = self._engine or self._start(None)
        options = dict(self._options, max_rhat=max_rhat, min_ess=min_ess)
        replicas = self.get_value("replicas", discard=discard)
        if not np.isnan(replicas).any():
            numbers = np.unique(replicas, return_inverse=True)[1]
            options["replicas"] = numbers.reshape(replicas.shape)
        elif discard or self._starts:  # else the engine's own sums are of this chain
            raise ValueError("the folder does not say which replica was where; discard none of"
                             f" its steps, or the first {discard + np.isnan(replicas[:, 0]).sum()}")
        found = self._call(engine.judge, *parts, options)
        found["text"] = in_python_words(found["text"]).strip()
        return Verdict(**found)

    @property
    def acceptance_fraction(self) -> Array:
        """Of each walker of the coldest rung, since the last reset."""
        fractions: Array = self._rates[1][0]
        return fractions

    @property
    def betas(self) -> Array:
        """The inverse temperatures, once the walkers have a start."""
        return self._rates[0]

    @property
    def swap_fraction(self) -> Array:
        """The share of swaps that each pair of rungs has accepted."""
        return self._rates[2]

    @property
    def log_prob_fn(self) -> LogProb:
        return self._density.function

    @log_prob_fn.setter
    def log_prob_fn(self, function: Any) -> None:
        raise NotImplementedError("a new log_prob_fn is not offered; make another sampler")

    @property
    def backend(self) -> Any:
        raise AttributeError(backends.INSTEAD)

    @property
    def pool(self) -> Any:
        return self._density.pool

    @pool.setter
    def pool(self, pool: Any) -> None:
        self._density.pool = pool

    @property
    def random_state(self) -> Any:
        """None. Before the first step it may be set to a state of NumPy's, which gives the seed."""
        return None

    @random_state.setter
    def random_state(self, state: Any) -> None:
        if state is not None and self._engine is not None:
            raise NotImplementedError("a new random state in mid-run is not offered; give seed=")
        if state is not None:
            self._options["seed"] = seed_from(state)

    def __getstate__(self) -> dict[str, Any]:
        """The copy has no pool and no folder, and goes on with another seed."""
        state = {**self.__dict__, "_density": Batches(self.log_prob_fn, self.vectorize),
                 "_parts": [part[:self.iteration] for part in self._parts]}
        seed = hash((self._options["seed"] or self._options["spare_seed"], self.iteration))
        state["_options"] = dict(self._options, folder=None, resume=False, seed=abs(seed))
        return {key: state[key] for key in state.keys() - {"_engine", "_job", "_busy"}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._prepare()

    def _prepare(self) -> None:
        self._engine: core.Ensemble | None = None
        self._job, self._busy = Job(), threading.Lock()
        self._job.erases = False

    def _call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if not self._busy.acquire(blocking=False):
            raise RuntimeError("the sampler is in the middle of a step")
        try:
            return self._job.call(function, *arguments)
        finally:
            self._busy.release()

    def _plan(self, count: int, thin_by: int, thin: int | None = None, rstate0: Any = None,
              **unused: Any) -> tuple[int, int]:
        for name in unused.keys() - {"log_prob0", "blobs0", "tune", "skip_initial_state_check",
                                     "progress_kwargs"}:
            raise TypeError(f"there is no option {name!r}")
        self.random_state = rstate0
        every = operator.index(thin_by if thin is None else thin)
        if count < 0 or every < 1:
            raise ValueError(f"{count} steps, thinned by {every}; give positive numbers")
        return (count if thin is None else count // every), every

    def _make_engine(self, points: Array) -> core.Ensemble:
        blobs = self._blobs
        if not self.iteration:
            allowed = points[self._prior.values(points.copy()).ravel() > -np.inf if self._prior
                             else slice(None)].copy()
            blobs = blobs_of(self._density.results(allowed) if len(allowed) else [],
                             self.blobs_dtype)
        if blobs and blobs.kept is not None and self._options["folder"]:
            raise NotImplementedError("in a folder, blobs other than real numbers are not offered")
        self._blobs = blobs
        function = functools.partial(with_blobs, self._density, blobs) if blobs else None
        return self._call(core.Ensemble, self._job.session, function or self._density.values,
                          self._prior and self._prior.values, blobs.size if blobs else 0,
                          self._moves, {**self._options, "kept": self.iteration})

    def _resume(self, folder: Path) -> None:
        self._parts = list(self._call(core.read_chain, folder))
        if self._parts[0].shape[1:] != (self.nwalkers, self.ndim):
            raise ValueError(f"cannot resume {folder}: it has {self._parts[0].shape[1]} walkers in"
                             f" {self._parts[0].shape[2]} dimensions")
        steps, rungs, _ = self._parts[2].shape
        self._parts.append(np.full((steps, self.nwalkers if rungs > 1 else 0), np.nan))
        if steps:
            self._engine = self._make_engine(self._parts[0][-1])
            self._note(self._engine)

    def _start(self, initial_state: Any) -> core.Ensemble:
        given = self._last if initial_state is None else initial_state
        if given is None:
            raise ValueError("the walkers have no start; give a row for each")
        points = as_floats(getattr(given, "coords", given), "the start")
        if points.shape != (self.nwalkers, self.ndim):
            raise ValueError(f"the start has the shape {points.shape}; give a row for each walker,"
                             f" ({self.nwalkers}, {self.ndim})")
        if not np.isfinite(points).all():
            raise ValueError("the start holds a NaN or an infinity")
        self.random_state = getattr(given, "random_state", None)
        engine = self._engine or self._make_engine(points)
        if getattr(given, "log_prob", None) is None or not np.array_equal(
                points, self._call(engine.walkers)[0]):
            self._call(engine.place, points)
            self._starts += 1
        self._engine = engine
        self._note(engine, counts=False)
        return engine

    @contextlib.contextmanager
    def _running(self, initial_state: Any, progress: bool | str) -> Iterator[core.Ensemble]:
        engine = self._start(initial_state)
        self._job.display.shown = bool(progress)
        judged = True
        with exiting_on_sigterm() if self._options["folder"] else contextlib.nullcontext():
            try:
                yield engine
            except (KeyboardInterrupt, SystemExit):
                judged = False
                raise
            finally:
                self._job.display.erase()
                self._call(engine.save, judged)
                self._drop_blobs()

    def _advance(self, engine: core.Ensemble, count: int, thin: int, store: bool) -> None:
        try:
            if store:
                self._make_room(count, len(self.betas))
                self._call(engine.advance, count, thin, self._parts, self._starts * 2.0**20)
            else:
                self._call(engine.skip, count * thin)
                if not self.iteration:  # so they count in no rate
                    self._call(engine.forget)
        finally:
            if not self._busy.locked():
                self._note(engine)

    def _drop_blobs(self) -> None:
        if self._blobs and self._engine:
            stored = [part[:self.iteration] for part in self._parts[3:4]]
            self._blobs.keep_only(self._call(self._engine.walkers)[2], *stored)

    def _note(self, engine: core.Ensemble, counts: bool = True) -> None:
        self.iteration = engine.kept()
        points, log_prob, rows = engine.walkers()
        blobs = self._blobs.decode(rows[:self.nwalkers]) if self._blobs else None
        self._last = State(points, log_prob, blobs)
        rates = engine.rates()
        self._rates = rates if counts and self.iteration else (rates[0], *self._rates[1:])
