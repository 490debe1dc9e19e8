"""The library's headers, and the flags that compile them."""

import functools
import json
import os
import re
import shlex
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
INCLUDE = REPOSITORY / "include"
HEADERS = sorted(str(path.relative_to(INCLUDE)) for path in INCLUDE.rglob("*.hpp"))
FILES = sorted(str(path.relative_to(INCLUDE)) for path in INCLUDE.rglob("*.[hi]pp"))


@functools.cache
def includes(header):
    return re.findall(r"^# *include <(.+?)>", (INCLUDE / header).read_text(), re.MULTILINE)


@functools.cache
def reachable(header):
    """Everything that a header includes, directly or not."""
    found, waiting = {header}, [header]
    while waiting:  # an .ipp file may include its own header
        new = set(includes(waiting.pop())) - found
        found |= new
        waiting += new.intersection(FILES)
    return found - {header}


def search_flags():
    """Every include folder that the build uses."""
    commands = json.loads(Path(os.environ["JEFFREYS_BUILD"], "compile_commands.json").read_text())
    folders = set()
    for entry in commands:
        words = shlex.split(entry["command"])
        folders.update(after for word, after in zip(words, words[1:]) if word == "-isystem")
    return ["-std=c++20", f"-I{INCLUDE}", "-DOMPI_SKIP_MPICXX",
            *(f"-isystem{folder}" for folder in sorted(folders))]
