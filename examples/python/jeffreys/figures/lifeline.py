"""Ends the drawing when the tool that started it dies."""

import os
import signal
import stat
import threading


def follow_tool() -> None:
    """The tool holds our input's other end, and has given us a process group of our own."""

    def wait() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    if stat.S_ISFIFO(os.fstat(0).st_mode) and os.getpgrp() != os.getpgid(os.getppid()):
        threading.Thread(target=wait, daemon=True).start()
