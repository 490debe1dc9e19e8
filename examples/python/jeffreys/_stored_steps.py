"""The steps that an `EnsembleSampler` has kept, and emcee's ways to read them."""

import operator
from typing import Any

import numpy as np

from . import autocorr
from ._arrays import Array
from ._blobs import Blobs
from ._state import State

PARTS = ["chain", "log_prob", "log_likelihood", "blobs", "replicas"]


class StoredSteps:
    nwalkers: int
    ndim: int
    iteration: int
    """The number of steps that are stored."""

    _parts: list[Array]  # as in PARTS, each with room for more steps
    _blobs: Blobs | None

    def get_chain(self, flat: bool = False, thin: int = 1, discard: int = 0) -> Any:
        """Steps by walkers by parameters, or with `flat` one point a row.

        Args:
            thin: Takes one step in this many.
            discard: Leaves out this many first steps.
        """
        return self.get_value("chain", flat, thin, discard)

    def get_log_prob(self, flat: bool = False, thin: int = 1, discard: int = 0) -> Any:
        """Steps by walkers. The options are those of `get_chain`."""
        return self.get_value("log_prob", flat, thin, discard)

    def get_blobs(self, flat: bool = False, thin: int = 1, discard: int = 0) -> Any:
        """What the function returned beside its value, at each point of the chain; or None."""
        return self.get_value("blobs", flat, thin, discard)

    def get_value(self, name: str, flat: bool = False, thin: int = 1, discard: int = 0) -> Any:
        """Any of those by its name, or "log_likelihood": steps by rungs by walkers."""
        if self.iteration == 0:
            raise AttributeError("no step is stored yet; call run_mcmc")
        if name not in PARTS or operator.index(thin) < 1 or (flat and name == "log_likelihood"):
            raise ValueError(f"{name!r} cannot be had with flat={flat} and thin={thin}")
        values: Any = self._parts[PARTS.index(name)][:self.iteration][discard + thin - 1::thin]
        if name == "blobs":
            if self._blobs is None:
                return None
            values = self._blobs.decode(values)
        return values.reshape(-1, *values.shape[2:]) if flat else values

    def get_last_sample(self) -> State:
        """The last step that is stored."""
        last = self.iteration - 1
        blobs = self.get_blobs(discard=last)
        return State(self.get_chain()[last].copy(), self.get_log_prob()[last].copy(),
                     None if blobs is None else blobs[0])

    def get_autocorr_time(self, discard: int = 0, thin: int = 1, **options: Any) -> Array:
        """In stored steps. The options are those of `autocorr.integrated_time`."""
        return thin * autocorr.integrated_time(self.get_chain(False, thin, discard), **options)

    @property
    def chain(self) -> Any:
        """Walkers by steps by parameters, as emcee 2 had it."""
        return self.get_chain().swapaxes(0, 1)

    @property
    def lnprobability(self) -> Any:
        """Walkers by steps, as emcee 2 had it."""
        return self.get_log_prob().T

    flatchain = property(lambda self: self.get_chain(flat=True))
    flatlnprobability = property(lambda self: self.get_log_prob(flat=True))
    blobs = property(get_blobs)
    flatblobs = property(lambda self: self.get_blobs(flat=True))
    acor = property(get_autocorr_time)

    def _make_room(self, count: int, rungs: int) -> None:
        """Arrays that were handed out keep their steps."""
        needed = self.iteration + count
        if self._parts and len(self._parts[0]) >= needed:
            return
        length = max(needed, 3 * self.iteration // 2)
        shapes = [(self.nwalkers, self.ndim), (self.nwalkers,), (rungs, self.nwalkers),
                  (self.nwalkers, self._blobs.size if self._blobs else 0),
                  (self.nwalkers if rungs > 1 else 0,)]
        larger = [np.empty((length, *shape)) for shape in shapes]
        for new, old in zip(larger, self._parts):
            new[:self.iteration] = old[:self.iteration]
        self._parts = larger
