"""The summary command, the verdict's flags, and agreement with emcee and ArviZ."""

import csv
import io
import json
import shutil
import subprocess
import unittest

import emcee
import numpy as np

from support import REPOSITORY, ToolTest

STORED = REPOSITORY / "tests/compatibility/stored"

ARVIZ = """
import json, sys
import numpy as np
from arviz_stats.base import array_stats as az
for x in np.load(sys.argv[1]).transpose(2, 1, 0):
    row = {f"ess_{m}": az.ess(x, method=m) for m in ("mean", "bulk", "sd")}
    row.update({f"mcse_{m}": az.mcse(x, method=m) for m in ("mean", "sd")})
    row.update({f"mcse_q{q}": az.mcse(x, method="quantile", prob=q / 100) for q in (5, 50, 95)})
    row.update(ess_tail=az.ess(x, method="tail", prob=(0.05, 0.95)), r_hat=az.rhat(x),
               r_hat_bulk=az.rhat(x, method="z_scale"), r_hat_folded=az.rhat(x, method="folded"))
    print(json.dumps({key: float(value) for key, value in row.items()}))
"""


class Summary(ToolTest):
    def sample(self, *arguments):
        anew = [] if "--resume" in arguments else ["--overwrite"]
        done = self.tool("sample", self.small_model(), "--out", "run", *anew, *arguments)
        return json.loads((self.folder / "run/summary.json").read_text()), done.stdout

    def rows(self, folder):
        return list(csv.DictReader(io.StringIO(self.tool("summary", folder, "--csv").stdout)))

    def test_the_thresholds_are_flags_and_are_recorded(self):
        brief = "--walkers", 8, "--warmup", 100, "--steps", 300
        summary, _ = self.sample(*brief, "--min-ess", 1e6)
        self.assertEqual(summary["criteria"], {"max_rhat": 1.01, "min_ess": 1e6, "min_times": 50})
        self.assertIn("under 1000000; run", self.tool("summary", "run").stdout)
        summary, said = self.sample(*brief, "--resume", "--min-ess", 50, "--max-rhat", 1.1)
        self.assertTrue(summary["converged"], summary["reasons"])
        for words in said, self.tool("summary", "run").stdout:
            self.assertIn("50 effective samples, 50 autocorrelation times, and R-hat under 1.1",
                          words)
        self.refused(["sample", "model.safetensors", "--out", "x", "--max-rhat", 0.9], "above 1")

    def test_released_folders_have_their_own_moments_and_are_judged_anew(self):
        for folder, name in (("finished", "chain"), ("unbounded", "chain"),
                             ("regression", "trace")):
            draws = np.load(STORED / folder / f"{name}.npy")
            rows = self.rows(STORED / folder)
            for key, right in (("mean", draws.mean((0, 1))), ("sd", draws.std((0, 1), ddof=1)),
                               ("q95", np.quantile(draws, 0.95, (0, 1)))):
                np.testing.assert_allclose([float(row[key]) for row in rows], right, 1e-9)
            self.assertIn("under 400", self.tool("summary", STORED / folder).stdout)

    def test_unfinished_and_damaged_folders(self):
        run = shutil.copytree(STORED / "finished", self.folder / "run")
        (run / "summary.json").write_text("[")
        self.refused(["summary", run], "summary.json", "damaged")
        (run / "summary.json").unlink()
        self.assertIn("has not ended", self.tool("summary", run).stdout)
        self.refused(["summary", STORED / "in_warmup"], "0 kept steps")
        self.refused(["summary", self.folder], "not a run folder")

    def test_autocorrelation_times_are_those_of_emcee(self):
        for move, steps in ("stretch", 9000), ("de", 301):
            summary, _ = self.sample("--move", move, "--warmup", 100, "--steps", steps)
            right = emcee.autocorr.integrated_time(np.load(self.folder / "run/chain.npy"), tol=0)
            np.testing.assert_allclose(summary["autocorrelation_times"], right, 1e-6)

    def test_the_table_is_that_of_arviz(self):
        found = subprocess.run([REPOSITORY / "cmake/find_python", "arviz_stats"],
                               capture_output=True, text=True)
        if found.returncode != 0:
            raise unittest.SkipTest("no python3 on the path has ArviZ")
        for steps, walkers in (1001, 4), (3000, 2), (40, 32), (9, 2):
            self.sample("--walkers", walkers, "--warmup", 1, "--steps", steps)
            draws = np.random.default_rng(steps).normal(size=(steps, walkers, 3))
            for step in range(1, steps):
                draws[step] += [0.98, -0.9, 0.5] * draws[step - 1]
            draws[:, 0, 0] += 5
            draws[..., 2] = np.round(np.exp(draws[..., 2]), 1)  # skewed, with ties
            np.save(self.folder / "run/chain.npy", draws)
            lines = subprocess.check_output(
                [found.stdout.strip(), "-c", ARVIZ, self.folder / "run/chain.npy"], text=True)
            for ours, line in zip(self.rows("run"), lines.splitlines(), strict=True):
                for key, theirs in json.loads(line).items():
                    np.testing.assert_allclose(float(ours[key]), theirs, 1e-6, err_msg=key)
