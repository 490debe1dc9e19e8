import json
import os
import shutil
import signal
import subprocess
import sys
import time
import unittest.mock

import numpy as np

from support import REPOSITORY, ToolTest, read_safetensors
from test_stopping import JobTest, processes_in

QUICK = "--hidden 3 --warmup 20 --steps 10 --max-steps 0 --max-leaps 8 --no-report".split()
MODE = "--hidden inf --optimise-above 0 --no-report".split()
TABLES = "regress train.csv --predict test.csv".split()


class Regress(ToolTest):
    def setUp(self):
        super().setUp()
        random = np.random.default_rng(1)
        x = random.normal(size=(90, 3)) * [1, 100, 0] + [0, 500, 7]
        self.truth = 30 * np.sin(2 * x[:, 0]) + 50
        self.table = np.c_[x, self.truth + random.normal(size=90)]
        self.write("train.csv", self.table[:60], "angle,idle,fixed,height")
        self.write("test.csv", self.table[60:], "angle,idle,fixed,height")

    def write(self, name, values, header=""):
        np.savetxt(self.folder / name, values, delimiter=",", header=header, comments="")

    def fit(self, out, *flags):
        self.printed = self.tool(*TABLES, "--out", out, *flags)
        self.mean = np.load(self.folder / out / "mean.npy")
        return json.loads((self.folder / out / "summary.json").read_text())

    def test_both_models_predict_and_name_the_relevant_input(self):
        for hidden in ("inf", "8"):
            summary = self.fit(hidden, "--hidden", hidden, "--ard")
            sd, noisy = (np.load(self.folder / hidden / f"{n}sd.npy") for n in ("", "predictive_"))
            self.assertEqual({self.mean.shape, sd.shape, noisy.shape}, {(30, 1)})
            self.assertTrue(summary["converged"], summary["reasons"])
            self.assertLess(np.abs((self.mean[:, 0] - self.truth[60:]) / sd[:, 0]).max(), 4.5)
            self.assertTrue(np.allclose(np.sqrt(noisy**2 - sd**2), 1, atol=0.4))
            errors = self.mean[:, 0] - self.table[60:, 3]
            self.assertAlmostEqual(summary["test_mse"], np.mean(errors**2))
            angle, idle, fixed = summary["relevance"]
            self.assertLess(idle, angle / 10)
            self.assertEqual(fixed, 0)
            self.assertIn("Relevance of angle", self.printed.stdout)
            self.assertIn("Note: input 'fixed' is constant", self.printed.stdout)
            self.assertIn("'fixed' is constant", summary["notes"][0])
            page = (self.folder / hidden / "report.html").read_text()
            self.assertEqual(page.count("data:image/png"), 4)

    def test_threads_do_not_change_the_result_and_seeds_do(self):
        means = []
        for threads, seed in ((1, 1), (3, 1), (1, 2)):
            summary = self.fit(f"{threads}{seed}", *QUICK, "--threads", threads, "--seed", seed)
            means.append(self.mean.tobytes())
        self.assertEqual(means[0], means[1])
        self.assertNotEqual(means[0], means[2])
        self.assertFalse(summary["converged"])
        self.assertIn("NOT CONVERGED", self.printed.stdout)

    def test_the_limit_on_leaps_is_the_models_own_unless_given(self):
        short = "--walkers 2 --warmup 100 --steps 5 --max-steps 0 --no-report".split()
        short += ["--target-acceptance", 0.999]
        for hidden, own, other in (("inf", 16, 256), ("3", 256, 16)):
            means = []
            for limit in ([], ["--max-leaps", own], ["--max-leaps", other]):
                self.fit("out", "--hidden", hidden, "--overwrite", *short, *limit)
                means.append(self.mean.tobytes())
            self.assertEqual(means[0], means[1])
            self.assertNotEqual(means[0], means[2])

    def test_columns_are_matched_by_name_or_else_by_place(self):
        scored, expected = self.fit("plain", *MODE), self.mean
        self.write("test.csv", self.table[60:, ::-1], "Height,FIXED,Idle,Angle")
        self.assertEqual(self.fit("turned", *MODE)["test_mse"], scored["test_mse"])
        self.write("test.csv", self.table[60:, :3])
        self.assertNotIn("test_mse", self.fit("bare", *MODE))
        np.testing.assert_array_equal(self.mean, expected)
        self.write("test.csv", self.table[60:, :2])
        self.refused([*TABLES, "--out", "x"], "test.csv has 2 columns", "3 inputs")
        self.write("test.csv", self.table[60:, :3], "angle,other,fixed")
        self.refused([*TABLES, "--out", "x"], "no column 'idle'")

    def test_exact_repeated_and_constant_targets(self):
        x = np.tile(np.linspace(-1, 1, 15), 2)
        for name in ("train.csv", "test.csv"):
            self.write(name, np.c_[x, x**3])
        self.assertLess(self.fit("exact", *MODE)["test_mse"], 1e-6)
        self.write("train.csv", np.c_[x, 0 * x + 3])
        for out, flags in (("mode", MODE), ("finite", QUICK)):
            self.assertIsNone(self.fit(out, *flags)["test_log_prob"])
            np.testing.assert_array_equal(self.mean, 3)

    def test_names_stay_text_in_the_report(self):
        for name in ("train.csv", "test.csv"):
            self.write(name, self.table, "<script>,$\\bad{$,c,<b>y")
        self.fit("out", *MODE[:-1], "--ard")
        page = (self.folder / "out" / "report.html").read_text()
        self.assertIn("&lt;script&gt;", page)
        self.assertNotIn("<script>", page)

    def test_predictions_survive_a_missing_python(self):
        with unittest.mock.patch.dict(os.environ, JEFFREYS_PYTHON=str(self.folder / "none")):
            self.assertTrue(self.fit("out", *MODE[:-1])["converged"])
        self.assertIn("no report", self.printed.stderr)

    def test_earlier_results_are_replaced_only_when_asked(self):
        self.fit("out", *QUICK)
        self.refused([*TABLES, "--out", "out", *MODE], "--overwrite")
        self.refused([*TABLES, "--out", "out", "--overwrite", "--hidden", 10**9], "give 1 to")
        self.assertTrue((self.folder / "out" / "trace.npy").exists())
        self.fit("out", *MODE, "--overwrite")
        self.assertFalse((self.folder / "out" / "trace.npy").exists())

    def test_bad_input_is_named(self):
        for flags, words in (
            ("--targets 4", "leaves no input"),
            ("--hidden many", "'many'"),
            ("--hidden inf --noise t", "Gaussian noise only"),
            ("--hidden inf --activation gelu", "no kernel for gelu"),
            ("--depth 2", "--hidden inf"),
            ("--noise t --degrees-of-freedom 1", "more than 2"),
        ):
            self.refused([*TABLES, "--out", "out", *flags.split()], words)
        (self.folder / "train.csv").write_text("x,y\n1,2\n3,n/a\n")
        self.refused([*TABLES, "--out", "out"], "train.csv: row 3, column 2 ('y') is missing")

    def test_the_examples_arrays_are_drawn(self):
        random = np.random.default_rng(1)
        shapes = dict(gaussian=(5, 5), stable_1=(5, 5), stable_2=(5, 5), wiggles_2=(3, 9),
                      wiggles_20=(3, 9), posterior_10=(22, 9), posterior_100=(22, 9),
                      data_10=(2, 10), data_100=(2, 100), widths=(11, 12))
        for name, shape in shapes.items():
            np.save(self.folder / name, random.uniform(size=shape))
        script = REPOSITORY / "examples" / "cli" / "figures" / "neal.py"
        subprocess.run([sys.executable, "-B", script, self.folder], check=True, capture_output=True)
        self.assertEqual(len(list(self.folder.glob("*.png"))), 4)


