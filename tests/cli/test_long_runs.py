"""Signals, kills, full disks, locks, readers and export, on runs of the tool."""

import json
import os
import random
import resource
import signal
import subprocess
import time

import emcee
import numpy as np

from support import TOOL, ToolTest

FILES = ("chain.npy", "log_prob.npy", "log_likelihood.npy")


class LongRuns(ToolTest):
    def setUp(self):
        super().setUp()
        self.job = ["sample", self.small_model(), "--box=-2,2", "--temperatures", 3, "--threads", 1,
                    "--adapt-ladder", "--walkers", 8, "--warmup", 100, "--resume"]

    def start(self, *arguments, **options):
        process = subprocess.Popen(
            [TOOL, *map(str, self.job + list(arguments))], cwd=self.folder,
            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        while "disk space" not in (line := process.stderr.readline()):
            self.assertTrue(line, "the run ended before it began")
        return process

    def summary(self, run):
        return json.loads((self.folder / run / "summary.json").read_text())

    def assert_ends_as_unbroken(self, run):
        path = self.folder / run / "chain.npy"
        steps = 200 + (len(np.load(path, mmap_mode="r")) if path.exists() else 0)
        self.tool(*self.job, "--out", run, "--steps", steps)
        self.tool(*self.job, "--out", "unbroken", "--steps", steps)
        for name in FILES:
            self.assertEqual((self.folder / run / name).read_bytes(),
                             (self.folder / "unbroken" / name).read_bytes())

    def test_signals_stop_at_a_step_and_resume(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.start("--out", "run", "--steps", 10**12)
            time.sleep(0.05)
            process.send_signal(number)
            self.assertEqual(process.wait(100), 128 + number)
            self.assertEqual(self.summary("run")["stop_reason"], "signal")
        self.assert_ends_as_unbroken("run")

    def test_kills_at_any_moment_resume(self):
        moments = random.Random(1)
        for _ in range(25):
            process = self.start("--out", "run", "--steps", 10**12, "--checkpoint-every", 0.002)
            time.sleep(moments.uniform(0, 0.04))
            process.kill()
            process.wait()
        self.assert_ends_as_unbroken("run")

    def test_a_failed_write_is_named_and_resumes(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (50_001, 50_001))

        process = self.start("--out", "run", "--steps", 10**12, "--checkpoint-every", 0.01,
                             preexec_fn=limit_files)
        self.assertIn("cannot write run/chain.npy", process.stderr.read())
        self.assertEqual(process.wait(100), 1)
        self.assert_ends_as_unbroken("run")

    def test_numpy_reads_whole_steps_while_a_second_writer_is_refused(self):
        self.start("--out", "run", "--steps", 10**12, "--checkpoint-every", 0.01)
        self.refused(self.job + ["--out", "run"], "locked")
        seen = np.zeros((0, 8, 3))
        lengths = set()
        deadline = time.monotonic() + 100
        while len(lengths) < 10 and time.monotonic() < deadline:
            time.sleep(0.005)
            if (self.folder / "run/chain.npy").exists():
                chain = np.load(self.folder / "run/chain.npy")
                np.testing.assert_array_equal(chain[:len(seen)], seen)
                self.assertTrue(np.all((chain != 0) & (abs(chain) <= 2)))
                seen = chain
                lengths.add(len(chain))
        self.assertEqual(len(lengths), 10)
        self.assertFalse((self.folder / "run/summary.json").exists())

    def test_wall_time_and_target_ess_stop_a_run(self):
        done = self.tool(*self.job, "--out", "run", "--steps", 10**12, "--wall-time", 0.01)
        self.assertIn("starting afresh", done.stderr)
        self.assertEqual(self.summary("run")["stop_reason"], "wall_time")
        self.tool(*self.job, "--out", "run", "--steps", 10**12, "--target-ess", 500)
        summary = self.summary("run")
        self.assertEqual((summary["stop_reason"], summary["converged"]), ("target_ess", True))
        self.assertGreaterEqual(summary["min_ess"], 500)

    def test_a_run_just_short_of_its_target_ess_goes_on(self):
        # Here the principal components mix slowest, so the verdict depends on their axes.
        job = ["sample", self.small_model((4, 24, 16)), "--unbounded", "--walkers", 4, "--warmup",
               100, "--threads", 1, "--resume", "--out", "run"]
        for steps in (1024, 1280, 1536, 1792, 2048):  # lengths at which the rule is asked
            self.tool(*job, "--steps", steps)
            target = self.summary("run")["min_ess"] + 0.001
            self.tool(*job, "--steps", steps + 1, "--target-ess", target)
            self.assertEqual(self.summary("run")["stop_reason"], "steps")

    def test_changed_settings_are_refused_by_name(self):
        self.tool(*self.job, "--out", "run", "--steps", 10)
        self.refused(self.job + ["--out", "run", "--seed", 5], "seed was '0' and is now '5'")
        self.refused(self.job + ["--out", "run", "--move", "stretch"], "move was 'hamiltonian")
        self.refused(self.job + ["--out", "run", "--activations", "tanh,tanh"], "the model was")
        self.refused([a for a in self.job if a != "--box=-2,2"] + ["--out", "run"], "region was")
        wider = [a if a != "--box=-2,2" else "--box=-2,2.0000001" for a in self.job]
        self.refused(wider + ["--out", "run"], "2.0000001")
        self.refused(self.job[:-1] + ["--out", "run"], "--resume", "--overwrite")

    def test_closed_streams_put_no_message_in_a_file(self):
        for closed in (1, 2), (0, 1, 2):
            run = f"run{len(closed)}"
            subprocess.run([TOOL, *map(str, self.job), "--out", run, "--steps", "20"], check=True,
                           cwd=self.folder, preexec_fn=lambda: list(map(os.close, closed)))
            self.assert_ends_as_unbroken(run)

    def test_a_header_ahead_of_its_rows_resumes(self):
        self.tool(*self.job, "--out", "run", "--steps", 20)
        for name in FILES:
            path = self.folder / "run" / name
            path.write_bytes(path.read_bytes().replace(b"(20,", b"(29,", 1) + bytes(12))
        self.tool(*self.job, "--out", "run", "--steps", 21)
        self.assert_ends_as_unbroken("run")

    def test_whole_numbers_are_read_as_people_write_them(self):
        self.tool(*self.job, "--out", "run", "--steps", "1e2", "--seed", "010", "--thin", "09")
        summary = self.summary("run")
        self.assertEqual((summary["steps"], summary["seed"], summary["thin"]), (100, 10, 9))
        for flag, word in [("--steps", "1.5"), ("--steps", "1e30"), ("--seed", "-1"),
                           ("--seed", 2**64), ("--thin", "1e-1"), ("--steps", "")]:
            self.refused([*self.job, "--out", "other", flag, word], flag, "whole number")

    def test_emcee_opens_and_continues_an_export(self):
        self.tool(*self.job, "--out", "run", "--steps", 60, "--thin", 2)
        self.tool("export", "run", "--emcee", "run.h5")
        self.refused(["export", "run", "--emcee", "run.h5"], "--overwrite")
        self.refused(["export", "nowhere", "--emcee", "other.h5"], "nowhere", "not a run folder")
        backend = emcee.backends.HDFBackend(self.folder / "run.h5")
        chain = np.load(self.folder / "run/chain.npy")
        np.testing.assert_array_equal(backend.get_chain(), chain)
        np.testing.assert_array_equal(backend.get_log_prob(),
                                      np.load(self.folder / "run/log_prob.npy"))
        sampler = emcee.EnsembleSampler(8, 3, lambda x: -x @ x / 2, backend=backend)
        np.testing.assert_allclose(sampler.acceptance_fraction, self.summary("run")["acceptance"])
        sampler.run_mcmc(None, 5)
        self.assertEqual(backend.get_chain().shape, (35, 8, 3))
        np.testing.assert_array_equal(backend.get_chain()[:30], chain)
