"""Loads the build of the library that suits this CPU."""

import importlib
import os
from pathlib import Path
from typing import TYPE_CHECKING

from ._cpu import best_engine

ENGINES = Path(__file__).parent / "_engines"
BY_SPEED = ["baseline", "avx2", "avx512"]


def chosen_engine() -> str:
    runnable = [name for name in [*BY_SPEED[:BY_SPEED.index(best_engine) + 1], "native"]
                if (ENGINES / name).is_dir()]
    name = os.environ.get("JEFFREYS_ENGINE", runnable[-1])
    if name not in runnable:
        raise ImportError(f"JEFFREYS_ENGINE is {name!r}; here it can be one of {runnable}")
    return name


ENGINE = chosen_engine()

if TYPE_CHECKING:
    from . import _core as core
else:
    core = importlib.import_module(f"._engines.{ENGINE}._core", __package__)

__all__ = ["ENGINE", "ENGINES", "core"]
