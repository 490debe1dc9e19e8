"""What the library says, as Python's users hear it."""

import itertools
import logging
import os
import re
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import FrameType

LOG = logging.getLogger("jeffreys")
PACKAGE = str(Path(__file__).parent)
KEYWORDS = {"out": "`folder`", "box": "`region`", "unbounded": 'region="unbounded"',
            "fix": "the keyword", "starts": "`tries`", "no-check": "`check`",
            "resume": "resume=True", "overwrite": "overwrite=True"}


class JeffreysWarning(UserWarning):
    """Something about the model, the data or the run that may make a result mislead."""


class ConvergenceWarning(JeffreysWarning):
    """A chain has not converged, or a length has not settled."""


class SlowModelWarning(JeffreysWarning):
    """A model is evaluated by calls into Python, and not on the library's kernel."""


def in_python_words(message: str) -> str:
    """Names keywords in place of flags. It leaves out temporary folders, and advice for C++."""
    def keyword(found: re.Match[str]) -> str:
        flag, value = found.groups("")
        if flag in KEYWORDS:
            return KEYWORDS[flag] + value
        name = flag.replace("-", "_")
        return f"{name}={value.strip()}" if value else f"`{name}`"

    message = re.sub(r"\S*/jeffreys-scratch-\w+/|, or set check_gradient.*", "", message)
    return re.sub(r"(?<![\w/-])--([a-z][a-z-]+)( \d+\b)?", keyword, message)


def stack_frames() -> Iterator[FrameType]:
    """From the caller's outward."""
    return (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))


def is_ours(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(PACKAGE + os.sep)


def warn(message: str, category: type[Warning] = JeffreysWarning) -> None:
    """Points to the line that called the package."""
    level = 1 + len(list(itertools.takewhile(is_ours, stack_frames())))
    warnings.warn(in_python_words(message), category, level)


class Display:
    """Progress and notices on standard error. By default they show in a terminal or a notebook."""

    def __init__(self, shown: bool | None) -> None:
        watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self.shown = watched if shown is None else shown
        self.width = 0
        self.drawn = time.monotonic()

    def notice(self, encoded: bytes) -> None:
        self.erase()
        words = os.fsdecode(encoded).strip()
        if words.startswith("warning: "):
            warn(words.removeprefix("warning: "))
        elif words:
            LOG.info(in_python_words(words))
            if self.shown:
                print(in_python_words(words), file=sys.stderr)

    def progress(self, stage: str, done: int, total: int) -> None:
        if self.shown and time.monotonic() - self.drawn > 0.2:
            self.drawn = time.monotonic()
            line = f"{stage}: {done:,} of {total:,}".ljust(self.width)
            self.width = len(line)
            print("\r" + line, end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        if self.width:
            print("\r" + " " * self.width + "\r", end="", file=sys.stderr, flush=True)
            self.width = 0
