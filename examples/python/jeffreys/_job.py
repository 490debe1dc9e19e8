"""One call of the engine: its signals, its messages and its errors."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from ._engine import core
from ._messages import Display, in_python_words

Result = TypeVar("Result")
PathLike = str | os.PathLike[str]


class Scratch:
    """A temporary folder that lasts as long as this object."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="jeffreys-scratch-"))
        weakref.finalize(self, self._remove, self.path, os.getpid())

    @staticmethod
    def _remove(path: Path, owner: int) -> None:
        if os.getpid() == owner:  # a forked worker has a copy of this object
            shutil.rmtree(path, ignore_errors=True)


@contextlib.contextmanager
def exiting_on_sigterm() -> Iterator[None]:
    """It raises `SystemExit`, so that there is time to save, unless the caller has a handler."""
    def leave(number: int, _: Any) -> None:
        raise SystemExit(128 + number)

    def swap(old: Any, new: Any) -> None:
        if (threading.current_thread() is threading.main_thread()
                and signal.getsignal(signal.SIGTERM) == old):
            signal.signal(signal.SIGTERM, new)

    swap(signal.SIG_DFL, leave)
    try:
        yield
    finally:
        swap(leave, signal.SIG_DFL)


class Job:
    """On the main thread, SIGINT and SIGTERM stop a job, which saves what it has. Python's handlers
    run as usual, and if they raise within a callback, that exception is the job's.
    """

    def __init__(self, progress: bool | None = False) -> None:
        self.display = Display(progress)
        heeds = (threading.current_thread() is threading.main_thread()
                 and signal.getsignal(signal.SIGINT) != signal.SIG_IGN)
        self.session = core.Session(self.display.notice, self.display.progress, heeds)
        self.erases = True  # the line of progress, after each call

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """A callback's exception, or else a signal's, comes before the engine's own."""
        failure: Exception
        try:
            result = function(*arguments)
        except core.Refusal as refusal:
            failure = ValueError(in_python_words(str(refusal)))
        except core.Failure as cause:
            failure = RuntimeError(in_python_words(str(cause)))
        else:
            self._hand_on()
            return result
        self._hand_on()
        raise failure

    def draw(self, script: str, *arguments: Any) -> None:
        """In a process of its own, so that the caller's matplotlib is left as it is."""
        command = [sys.executable, "-B", Path(__file__).parent / "figures" / script, *arguments]
        with tempfile.TemporaryFile() as errors, subprocess.Popen(
                list(map(str, command)), stdin=subprocess.PIPE, stderr=errors,
                start_new_session=True) as child:
            try:
                while child.poll() is None and not self.session.signal():
                    time.sleep(0.02)
            finally:
                if child.poll() is None:
                    os.killpg(child.pid, signal.SIGKILL)
            if child.returncode:
                errors.seek(0)
                raise RuntimeError("the figures could not be drawn:\n" + os.fsdecode(errors.read()))

    def _hand_on(self) -> None:
        if self.erases:
            self.display.erase()
        self.session.raise_pending()
        number = self.session.signal()
        if number and signal.getsignal(number) == signal.SIG_DFL:  # no handler has heard of it
            signal.raise_signal(number)
