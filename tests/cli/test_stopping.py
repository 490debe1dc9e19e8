"""Signals, wall times and locks, for the jobs other than sampling's own steps."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from unittest import mock

import numpy as np

from support import TOOL, ToolTest


def processes_in(folder):
    """The command lines of the processes that work in a folder."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if (entry / "cwd").resolve() == folder.resolve():
                found.append((entry / "cmdline").read_text())
        except OSError:
            pass
    return found


class JobTest(ToolTest):
    """Starts and stops jobs. It has no tests, so other files may import it."""

    def start(self, *arguments):
        process = subprocess.Popen([TOOL, *map(str, arguments)], cwd=self.folder, text=True,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def wait_for(self, condition):
        deadline = time.monotonic() + 200
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def wait_for_line(self, process, words):
        while words not in (line := process.stderr.readline()):
            self.assertTrue(line, f"the job ended before it said '{words}'")

    def stop(self, process, number=signal.SIGTERM):
        """The limit is on the job's processor time, which a busy machine does not stretch."""
        def ticks():
            fields = Path(f"/proc/{process.pid}/stat").read_text().rsplit(")")[-1].split()
            return int(fields[11]) + int(fields[12])

        before = ticks()
        process.send_signal(number)
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        self.assertLess(ticks() - before, 2 * os.sysconf("SC_CLK_TCK"))
        self.assertEqual(process.wait(), 128 + number)


class Stopping(JobTest):
    def contents(self, folder):
        return {path.name: path.read_bytes() for path in (self.folder / folder).iterdir()
                if path.name != "checkpoint.safetensors"}

    def test_a_signal_cuts_measuring_short(self):
        job = ["sample", self.small_model((2, 4, 30_000)), "--box=-2,2", "--out", "run",
               "--threads", 1, "--warmup", 10, "--walkers", 64, "--move", "stretch", "--resume"]
        process = self.start(*job, "--steps", 10**9)
        chain = self.folder / "run/chain.npy"
        self.wait_for(lambda: chain.exists() and chain.stat().st_size > 10**6)
        self.stop(process)
        summary = json.loads((self.folder / "run/summary.json").read_text())
        self.assertEqual((summary["stop_reason"], summary["converged"]), ("signal", False))
        self.assertEqual(summary["steps"], len(np.load(chain)))
        self.assertIn("not measured", summary["reasons"][0])
        self.refused(["report", "run"], "--resume")

    def test_a_report_leaves_no_child(self):
        self.tool("sample", self.small_model(), "--out", "run", "--warmup", 20, "--steps", 50)
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGKILL:
            process = self.start("report", "run", "--threads", 2)
            self.wait_for(lambda: sum("draw.py" in line for line in processes_in(self.folder)) > 1)
            self.refused(["report", "run"], "locked")
            if number == signal.SIGKILL:
                process.kill()
            else:
                self.stop(process, number)
            self.wait_for(lambda: not processes_in(self.folder))
            self.assertFalse((self.folder / "run/report.html").exists())
            self.assertFalse((self.folder / "run/.jeffreys-drawing/report.html").exists())

    def test_a_report_leaves_no_child_while_it_looks_for_python(self):
        python = self.folder / "python"
        python.write_text("#!/bin/sh\nexec sleep 60\n")
        python.chmod(0o755)
        with mock.patch.dict(os.environ, JEFFREYS_PYTHON=str(python)):
            process = self.start("report", "run")
        self.wait_for(lambda: any("sleep" in line for line in processes_in(self.folder)))
        self.stop(process)
        self.assertEqual(processes_in(self.folder), [])

    def test_a_report_is_not_drawn_once_its_time_is_up(self):
        self.tool("sample", self.small_model(), "--out", "run", "--warmup", 20, "--steps", 50)
        job = ["report", "run", "--resume", "--wall-time", 1e-9]
        self.assertIn("Unfinished", self.tool(*job).stdout)
        self.assertFalse((self.folder / "run/report.html").exists())
        self.tool(*job)
        self.assertTrue((self.folder / "run/report.html").exists())

    def test_a_report_in_pieces_equals_one_made_at_once(self):
        self.tool("sample", self.small_model(), "--out", "run", "--warmup", 50, "--steps", 100)
        shutil.copytree(self.folder / "run", self.folder / "whole")
        self.tool("report", "whole", "--all")
        jobs = 1
        while "Unfinished" in self.tool("report", "run", "--all", "--resume", "--wall-time",
                                        1e-9).stdout:
            jobs += 1
            self.assertLess(jobs, 20)
        self.assertGreater(jobs, 3)
        self.assertEqual(self.contents("run/geometry"), self.contents("whole/geometry"))
        self.assertTrue((self.folder / "run/report.html").exists())

    def test_training_is_locked_and_goes_on_to_the_same_file(self):
        np.save(self.folder / "data.npy", np.random.default_rng(1).random((600, 25)))
        job = "train sda --data data.npy --sizes 20,2 --epochs 1500 --threads 1 --resume".split()
        self.tool(*job, "--out", "whole")
        self.assertIn("wall_time", self.tool(*job, "--out", "m", "--wall-time", 1e-9).stdout)
        process = self.start(*job, "--out", "m")
        self.wait_for_line(process, "Resuming")
        process.send_signal(signal.SIGSTOP)
        self.refused([*job, "--out", "m"], "locked")
        process.send_signal(signal.SIGCONT)
        self.stop(process)
        self.assertFalse((self.folder / "m").exists())
        self.tool(*job, "--out", "m")
        self.assertIn("finished already", self.tool(*job, "--out", "m").stderr)
        self.refused([*job, "--out", "m", "--seed", 7], "seed was 1")
        self.assertEqual((self.folder / "m").read_bytes(), (self.folder / "whole").read_bytes())
        self.assertEqual(set(os.listdir(self.folder)), {"data.npy", "m", "whole"})

    def test_training_keeps_a_file_that_was_saved_meanwhile_and_its_own_work(self):
        np.save(self.folder / "data.npy", np.random.default_rng(1).random((600, 25)))
        job = "train sda --data data.npy --sizes 20,2 --epochs 1500 --threads 1 --out m".split()
        process = self.start(*job, "--overwrite")
        self.wait_for_line(process, "Training on")
        process.send_signal(signal.SIGSTOP)
        (self.folder / "m").write_text("the user's")
        process.send_signal(signal.SIGCONT)
        self.assertIn("has appeared or changed", process.stderr.read())
        self.assertEqual(process.wait(), 2)
        self.refused([*job, "--resume"], "move it")
        self.assertEqual((self.folder / "m").read_text(), "the user's")
        (self.folder / "m").unlink()
        self.assertIn("Resuming", self.tool(*job, "--resume").stderr)
        self.tool("inspect", "m")

    def test_every_job_has_one_rule_on_the_time_between_checkpoints(self):
        table = np.random.default_rng(1).random((30, 3))
        np.save(self.folder / "data.npy", table)
        np.savetxt(self.folder / "table.csv", table, delimiter=",")
        self.small_model()
        for job in ("sample model.safetensors --warmup 5 --steps 5 --out run",
                    "train sda --data data.npy --sizes 2 --epochs 2 --out m",
                    "regress table.csv --predict table.csv --hidden inf --optimise-above 0"
                    " --no-report --out fit"):
            for bad in "-1", "nan":
                self.refused([*job.split(), f"--checkpoint-every={bad}"], "0 or a positive number")
            self.tool(*job.split(), "--checkpoint-every=0")

    def test_a_signal_ends_an_epoch_that_would_take_minutes(self):
        np.save(self.folder / "data.npy", np.random.default_rng(1).random((20_000, 50)))
        process = self.start(*"train sda --data data.npy --out m --sizes 2000,2000,2 --threads 1"
                             " --batch-size 1 --pretraining-epochs 0".split())
        self.wait_for_line(process, "Training on")
        self.stop(process)

    def test_without_flock_a_job_warns_and_goes_on(self):
        source = "#include <errno.h>\nint flock(int f, int how) { errno = ENOSYS; return -1; }"
        subprocess.run("cc -shared -fPIC -x c - -o unlocked.so".split(), input=source, text=True,
                       cwd=self.folder, check=True)
        os.environ["LD_PRELOAD"] = str(self.folder / "unlocked.so")
        self.addCleanup(os.environ.pop, "LD_PRELOAD")
        done = self.tool("sample", self.small_model(), "--out", "run", "--warmup", 5, "--steps", 5)
        self.assertIn("warning: cannot lock run", done.stderr)
