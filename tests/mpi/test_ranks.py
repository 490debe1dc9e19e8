"""The MPI executor, with every rank on this machine."""

import os
import subprocess
import tempfile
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


class Ranks(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="jeffreys-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def launch(self, ranks, *arguments, program="mpi_ranks", succeeds=True):
        done = subprocess.run(
            [os.environ["MPIEXEC"], "-n", str(ranks), PROGRAMS / program, *map(str, arguments)],
            cwd=self.folder, env={**os.environ, **OPEN_MPI}, stdin=subprocess.DEVNULL,
            capture_output=True, text=True, timeout=200,
        )
        self.assertEqual(done.returncode == 0, succeeds, done.stdout + done.stderr)
        return done

    def test_any_ranks_and_threads_give_the_serial_bytes(self):
        self.launch(1, "serial", 30, 0)
        self.launch(1, "one", 30, 1)
        self.launch(2, "two", 30, 2)
        self.launch(3, "three", 30, 1)
        self.launch(3, "changed", 12, 1)
        self.launch(2, "changed", 30, 1)
        for name in ("chain.npy", "log_prob.npy", "log_likelihood.npy", "blobs.npy"):
            expected = (self.folder / "serial" / name).read_bytes()
            for run in ("one", "two", "three", "changed"):
                self.assertEqual((self.folder / run / name).read_bytes(), expected, run)

    def test_an_exception_on_one_rank_ends_all_with_its_message(self):
        for rank in (0, 2):
            message = self.launch(3, f"run{rank}", 100, 1, rank, succeeds=False).stderr
            self.assertIn('threw "the solver gave up" at step', message)
            message = self.launch(3, f"early{rank}", 100, 1, rank, "early", succeeds=False).stderr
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
