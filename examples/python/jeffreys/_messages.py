"""What the library says, as Python's users hear it."""

import logging
import os
import re
import sys
import time
import warnings
from pathlib import Path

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
    """Names keywords in place of the tool's flags, and leaves out temporary folders."""
    def keyword(found: re.Match[str]) -> str:
        flag, value = found.groups("")
        if flag in KEYWORDS:
            return KEYWORDS[flag] + value
        name = flag.replace("-", "_")
        return f"{name}={value.strip()}" if value else f"`{name}`"

    message = re.sub(r"\S*/jeffreys-scratch-\w+/", "", message)
    return re.sub(r"(?<![\w/-])--([a-z][a-z-]+)( \d+\b)?", keyword, message)


def warn(message: str, category: type[Warning] = JeffreysWarning) -> None:
    """Points to the line that called the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(PACKAGE + os.sep):
        frame, level = frame.f_back, level + 1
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
