"""The quick form of the reproduction, from a download to the table of claims."""

import json

from support import SHARED
from test_paper import PaperTest


class QuickPaper(PaperTest):
    def test_every_stage_runs_once(self):
        flags = ["--quick", "--url", (SHARED / "mnist").as_uri(), "--out", "a folder"]
        out = self.folder / "a folder"
        self.assertIn("-- train-dbn3", self.reproduce(*flags, "--only", "train-*"))
        rest = self.reproduce(*flags)
        self.assertNotIn("-- train-", rest)
        self.assertNotIn("Downloading", rest)

        self.assertEqual(sorted(int(path.name[:2]) for path in (out / "figures").iterdir()),
                         list(range(2, 14)))
        claims = (out / "claims.md").read_text()
        self.assertEqual(claims.count("| a hyperball |"), 5)
        self.assertIn("squeezed", claims)
        self.assertNotIn("nan", claims)
        for name in "sda", "dbn":  # guessing would be wrong nine times in ten
            test = json.loads((out / "models" / f"{name}.json").read_text())
            self.assertLess(test["svm_percent"] + 4.5 * test["svm_percent_error"], 90)
