"""However TRAIN and TEST are saved, `regress` gives the same predictions, or names the fault."""

import numpy as np
from support import ToolTest

REGRESS = "regress train --predict test --out fit --overwrite --no-report".split()
REGRESS += "--hidden inf --optimise-above 0".split()


class Tables(ToolTest):
    def setUp(self):
        super().setUp()
        x = np.random.default_rng(1).normal(size=(12, 2))
        self.values = np.c_[x, np.sin(x[:, 0]) + x[:, 1] / 3].round(3)
        self.write("train", "a,b,y")
        self.write("test", "a,b,y")
        self.expected = self.predict()

    def write(self, name, header, columns=(0, 1, 2), gap=",", label="", foot=""):
        rows = [
            label.format(40 - 3 * i) + gap.join(map(str, row))
            for i, row in enumerate(self.values[:, columns])
        ]
        (self.folder / name).write_text("\n".join([header, *rows, foot]))

    def predict(self):
        self.notes = self.tool(*REGRESS).stderr
        return np.load(self.folder / "fit" / "mean.npy").tolist()

    def test_tables_from_r_with_reordered_columns(self):
        for quote, label in ('"', '"{}" '), ('"', '"car {}" '), ("", "car{} "):
            with self.subTest(label):
                self.write("train", "'a' 'b' 'y'".replace("'", quote), gap=" ", label=label)
                self.write("test", "'b' 'a'".replace("'", quote), (1, 0), " ", label)
                self.assertEqual(self.predict(), self.expected)
                self.assertIn("row names", self.notes)

    def test_a_title_is_not_mistaken_for_the_header_of_r(self):
        self.write("train", "a b y", gap=" ", label="{} ")
        self.refused(REGRESS, "may be a title", "--header")
        self.tool(*REGRESS, "--header")
        self.assertEqual(np.load(self.folder / "fit" / "mean.npy").tolist(), self.expected)

    def test_totals_are_left_out_of_both(self):
        self.write("train", ",a,b,y", label="{},", foot="Total,1,2,3")
        self.write("test", "y,id,a,b", (2, 0, 0, 1), foot="Mean,,1,2")
        self.assertEqual(self.predict(), self.expected)
        self.assertEqual(self.notes.count("row 14"), 2)

    def test_names_that_are_repeated_or_respelled(self):
        self.write("train", "x,x,y")
        self.write("test", "y,x,x", (2, 0, 1))
        self.assertEqual(self.predict(), self.expected)
        self.write("train", "a,b,y")
        self.write("test", "a,b,a", (0, 1, 1))
        self.refused(REGRESS, "2 columns named 'a'")
        self.write("train", "a (m),b (s),y")
        self.write("test", "a..m.,b..s.", (0, 1))
        self.assertEqual(self.predict(), self.expected)
        self.write("test", "b..s.,a..m.", (1, 0))
        self.refused(REGRESS, "another order")
