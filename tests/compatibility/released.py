"""What the tests of the release share."""

import json
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

HERE = Path(__file__).resolve().parent
STORED = HERE / "stored"
sys.path.append(str(HERE.parent / "cli"))

import support  # noqa: E402


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


class StoredTest(support.ToolTest):
    """Runs the tool in a copy of `stored`. Its reports are computed, but not drawn."""

    def setUp(self):
        super().setUp()
        shutil.copytree(STORED, self.folder, dirs_exist_ok=True)
        no_drawing = mock.patch.dict(os.environ, JEFFREYS_PYTHON=shutil.which("true"))
        no_drawing.start()
        self.addCleanup(no_drawing.stop)
