"""Rules on the source tree: layering, the umbrella header, and code in the docs."""

import re
import unittest

from sources import HEADERS, INCLUDE, REPOSITORY, includes, reachable

LAYERS = "core statistics model density sampling geometry training bayes io".split()


def layer_of(header):
    return header.split("/")[1]


class Layout(unittest.TestCase):
    def test_a_folder_includes_only_those_above_it(self):
        for header in set(HEADERS) - {"jeffreys/jeffreys.hpp"}:
            allowed = set(LAYERS[:LAYERS.index(layer_of(header)) + 1])
            if layer_of(header) == "sampling":
                allowed -= {"model", "density"}
            used = {layer_of(name) for name in includes(header) if name in HEADERS}
            self.assertLessEqual(used, allowed, header)

    def test_the_umbrella_needs_only_eigen_and_boost(self):
        outside = {name for name in reachable("jeffreys/jeffreys.hpp") if name not in HEADERS}
        self.assertIn("Eigen/Core", outside)
        known = re.compile(r"\w+$|Eigen/|unsupported/Eigen/|boost/|omp\.h|\w+intrin\.h|arm_neon\.h")
        self.assertEqual([name for name in outside if not known.match(name)], [])

    def test_no_header_forces_a_setting_on_eigen(self):
        for header in HEADERS:
            self.assertNotIn("#define EIGEN_", (INCLUDE / header).read_text(), header)

    def test_code_in_the_docs_is_from_the_examples(self):
        fence = re.compile(r"(?:<!-- from (\S+) -->\n)?```(\w*)\n(.*?)```", re.DOTALL)
        for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/**/*.md")]:
            for source, language, code in fence.findall(page.read_text()):
                self.assertTrue(source or language != "cpp", f"{page}: C++ without a source")
                if source:
                    lines = map(str.strip, (REPOSITORY / source).read_text().splitlines())
                    for line in filter(None, map(str.strip, code.splitlines())):
                        self.assertTrue(line in lines, f"{page}: {source} lacks {line}")

    def test_links_in_the_docs_lead_somewhere(self):
        for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/**/*.md")]:
            for target in re.findall(r"\]\((?!https?:|#)([\w./-]+)(?:#[^)]*)?\)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page}: {target}")
