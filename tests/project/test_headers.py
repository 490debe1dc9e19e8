"""Every header compiles alone, all of them link twice, and mistakes get readable errors."""

import platform
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from sources import FILES, HEADERS, INCLUDE, REPOSITORY, search_flags

CLANG = shutil.which("clang++-22") or "clang++"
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

    def compile_as_modules(self, paths):
        """One compilation, in which each file sees only what it includes. Returns the errors."""
        flags = search_flags()
        folders = [Path(flag.removeprefix("-isystem")) for flag in flags] + [Path("/usr/include")]
        large = [next(folder / name for folder in folders if (folder / name).exists())
                 for name in ("Eigen/Core", "nlohmann/json.hpp")]  # so they are parsed only once
        (self.folder / "module.modulemap").write_text("module all {\n" + "".join(
            f'module m{i} {{ header "{path}" export * }}\n'
            for i, path in enumerate(large + paths)) + "}\n")
        done = subprocess.run(
            [CLANG, *flags, "-w", "-DJEFFREYS_COMPILED", "-include", "boost/config.hpp",
             "-fmodules", "-fno-implicit-modules", "-fno-implicit-module-maps", "-fmodule-name=all",
             "-Xclang", "-fmodules-local-submodule-visibility", "-Xclang", "-emit-module", "-xc++",
             "-c", "module.modulemap"], cwd=self.folder, capture_output=True, text=True)
        return done.returncode, done.stderr

    def test_every_header_compiles_alone(self):
        self.assertEqual(self.compile_as_modules([INCLUDE / name for name in FILES]), (0, ""))

    def test_a_header_that_lacks_an_include_is_caught(self):
        (self.folder / "lacking.hpp").write_text("jeffreys::vector zeros();\n")
        status, errors = self.compile_as_modules(
            [INCLUDE / "jeffreys/core/types.hpp", self.folder / "lacking.hpp"])
        self.assertNotEqual(status, 0)
        self.assertIn("lacking.hpp:1", errors)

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
