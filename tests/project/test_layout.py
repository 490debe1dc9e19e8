"""Rules on the source tree: layering, the umbrella header, and code in the docs."""

import re
import unittest

from sources import FILES, HEADERS, INCLUDE, REPOSITORY, includes, reachable

LAYERS = ("core statistics kernel model density sampling geometry training bayes io run report"
          .split())
UMBRELLA = "jeffreys/jeffreys.hpp"
FORWARDING = [header for header in HEADERS if header != UMBRELLA
              and "namespace" not in (INCLUDE / header).read_text()]


def layer_of(header):
    return header.split("/")[1]


def is_public(header):
    """Whether a file has anything in namespace jeffreys itself."""
    text = re.sub(r"namespace detail \{.*?// namespace detail\n", "",
                  (INCLUDE / header).read_text(), flags=re.DOTALL)
    found = re.search(r"namespace jeffreys \{(.*)\} // namespace jeffreys\n", text, re.DOTALL)
    return bool(found and re.sub(r"(template <.*>\n)?class \w+;", "", found[1]).strip())


class Layout(unittest.TestCase):
    def test_a_folder_includes_only_those_above_it(self):
        for file in set(FILES) - {UMBRELLA, *FORWARDING}:
            allowed = set(LAYERS[:LAYERS.index(layer_of(file)) + 1])
            if layer_of(file) == "sampling":
                allowed -= {"kernel", "model", "density"}
            used = {name for name in includes(file) if name in FILES}
            self.assertLessEqual(set(map(layer_of, used)), allowed, file)
            self.assertEqual(used.intersection(FORWARDING), set(), file)

    def test_a_folder_lists_its_public_headers_and_no_others(self):
        for header in set(HEADERS) - {UMBRELLA, *FORWARDING}:
            self.assertEqual(is_public(header), "/detail/" not in header, header)

    def test_the_compiled_library_has_every_definition_once(self):
        sources = "".join(path.read_text() for path in REPOSITORY.glob("src/*.cpp"))
        self.assertEqual(sorted(re.findall(r"#include <(.*\.ipp)>", sources)),
                         sorted(set(FILES) - set(HEADERS)))

    def test_no_header_is_needed_before_it_is_complete(self):
        for header in HEADERS:
            for name in set(includes(header)).intersection(HEADERS):
                self.assertNotIn(header, reachable(name), name)

    def test_the_tool_and_the_package_name_nothing_in_detail(self):
        sources = [*REPOSITORY.glob("examples/cli/*.[ch]pp"),
                   *REPOSITORY.glob("examples/python/engine/*.[ch]pp")]
        self.assertGreater(len(sources), 7)
        for path in sources:
            self.assertNotRegex(path.read_text(), r"\bdetail\b", path)

    def test_the_umbrella_has_all_that_needs_only_eigen_and_boost(self):
        outside = reachable(UMBRELLA).difference(FILES)
        self.assertIn("Eigen/Core", outside)
        known = re.compile(r"\w+$|Eigen/|unsupported/Eigen/|boost/|omp\.h|\w+intrin\.h|arm_neon\.h"
                           r"|sys/resource\.h|unistd\.h")
        self.assertEqual([name for name in outside if not known.match(name)], [])
        left_out = {header for header in set(HEADERS) - {UMBRELLA, *FORWARDING}
                    if layer_of(header) not in ("io", "run", "report")} - reachable(UMBRELLA)
        left_out -= reachable("jeffreys/model/detail/graph/builder.hpp")  # only files make graphs
        left_out -= {"jeffreys/model/detail/graph/builder.hpp"}
        left_out -= reachable("jeffreys/model/cvodes.hpp")
        left_out -= {"jeffreys/sampling/moves/detail/guided_pivots.hpp",  # only jobs choose them
                     "jeffreys/sampling/moves/detail/staged_walks.hpp"}
        self.assertEqual(left_out, {"jeffreys/core/mpi_executor.hpp", "jeffreys/model/cvodes.hpp",
                                    "jeffreys/sampling/stop_on_signal.hpp"})

    def test_no_header_forces_a_setting_on_eigen(self):
        for header in FILES:
            self.assertNotIn("#define EIGEN_", (INCLUDE / header).read_text(), header)

    def test_code_in_the_docs_is_from_the_examples(self):
        fence = re.compile(r"(?:<!-- from (\S+) -->\n)?```(\w*)\n(.*?)```", re.DOTALL)
        for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/**/*.md")]:
            for source, language, code in fence.findall(page.read_text()):
                self.assertTrue(source or language not in ("cpp", "python"),
                                f"{page}: code without a source")
                if source:
                    lines = map(str.strip, (REPOSITORY / source).read_text().splitlines())
                    for line in filter(None, map(str.strip, code.splitlines())):
                        self.assertTrue(line in lines, f"{page}: {source} lacks {line}")

    def test_links_in_the_docs_lead_somewhere(self):
        for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/**/*.md")]:
            for target in re.findall(r"\]\((?!https?:|#)([\w./-]+)(?:#[^)]*)?\)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page}: {target}")
