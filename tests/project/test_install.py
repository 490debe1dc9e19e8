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
SHORT = """#include <jeffreys/core/box.hpp>
#include <iostream>
int main() {
    const jeffreys::box region(3, 0, 2);
    for (int i = 0; i < 3; ++i) std::cout << "width " << i << ": " << region.upper()[i] << '\\n';
}
"""


class Install(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="jeffreys ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def output(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def configure(self, *settings, wanted="", program=None):
        shutil.copytree(REPOSITORY / "tests/project/consumer", self.folder / "consumer")
        source = self.folder / "consumer/decoder_density.cpp"
        source.write_text(program or (REPOSITORY / "examples" / source.name).read_text())
        self.output("cmake", "-S", "consumer", "-B", "build", "-G", "Ninja", f"-DWANTED={wanted}",
                    "-DCMAKE_CXX_FLAGS=-O1", *settings)

    def consume(self, *settings, wanted="", program=None):
        self.configure(*settings, wanted=wanted, program=program)
        commands = self.output("cmake", "--build", "build", "--verbose")
        self.assertEqual(len(re.findall(r"width \d: \d", self.output("build/widths"))), 3)

        self.assertEqual(commands.count(" -c "), 1, "something else was compiled")
        self.assertNotRegex(commands, r" -(march|Wall|DEIGEN|DJEFFREYS|ffast)")
        self.assertEqual("-fopenmp" in commands, "openmp" in wanted)
        searched = (self.folder / "build/CMakeCache.txt").read_text()
        self.assertNotRegex(searched, r"(?m)^(ZLIB|HDF5|MPI|CLI11|doctest|nlohmann)")

    def test_a_quiet_search_survives_a_missing_dependency(self):
        self.output("cmake", "--install", BUILD, "--prefix", "prefix")
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.21)\nproject(optional CXX)\n"
            "find_package(jeffreys QUIET COMPONENTS ${WANTED})\n"
            'message(STATUS "found=${jeffreys_FOUND}, ${jeffreys_NOT_FOUND_MESSAGE}")\n')
        for setting, words in (("-DWANTED=", "found=1"),
                               ("-DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON", "found=0, .*Eigen"),
                               ("-DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON", "found=0, .*Boost"),
                               ("-DWANTED=telepathy", "found=0, .*telepathy")):
            shutil.rmtree(self.folder / "build", ignore_errors=True)
            self.assertRegex(self.output("cmake", "-B", "build", setting,
                                         f"-DCMAKE_PREFIX_PATH={self.folder / 'prefix'}"), words)

    def test_find_package_and_the_installed_tool(self):
        self.output("cmake", "--install", BUILD, "--prefix", "first")
        prefix = (self.folder / "first").rename(self.folder / "moved")
        self.consume(f"-DCMAKE_PREFIX_PATH={prefix}")
        tool = prefix / "bin/jeffreys"
        self.output(tool, "sample", prefix / "share/jeffreys/ones.safetensors", "--out", "run",
                    "--warmup", "30", "--steps", "50")
        self.output(tool, "report", "run")
        self.assertIn("<img", (self.folder / "run/report.html").read_text())

    def test_a_cpack_archive_with_the_compiled_library(self):
        self.output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "packed")
        [archive] = self.folder.glob("packed/*.tar.gz")
        shutil.unpack_archive(archive, self.folder / "unpacked")
        [prefix] = (self.folder / "unpacked").iterdir()
        self.configure(f"-DCMAKE_PREFIX_PATH={prefix}", CLANG, "-DCMAKE_CXX_FLAGS=-O0",
                       wanted="compiled")
        # The build of the tests has compiled every part. The quick start needs only the first.
        planned = self.output("ninja", "-C", "build", "-n", "-v")
        self.assertEqual(planned.count("-DJEFFREYS_COMPILED "), 5)
        self.assertIn("libjeffreys_compiled.a", planned.splitlines()[-1])
        self.output("ninja", "-C", "build", "-j1", "jeffreys_numerics",
                    "CMakeFiles/widths.dir/decoder_density.cpp.o")
        self.output("c++", *self.folder.glob("build/**/*.cpp.o"), "-o", "widths")
        self.assertEqual(len(re.findall(r"width \d: \d", self.output("./widths"))), 3)

    def test_add_subdirectory(self):
        self.consume(f"-DSOURCE_FOLDER={REPOSITORY}", CLANG, wanted="openmp", program=SHORT)

    @unittest.skipUnless((REPOSITORY / ".git").exists(), "the source is not a git checkout")
    def test_fetch_content(self):
        commit = self.output("git", "-C", REPOSITORY, "rev-parse", "HEAD").strip()
        self.consume(f"-DGIT_URL={REPOSITORY.as_uri()}", f"-DGIT_TAG={commit}", CLANG,
                     program=SHORT)
