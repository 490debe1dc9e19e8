"""What a log density returns beside its value. The engine carries a row of doubles for each."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib import recfunctions
from numpy.typing import DTypeLike, NDArray

from ._arrays import Array


def parts_of(result: Any) -> tuple[Any, tuple[Any, ...]]:
    """The value, and the blobs."""
    several = isinstance(result, tuple | list) or np.ndim(result) > 0
    return (result[0], tuple(result[1:])) if several else (result, ())


def is_real(dtype: np.dtype[Any]) -> bool:
    return (all(is_real(dtype[name]) for name in dtype.names) if dtype.names
            else dtype.base.kind in "fiub")


class Blobs:
    """Real numbers go as they are. Anything else is kept here, and its number goes."""

    def __init__(self, example: tuple[Any, ...], dtype: DTypeLike | None) -> None:
        try:
            first = np.array([example], dtype)
        except ValueError:  # arrays of different shapes
            if dtype is not None:
                raise
            first = np.empty((1, len(example)), object)
        self.declared = dtype is not None
        self.dtype = first.dtype if self.declared or first.dtype.kind not in "US" else np.dtype("O")
        self.shape = tuple(length for length in first.shape[1:] if length != 1)
        self.kept: dict[float, Any] | None = None if is_real(self.dtype) else {}
        self.count = 0
        self.size = 1 if self.kept is not None else self._numbers(example).size

    def encode(self, results: Sequence[Any]) -> tuple[Array, Array]:
        """The values, and the rows. A rejected point need have no blobs."""
        values, rows = np.empty(len(results)), np.full((len(results), self.size), np.nan)
        for i, (value, blobs) in enumerate(map(parts_of, results)):
            values[i] = np.squeeze(value)
            if values[i] == -math.inf:
                continue
            if self.kept is None:
                numbers = self._numbers(blobs)
                if numbers.size != self.size:
                    raise ValueError(f"the blobs had {self.size} numbers, and now {numbers.size}")
                rows[i] = numbers
            else:
                self.count += 1
                rows[i], self.kept[self.count] = self.count, blobs
        return values, rows

    def decode(self, rows: Array) -> NDArray[Any]:
        shape = rows.shape[:-1] + self.shape
        if self.kept is not None:
            found = np.zeros(rows[..., 0].size, self.dtype) if self.dtype.names else np.full(
                (rows[..., 0].size, *self.shape), None, self.dtype)
            for i, place in enumerate(rows.ravel()):
                if not math.isnan(place):
                    self._put(found, i, self.kept[place])
            return found.reshape(shape)
        with np.errstate(invalid="ignore"):  # a walker that is still outside has NaN
            if self.dtype.names:
                records: NDArray[Any] = recfunctions.unstructured_to_structured(rows, self.dtype)
                return records
            cast = rows.astype(self.dtype, copy=False)
        return (cast if self.declared or np.array_equal(cast, rows) else rows).reshape(shape)

    def keep_only(self, *rows: Array) -> None:
        """Drops the objects of proposals that are in none of these."""
        if self.kept is not None:
            wanted = set(np.concatenate([part.ravel() for part in rows]).tolist())
            self.kept = {place: self.kept[place] for place in wanted & self.kept.keys()}

    def _numbers(self, blobs: tuple[Any, ...]) -> Array:
        if self.dtype.names:
            numbers: Array = recfunctions.structured_to_unstructured(
                np.array([blobs], self.dtype), np.float64)
            return numbers.ravel()
        return np.array(blobs, np.float64).ravel()

    def _put(self, found: NDArray[Any], i: int, blobs: tuple[Any, ...]) -> None:
        if self.dtype.names:
            found[i] = blobs
        elif len(blobs) == 1:
            found[i] = blobs[0]
        else:
            for k, blob in enumerate(blobs):
                found[i, k] = blob


def blobs_of(results: Any, dtype: DTypeLike | None) -> Blobs | None:
    """Their form is that at the first point inside the support, if there is one."""
    found = [parts_of(one) for one in (results if np.iterable(results) else [results])]
    inside = [blobs for value, blobs in found if not np.array_equal(value, -math.inf)]
    example = next(iter(inside or [blobs for _, blobs in found]), ())
    return Blobs(example, dtype) if example else None
