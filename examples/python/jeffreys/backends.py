"""emcee's backends are not offered: an `EnsembleSampler` takes a folder."""

from typing import Any

INSTEAD = ("backends are not offered; give the sampler folder=PATH, and resume=True to go on from"
           " it. `jeffreys export PATH --emcee FILE.h5` writes emcee's file")


def __getattr__(name: str) -> Any:
    if name.endswith("Backend"):
        raise NotImplementedError(INSTEAD)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
