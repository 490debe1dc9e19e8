"""Autocorrelation times, under emcee's names."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, as_floats
from ._engine import core
from ._job import Job
from ._messages import ConvergenceWarning, warn

__all__ = ["AutocorrError", "integrated_time"]


class AutocorrError(Exception):
    """The chain is too short for its autocorrelation times, `tau`, to be trusted."""

    def __init__(self, tau: Array, *args: Any) -> None:
        super().__init__(*args)
        self.tau = tau


def integrated_time(x: ArrayLike, c: float = 5, tol: float = core.min_times, quiet: bool = False,
                    has_walkers: bool = True) -> Array:
    """The integrated autocorrelation time of each parameter, in steps.

    Args:
        x: Steps; steps by walkers; or steps by walkers by parameters.
        c: The window, in autocorrelation times. Only 5 is offered.
        tol: How many autocorrelation times long the chain must be.
        quiet: Warns of a shorter chain, and raises no `AutocorrError`.
        has_walkers: False takes two axes for steps by parameters.
    """
    if c != 5:
        raise NotImplementedError("a window other than c=5 is not offered")
    chain = np.atleast_1d(as_floats(x, "x"))
    if chain.ndim > 3 or 0 in chain.shape:
        raise ValueError(f"a chain cannot have the shape {chain.shape}")
    chain = chain if has_walkers or chain.ndim != 2 else chain[:, None]
    chain = chain.reshape(*chain.shape, *[1] * (3 - chain.ndim))
    times = Job().call(core.autocorrelation_times, chain)
    if tol > 0 and np.any(tol * times > len(chain)):
        words = (f"the chain's {len(chain)} steps are fewer than {tol:g} autocorrelation times,"
                 f" so these may be too low: {times}")
        if not quiet:
            raise AutocorrError(times, words)
        warn(words, ConvergenceWarning)
    return times
