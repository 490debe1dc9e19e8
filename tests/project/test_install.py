"""Every way to take the library, each from a project outside the checkout."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from sources import REPOSITORY

BUILD = Path(os.environ["JEFFREYS_BUILD"])
CLANG = "-DCMAKE_CXX_COMPILER=clang++-19"


class Install(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="jeffreys ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def output(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def consume(self, *settings, wanted=""):
        shutil.copytree(REPOSITORY / "tests/project/consumer", self.folder / "consumer")
        shutil.copy(REPOSITORY / "examples/decoder_density.cpp", self.folder / "consumer")
        self.output("cmake", "-S", "consumer", "-B", "build", "-G", "Ninja", f"-DWANTED={wanted}",
                    "-DCMAKE_CXX_FLAGS=-O1", *settings)
        commands = self.output("cmake", "--build", "build", "--verbose")
        self.assertEqual(len(re.findall(r"width \d: \d", self.output("build/widths"))), 3)

        self.assertEqual(commands.count(" -c "), 1, "something else was compiled")
        self.assertNotRegex(commands, r" -(march|Wall|DEIGEN|ffast)")
        self.assertEqual("-fopenmp" in commands, "openmp" in wanted)
        searched = (self.folder / "build/CMakeCache.txt").read_text()
        self.assertNotRegex(searched, r"(?m)^(ZLIB|HDF5|MPI|CLI11|doctest|nlohmann)")

    def test_find_package_and_the_installed_tool(self):
        self.output("cmake", "--install", BUILD, "--prefix", "first")
        prefix = (self.folder / "first").rename(self.folder / "moved")
        self.consume(f"-DCMAKE_PREFIX_PATH={prefix}")
        tool = prefix / "bin/jeffreys"
        self.output(tool, "sample", prefix / "share/jeffreys/ones.safetensors", "--out", "run",
                    "--warmup", "30", "--steps", "50")
        self.output(tool, "report", "run")
        self.assertIn("<img", (self.folder / "run/report.html").read_text())

    def test_a_cpack_archive(self):
        self.output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "packed")
        [archive] = self.folder.glob("packed/*.tar.gz")
        shutil.unpack_archive(archive, self.folder / "unpacked")
        [prefix] = (self.folder / "unpacked").iterdir()
        self.consume(f"-DCMAKE_PREFIX_PATH={prefix}", wanted="openmp")

    def test_add_subdirectory(self):
        self.consume(f"-DSOURCE_FOLDER={REPOSITORY}", CLANG, wanted="openmp")

    @unittest.skipUnless((REPOSITORY / ".git").exists(), "the source is not a git checkout")
    def test_fetch_content(self):
        commit = self.output("git", "-C", REPOSITORY, "rev-parse", "HEAD").strip()
        self.consume(f"-DGIT_URL={REPOSITORY.as_uri()}", f"-DGIT_TAG={commit}", CLANG)
