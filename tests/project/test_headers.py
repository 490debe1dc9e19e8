"""Every header compiles alone, all of them link twice, and mistakes get readable errors."""

import platform
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from sources import FILES, HEADERS, REPOSITORY, reachable, search_flags

CLANG = shutil.which("clang++-22") or "clang++"  # 19 crashes on a chain of precompiled headers
GCC = "g++"
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]


class Headers(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="jeffreys-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def succeed(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_every_header_compiles_alone(self):
        # Each is precompiled on top of the largest header that it includes anyway, so none sees
        # more than it asks for, and Eigen is parsed only a few times.
        # An .ipp file has a turn of its own, and so is parsed only once.
        flags = [*search_flags(), *WARNINGS, "-DJEFFREYS_COMPILED"]
        below = {name: reachable(name, compiled=True) for name in FILES}
        built = {}
        for header in sorted(FILES, key=lambda name: len(below[name])):
            base = max((name for name in sorted(below[header])
                        if name in built and "Eigen/Core" in below[name]),
                       key=lambda name: len(below[name]), default=None)
            source = self.folder / f"{len(built)}.hpp"
            source.write_text(f"#include <{header}>\n")
            built[header] = source.with_suffix(".pch")
            on_base = ["-include-pch", built[base]] if base else []
            self.succeed(CLANG, *flags, *on_base, "-xc++-header", source, "-o", built[header])

    def test_two_files_that_include_everything_link(self):
        everything = "".join(f"#include <{header}>\n" for header in HEADERS)
        (self.folder / "all.cpp").write_text(everything)
        (self.folder / "main.cpp").write_text("int main() {}\n")
        self.succeed(GCC, *search_flags(), *WARNINGS, "-c", "all.cpp")
        self.succeed(GCC, "main.cpp", "all.o", "all.o")

    @unittest.skipUnless(platform.machine() == "x86_64", "the flags are those of x86")
    def test_files_built_for_different_vector_widths_are_refused_by_name(self):
        (self.folder / "part.cpp").write_text("#include <jeffreys/core/types.hpp>\n"
                                              "#include <jeffreys/core/detail/simd.hpp>\n")
        (self.folder / "main.cpp").write_text("int main() {}\n")
        for name, flags in ("plain", []), ("wide", ["-mavx2"]):
            self.succeed(GCC, *search_flags(), "-fPIC", *flags, "-c", "part.cpp", "-o", f"{name}.o")
        self.succeed(GCC, "-c", "main.cpp")
        self.succeed(GCC, "main.o", "plain.o", "plain.o")
        done = subprocess.run([GCC, "main.o", "plain.o", "wide.o"], cwd=self.folder,
                              capture_output=True, text=True)
        self.assertNotEqual(done.returncode, 0)
        for what in "alignment", "vector_width":
            self.assertIn(f"needs_the_same_march_flags_in_every_file_for_one_{what}", done.stderr)

        for name, status in ("plain", 0), ("wide", 1):
            self.succeed(GCC, "-shared", f"{name}.o", "-o", "part.so")
            self.succeed(GCC, "main.o", "plain.o", "-Wl,--no-as-needed", "./part.so")
            done = subprocess.run(["./a.out"], cwd=self.folder, capture_output=True, text=True)
            self.assertEqual((done.returncode, "different -march flags" in done.stderr),
                             (status, bool(status)))

    def test_misuse_fails_to_compile_with_a_readable_message(self):
        source = REPOSITORY / "tests/project/misuse.cpp"
        expected = [line.split("// error: ")[1] for line in source.read_text().splitlines()
                    if "// error: " in line]
        done = subprocess.run([GCC, *search_flags(), "-fsyntax-only", source],
                              capture_output=True, text=True)
        self.assertNotEqual(done.returncode, 0)
        errors = [line for line in done.stderr.splitlines() if "static assertion failed" in line]
        self.assertEqual(len(expected), 8)
        for words in expected:
            self.assertTrue(any(words in line for line in errors), words)
