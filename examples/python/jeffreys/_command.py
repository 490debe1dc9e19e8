"""The `jeffreys` command."""

import os
import sys

from ._engine import ENGINE, ENGINES


def main() -> None:
    """Becomes this CPU's build of the tool, which draws with this Python."""
    os.environ.setdefault("JEFFREYS_PYTHON", sys.executable)
    os.execv(ENGINES / ENGINE / "jeffreys", ["jeffreys", *sys.argv[1:]])
