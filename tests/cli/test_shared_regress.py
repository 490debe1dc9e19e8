"""`jeffreys regress` on Radford Neal's examples and David MacKay's robot arm."""

import json

import numpy as np

from support import FULL_LENGTH, SHARED, ToolTest

DATA = SHARED / "regression"
MODELS = ("16", "inf")
ARM = ["--targets", 2] + ([] if FULL_LENGTH else ["--optimise-above", 0])


class OutsideData(ToolTest):
    def fit(self, train, test, *flags, must_converge=True):
        self.tool("regress", train, "--predict", test, "--out", "out", "--overwrite",
                  "--no-report", *flags)
        summary = json.loads((self.folder / "out" / "summary.json").read_text())
        print(train, *flags, {key: summary.get(key) for key in (
            "test_mse", "test_log_prob", "relevance", "steps", "seconds")})
        self.assertTrue(summary["converged"] or not must_converge, summary["reasons"])
        return summary

    def split(self, name, extra=""):
        lines = (DATA / name).read_text().splitlines(keepends=True)
        (self.folder / "train").write_text("".join(lines[:100]))
        (self.folder / "test").write_text("".join(lines[100:]) + extra)
        return "train", "test"

    def test_robot_arm(self):
        for hidden in MODELS:
            summary = self.fit(DATA / "robot_arm_train.csv", DATA / "robot_arm_test.csv",
                               *ARM, "--hidden", hidden)
            self.assertLessEqual(summary["test_mse"], 0.0060)

    def test_robot_arm_with_noisy_copies_and_pure_noise(self):
        random = np.random.default_rng(1)
        for name in ("train", "test"):
            table = np.loadtxt(DATA / f"robot_arm_{name}.csv", delimiter=",", skiprows=1)
            x, y = np.hsplit(table, 2)
            copies = x + 0.02 * random.normal(size=x.shape)
            np.savetxt(self.folder / name, np.c_[x, copies, random.normal(size=x.shape), y])
        for hidden in MODELS:
            summary = self.fit("train", "test", *ARM, "--hidden", hidden, "--ard")
            self.assertLessEqual(summary["test_mse"], 0.0063)
            self.assertLess(max(summary["relevance"][4:]), min(summary["relevance"][:2]) / 10)

    def test_rdata(self):
        targets = np.loadtxt(DATA / "rdata")[100:, 1]
        for hidden in MODELS:
            self.fit(*self.split("rdata", "0 1.38\n"), "--hidden", hidden)
            mean, sd = (np.load(self.folder / "out" / f"{name}.npy")[:, 0]
                        for name in ("mean", "predictive_sd"))
            covered = np.mean(np.abs(targets - mean[:-1]) < 1.2816 * sd[:-1])
            print(f"at 0: {mean[-1]:.3f}, covered: {covered:.3f}")
            self.assertAlmostEqual(mean[-1], 1.38, delta=0.04)
            self.assertAlmostEqual(covered, 0.8, delta=0.05)

    def test_t_noise_copes_with_outliers(self):
        # Under Gaussian noise each outlier that a unit bends to is a mode, and walkers mix slowly.
        limit = [] if FULL_LENGTH else ["--max-steps", 0]
        gaussian = self.fit(*self.split("odata"), "--noise", "gaussian", *limit,
                            must_converge=False)
        t = self.fit(*self.split("odata"), "--noise", "t")
        self.assertGreater(t["test_log_prob"], gaussian["test_log_prob"] + 0.5)
