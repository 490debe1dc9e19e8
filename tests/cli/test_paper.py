"""What the reproduction refuses. Downloads come from a local folder."""

import gzip
import subprocess
from pathlib import Path

from support import REPOSITORY, TOOL, ToolTest


class PaperTest(ToolTest):
    def reproduce(self, *flags, status=0):
        done = subprocess.run(
            [REPOSITORY / "examples/paper/reproduce", Path(TOOL).parent, *flags],
            cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr


class Refusals(PaperTest):
    def test_a_download_that_is_missing_or_wrong_leaves_no_file(self):
        flags = ["--url", self.folder.as_uri(), "--out", "out"]
        self.assertIn("Cannot get", self.reproduce(*flags, status=2))
        (self.folder / "t10k-images-idx3-ubyte.gz").write_bytes(gzip.compress(b"not MNIST"))
        self.assertIn("wrong SHA-256 sum", self.reproduce(*flags, status=2))
        self.assertEqual(list((self.folder / "out/data/mnist").iterdir()), [])

    def test_bad_flags_and_folders(self):
        self.assertIn("unknown flag --fast", self.reproduce("--fast", status=2))
        self.assertIn("--data needs a value", self.reproduce("--data", status=2))
        self.assertIn("absent is not a folder", self.reproduce("--data", "absent", status=2))
        self.assertIn("has no t10k-images", self.reproduce("--data", ".", status=2))
        quick = ["--data", ".", "--quick", "--out"]
        self.assertIn("holds a full run", self.reproduce(*quick, "out/paper", status=2))
        self.assertIn("holds other files", self.reproduce(*quick, "out", status=2))
