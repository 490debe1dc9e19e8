"""The tool carries out every command line of commands.txt."""

import itertools
import re
from string import Template

from released import HERE, StoredTest


def commands():
    defined = {}
    for line in re.findall(r"^[^#\s].*(?:\n .*)*", (HERE / "commands.txt").read_text(), re.M):
        name, equals, words = line.partition(" = ")
        if equals:
            defined[name] = words
            continue
        parts = re.split(r"[{}]", Template(line).substitute(defined))
        for chosen in itertools.product(*(part.split("|") for part in parts)):
            yield "".join(chosen).split()


class Commands(StoredTest):
    def test_every_command_succeeds(self):
        listed = list(commands())
        self.assertEqual(len(listed), 86)
        for command in listed:
            with self.subTest(" ".join(command)):
                self.tool(*command)

    def test_control_an_unknown_flag_or_choice_is_refused(self):
        command = ["sample", "smooth.safetensors", "--out", "run"]
        self.refused([*command, "--never-released"], "--never-released")
        self.refused([*command, "--move", "never-released"], "never-released")
