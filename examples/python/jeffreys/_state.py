"""Small results of an `EnsembleSampler`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np


class State:
    """The walkers at one step. It unpacks as (coords, log_prob, random_state), and then any blobs.

    `random_state` is None, since a step's random numbers follow from the seed and its number.
    """

    def __init__(self, coords: Any, log_prob: Any = None, blobs: Any = None,
                 random_state: Any = None, copy: bool = False) -> None:
        if hasattr(coords, "coords"):
            coords, log_prob, blobs = coords.coords, coords.log_prob, coords.blobs
        self.coords: Any = np.array(coords, ndmin=2) if copy else np.atleast_2d(coords)
        self.log_prob, self.blobs, self.random_state = log_prob, blobs, random_state

    def __iter__(self) -> Iterator[Any]:
        yield from (self.coords, self.log_prob, self.random_state)
        if self.blobs is not None:
            yield self.blobs

    def __len__(self) -> int:
        return len(tuple(iter(self)))

    def __getitem__(self, index: int) -> Any:
        return tuple(self)[index]

    def __repr__(self) -> str:
        return f"State({self.coords}, log_prob={self.log_prob}, blobs={self.blobs})"


@dataclass(frozen=True)
class Verdict:
    """Whether a chain has converged, and if not, why. It is true if it has."""

    converged: bool
    reasons: list[str]
    notes: list[str]
    min_ess: float
    max_rhat: float
    text: str

    def __bool__(self) -> bool:
        return self.converged

    def __str__(self) -> str:
        return self.text
