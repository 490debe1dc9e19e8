"""Users' log densities as functions of a batch of points, one a row."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ._arrays import Array

Names = Sequence[str] | Mapping[str, int | Sequence[int]]
PLAIN = {float, np.float64}


class LogProb:
    """A function with its further arguments. It pickles, for a pool's workers."""

    def __init__(self, f: Callable[..., Any], args: Iterable[Any] | None = None,
                 kwargs: Mapping[str, Any] | None = None, names: Names | None = None) -> None:
        if not callable(f):
            raise TypeError(f"a log density must be a function, and not a {type(f).__name__}")
        self.f = f
        self.args = [] if args is None else list(args)
        self.kwargs = dict(kwargs or {})
        self.places: dict[str, Any] | None = None
        if names is not None:
            self.places = dict(names) if isinstance(names, Mapping) else {
                name: place for place, name in enumerate(names)}

    def __call__(self, point: Array) -> Any:
        given = point if self.places is None else {
            name: point[place] for name, place in self.places.items()}
        return self.f(given, *self.args, **self.kwargs)


class Batches:
    """Calls it once for a batch, or once for each point, here or in a pool."""

    def __init__(self, function: LogProb, vectorize: bool, pool: Any = None) -> None:
        self.function, self.vectorize, self.pool = function, vectorize, pool

    def results(self, points: Array) -> Any:
        one = self.function
        if self.vectorize:
            return one(points)
        if self.pool is not None:
            return list(self.pool.map(one, list(points)))
        if one.places is not None:
            return [one(point) for point in points]
        f, args, kwargs = one.f, one.args, one.kwargs  # spares each point a call
        return [f(point, *args, **kwargs) for point in points]

    def values(self, points: Array) -> Array:
        return self.values_in(self.results(points))

    def values_in(self, found: Any) -> Array:
        if not (self.vectorize or set(map(type, found)) <= PLAIN):
            found = [np.squeeze(one)[()] for one in found]
        values = np.asarray(found)
        if values.dtype.kind not in "fiub":
            odd = (one for one in values.ravel().tolist() if not isinstance(one, int | float))
            raise TypeError(f"a log density must be a real number, and not {next(odd, found)!r}")
        return values
