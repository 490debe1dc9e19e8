"""Each header of the release still gives every public name that it gave."""

import functools
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from public_names import public_names

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "project"))

from sources import FILES, INCLUDE, reachable, search_flags  # noqa: E402

# The bodies of functions declare no public name, and take most of the time.
CLANG = ["clang++-22", "-Xclang", "-skip-function-bodies"]
CLANG = CLANG if shutil.which(CLANG[0]) else ["clang++"]
ENTRIES = re.findall(r"^(\S+):(.*(?:\n .*)*)", (HERE / "headers.txt").read_text(), re.MULTILINE)
RELEASED = {path: words.split() for path, words in ENTRIES}
DECLARED = {file: public_names((INCLUDE / file).read_text()) for file in FILES}


@functools.cache
def gave(path):
    return set().union(*(gave(word) if word in RELEASED else {word} for word in RELEASED[path]))


def lost(path, declared):
    header = f"jeffreys/{path}"
    return gave(path).difference(*(declared.get(file, ()) for file in {header, *reachable(header)}))


class Headers(unittest.TestCase):
    def test_every_path_reaches_a_declaration_of_each_name(self):
        self.assertEqual(len(RELEASED), 105)
        for path in RELEASED:
            with self.subTest(path):
                self.assertEqual(lost(path, DECLARED), set())

    def test_control_a_name_that_moves_out_of_reach_is_missed(self):
        moved = {file: names - {"random_stream"} for file, names in DECLARED.items()}
        moved["jeffreys/io/model_file.hpp"].add("random_stream")
        self.assertEqual(lost("core/box.hpp", moved), {"random_stream"})
        self.assertEqual(lost("io/model_file.hpp", moved), set())

    def test_control_only_public_declarations_count(self):
        text = """namespace jeffreys {
            class announced; // struct mentioned {};
            namespace detail { struct hidden {}; }
            using detail::exported;
            template <class T = int> struct whole : base<T> { int member(); };
            MACRO std::vector<int> declared(const options& given = {});
            inline int other::member() { return local(); }
        }"""
        self.assertEqual(public_names(text), {"exported", "whole", "declared"})

    def test_the_compiler_finds_every_name_and_not_the_control(self):
        lines = [f"#include <jeffreys/{path}>" for path in RELEASED]
        names = set().union({"never_released"}, *map(gave, RELEASED))
        lines += [f"namespace use_{name} {{ using jeffreys::{name}; }}" for name in sorted(names)]
        command = [*CLANG, *search_flags(), "-fsyntax-only", "-w", "-xc++", "-"]
        done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
        errors = re.findall(r"error: (.*)", done.stderr)
        self.assertEqual(len(errors), 1, done.stderr)
        self.assertIn("never_released", errors[0])
