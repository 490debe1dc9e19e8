"""The MPI executor, with every rank on this machine."""

import json
import os
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import emcee
import numpy as np

PROGRAMS = Path(os.environ["JEFFREYS_BUILD"]) / "bin"
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


class Ranks(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="jeffreys-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, ranks, *arguments, program="mpi_ranks"):
        process = subprocess.Popen(
            [os.environ["MPIEXEC"], "-n", str(ranks), PROGRAMS / program, *map(str, arguments)],
            cwd=self.folder, env={**os.environ, **OPEN_MPI}, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
        )
        self.addCleanup(process.terminate)  # after a deadlock, this ends the ranks too
        return process

    def launch(self, ranks, *arguments, program="mpi_ranks", succeeds=True):
        process = self.start(ranks, *arguments, program=program)
        out, errors = process.communicate(timeout=200)
        self.assertEqual(process.returncode == 0, succeeds, out + errors)
        return subprocess.CompletedProcess(process.args, process.returncode, out, errors)

    def terminate(self, run, *words, to_ranks=True, to_mpirun=False):
        """Sends SIGTERM at step 20, checks that no rank is left, and returns mpirun's status."""
        process = self.start(3, run, 30, 1, "pause", *words)
        ranks = [int(word) for word in process.stdout.readline().split()]
        self.assertEqual(len(ranks), 3)
        for target in ranks[::-1] * to_ranks + [process.pid] * to_mpirun:
            os.kill(target, signal.SIGTERM)
        process.communicate(timeout=200)
        deadline = time.monotonic() + 20  # mpirun does not wait for those that it kills
        while any(map(is_running, ranks)):
            self.assertLess(time.monotonic(), deadline, "a rank outlived mpirun")
            time.sleep(0.05)
        return process.returncode

    def assert_serial_bytes(self, *runs):
        self.launch(1, "serial", 30, 0)
        for name in ("chain.npy", "log_prob.npy", "log_likelihood.npy", "blobs.npy"):
            expected = (self.folder / "serial" / name).read_bytes()
            for run in runs:
                self.assertEqual((self.folder / run / name).read_bytes(), expected, run)

    def test_any_ranks_and_threads_give_the_serial_bytes(self):
        self.launch(1, "one", 30, 1)
        self.launch(2, "two", 30, 2)
        self.launch(3, "three", 30, 1)
        self.launch(3, "changed", 12, 1)
        self.launch(2, "changed", 30, 1)
        self.assert_serial_bytes("one", "two", "three", "changed")

    def test_a_program_may_start_and_end_mpi_itself(self):
        cases = ["init", "init finalize_first", "init_thread finalize_first dismiss",
                 "init_thread environment", "finalize_first"]
        for words in cases:
            self.launch(3, words, 30, 1, *words.split())
        self.assert_serial_bytes(*cases)

    def assert_resumable(self, *runs, steps):
        for run in runs:
            summary = json.loads((self.folder / run / "summary.json").read_text())
            self.assertEqual(summary["stop_reason"], "signal", run)
            self.assertIn(summary["steps"], steps, run)
            self.launch(2, run, 30, 1)
        self.assert_serial_bytes(*runs)

    def test_a_signal_to_every_rank_or_to_mpirun_ends_with_a_checkpoint(self):
        self.assertEqual(self.terminate("ranks"), 0)
        self.assertEqual(self.terminate("own", "init", "finalize_first"), 0)
        # Now mpirun's status tells of its own signal.
        self.terminate("mpirun", to_ranks=False, to_mpirun=True)
        self.terminate("all", to_mpirun=True)
        self.assert_resumable("ranks", "own", "mpirun", "all", steps=[11])

    def test_a_root_that_is_interrupted_in_mid_batch_strands_no_rank(self):
        self.assertEqual(self.terminate("run", "late"), 0)
        self.assert_resumable("run", steps=range(11))  # the unfinished step is undone

    def test_a_signal_that_the_root_does_not_heed_ends_every_rank(self):
        self.assertNotEqual(self.terminate("run", "unheeded"), 0)

    def test_an_exception_on_one_rank_ends_all_with_its_message(self):
        for rank in (0, 2):
            message = self.launch(3, f"run{rank}", 100, 1, f"fail={rank}", succeeds=False).stderr
            self.assertIn('threw "the solver gave up" at step', message)
            message = self.launch(3, f"early{rank}", 100, 1, f"early={rank}", succeeds=False).stderr
            self.assertIn("the data are missing", message)

    def test_the_example_runs(self):
        self.assertIn("2 ranks", self.launch(2, program="example_mpi").stdout)

    def test_blobs_reach_emcee(self):
        self.launch(1, "run", 30, 1)
        export = [os.environ["JEFFREYS"], "export", "run", "--emcee", "run.h5"]
        subprocess.run(export, cwd=self.folder, check=True, capture_output=True)
        backend = emcee.backends.HDFBackend(self.folder / "run.h5")
        np.testing.assert_allclose(backend.get_blobs()[..., 0], backend.get_chain().sum(axis=2))
        sampler = emcee.EnsembleSampler(7, 3, lambda x: (-x @ x / 2, 1.0, 2.0), backend=backend)
        sampler.run_mcmc(None, 5)
        self.assertEqual(backend.get_blobs().shape, (35, 7, 2))