class LongJob(JobTest):
    def tables(self, train, test, periods=1):
        random = np.random.default_rng(1)
        for name, rows in ("train.csv", train), ("test.csv", test):
            x = random.random(rows)
            y = np.sin(2 * np.pi * periods * x) + 0.05 * random.normal(size=rows)
            np.savetxt(self.folder / name, np.c_[x, y], "%.5f", ",")

    def results(self, out):
        """Every array's bytes, and the summary without its times."""
        folder = self.folder / out
        found = json.loads((folder / "summary.json").read_text())
        del found["seconds"], found["warmup_seconds"]
        self.assertFalse((folder / "regression.checkpoint").exists())
        return found | {path.name: path.read_bytes() for path in folder.rglob("*.npy")}

    def test_a_job_stopped_at_every_step_equals_an_unbroken_one(self):
        self.tables(100, 20, periods=6)  # each fit starts again, from shorter length scales
        brief = "--walkers 2 --warmup 10 --steps 2 --max-steps 4 --max-leaps 8 --no-report".split()
        for flags, restarts in (([*brief, "--noise", "t"], 1), ([*brief, "--hidden", "inf"], 1),
                                (MODE, 0)):
            self.tool(*TABLES, *flags, "--out", "whole", "--overwrite", "--threads", 1)
            shutil.rmtree(self.folder / "parts", ignore_errors=True)
            job = [*TABLES, *flags, "--out", "parts", "--resume", "--wall-time", 1e-9]
            jobs = 0
            while "Unfinished" in self.tool(*job, "--threads", 1 + jobs % 2).stdout:
                state, metadata = read_safetensors(self.folder / "parts/regression.checkpoint")
                jobs += 1
                self.assertLess(jobs, 300)
            self.assertEqual(metadata["jeffreys.regression_version"], "1")
            self.assertGreater(state["attempts"][restarts, 0], 1 - restarts)
            self.assertGreater(state["sums.count"][0, 0], 0)
            self.assertEqual(self.results("parts"), self.results("whole"))

    def test_a_locked_job_survives_signals_and_refuses_other_settings(self):
        self.tables(200, 20)
        job = [*TABLES, *"--warmup 100 --steps 100 --max-steps 0 --max-leaps 32".split(),
               "--threads", 1, "--no-report", "--out"]
        self.assertIn("afresh", self.tool(*job, "whole", "--resume").stderr)
        checkpoint = self.folder / "fit/regression.checkpoint"
        process = self.start(*job, "fit", "--checkpoint-every", 0)
        self.wait_for(checkpoint.exists)
        process.send_signal(signal.SIGSTOP)
        self.refused([*job, "fit", "--resume"], "locked")
        process.kill()
        process.wait()
        for number in signal.SIGINT, signal.SIGTERM:
            process = self.start(*job, "fit", "--resume")
            self.wait_for_line(process, "Resuming")
            self.stop(process, number)

        self.refused([*job, "fit"], "--resume", "--overwrite")
        self.refused([*job, "fit", "--resume", "--seed", 3], "seed was 0 and is now 3")
        whole = checkpoint.read_bytes()
        checkpoint.write_bytes(whole[:-1])
        self.refused([*job, "fit", "--resume"], "regression.checkpoint")
        checkpoint.write_bytes(whole)
        self.tool(*job, "fit", "--resume")
        self.assertIn("finished already", self.tool(*job, "fit", "--resume").stderr)
        self.tables(200, 20, periods=2)
        self.refused([*job, "fit", "--resume"], "data_hash was")
        self.assertEqual(self.results("fit"), self.results("whole"))

    def test_a_signal_cuts_a_long_step_short(self):
        for train, test, flags in (
            (3000, 2, [*MODE, "--depth", 100]),  # the kernel
            (6000, 2, [*MODE, "--activation", "relu"]),  # its factor and inverse
            (20_000, 2, ["--hidden", 400]),
            (400, 200_000, MODE),  # the prediction
        ):
            self.tables(train, test)
            process = self.start(*TABLES, *flags, "--out", train, "--threads", 1, "--resume")
            self.wait_for_line(process, "afresh")
            time.sleep(1)
            self.stop(process)
            self.assertTrue((self.folder / f"{train}/regression.checkpoint").exists())
            self.assertFalse((self.folder / f"{train}/summary.json").exists())

    def test_a_report_that_is_cut_short_leaves_no_child_and_is_drawn_at_the_resume(self):
        self.tables(30, 5)
        job = [*TABLES, *MODE[:-1], "--out", "fit", "--resume"]
        process = self.start(*job)
        self.wait_for(lambda: any("regression_report" in p for p in processes_in(self.folder)))
        self.stop(process)
        self.wait_for(lambda: not processes_in(self.folder))
        self.assertFalse((self.folder / "fit/report.html").exists())
        self.assertIn("Test squared error", self.tool(*job).stdout)
        self.assertTrue((self.folder / "fit/report.html").exists())

    def test_the_report_is_not_drawn_once_the_time_is_up(self):
        self.tables(30, 5)
        job = [*TABLES, *MODE[:-1], "--out", "fit", "--resume", "--wall-time", 1e-9]
        while not (self.folder / "fit/summary.json").exists():
            self.assertIn("Unfinished", self.tool(*job).stdout)
        self.assertFalse((self.folder / "fit/report.html").exists())
        self.assertIn("Test squared error", self.tool(*job).stdout)
        self.assertTrue((self.folder / "fit/report.html").exists())

    def test_a_table_too_large_for_the_memory_is_refused_with_a_size_that_fits(self):
        self.tables(9000, 2)
        job = [*TABLES, *MODE, "--threads", 1, "--out", "fit", "--wall-time", 1e-9]
        message = self.refused(job, "GB of memory", "finite network", memory=200 * 2**20)
        self.tables(int(message.split("at most ")[1].split(" training rows")[0]), 2)
        self.assertIn("Unfinished", self.tool(*job, memory=200 * 2**20).stdout)
        self.tables(10_001, 2)
        self.refused([*job, "--overwrite"], "limit of 10000")
