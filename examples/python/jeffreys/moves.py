"""The moves of an `EnsembleSampler`, under emcee's names."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, NoReturn

__all__ = ["DEMove", "DESnookerMove", "StretchMove", "WalkMove"]


@dataclass
class _Move:
    _: KW_ONLY
    live_dangerously: bool = False
    nsplits: int = 2
    randomize_split: bool = True


@dataclass
class StretchMove(_Move):
    """Goodman and Weare's move. `a` is the longest stretch, 2 by default."""

    a: float | None = None


@dataclass
class DEMove(_Move):
    """Differential evolution. `gamma0` scales a jump, and `sigma` is its relative scatter."""

    sigma: float | None = None
    gamma0: float | None = None


@dataclass
class DESnookerMove(_Move):
    """The snooker move of ter Braak and Vrugt. `gammas` scales a jump."""

    gammas: float | None = None


@dataclass
class WalkMove(_Move):
    """A normal step with the covariance of `s` other walkers, by default all of the other half."""

    s: int | None = None


def __getattr__(name: str) -> Any:
    if name not in ("Move", "MHMove", "GaussianMove", "KDEMove", "RedBlueMove"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    _refuse(name)


def _refuse(name: str) -> NoReturn:
    raise NotImplementedError(f"{name} is not offered; the moves are {', '.join(__all__)}")


# For each move, the library's name, and its names of the settings.
_SETTINGS = {
    "StretchMove": ("stretch", {"a": "scale"}),
    "DEMove": ("de", {"gamma0": "gamma", "sigma": "jitter"}),
    "DESnookerMove": ("snooker", {"gammas": "gamma"}),
    "WalkMove": ("walk", {"s": "subset"}),
}


def _describe(moves: Any) -> list[dict[str, Any]]:
    """For the engine: one move, a list, or a list of (move, weight). emcee's own serve too."""
    described = []
    for entry in moves if isinstance(moves, list | tuple) else [moves]:
        move, weight = entry if isinstance(entry, list | tuple) else (entry, 1)
        kind = type(move)
        if kind.__name__ not in _SETTINGS or not kind.__module__.startswith(("emcee.", __name__)):
            _refuse(kind.__name__)
        name, settings = _SETTINGS[kind.__name__]
        if not move.randomize_split or (move.nsplits != 2 and name != "snooker"):
            raise NotImplementedError("other splits than two random halves are not offered")
        if not 0 <= weight < float("inf"):
            raise ValueError(f"a move's weight is {weight}; give a finite number, 0 or more")
        described.append({"name": name, "weight": weight, "live_dangerously": move.live_dangerously,
                          **{ours: getattr(move, theirs) for theirs, ours in settings.items()}})
    if not any(move["weight"] for move in described):
        raise ValueError("there is no move with a positive weight")
    return [move for move in described if move["weight"]]
