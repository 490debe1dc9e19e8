"""What the release left unfinished is finished by the same command."""

import numpy as np

from released import STORED, StoredTest, summary_of, support
from stored_runs import TRAINING, sample_command

HAMILTONIAN = "hamiltonian(target_acceptance 0.55, max_leaps 256, dense_metric_up_to 64)"
SETTINGS = "ladder", "temperatures", "thin", "seed", "region", "parameter_names"


def state_of(folder):
    return support.read_safetensors(folder / "checkpoint.safetensors")[0]


class Resume(StoredTest):
    def check_resumes(self, run, stopped_at, **expected):
        old, new = STORED / run, self.folder / run
        self.assertIn(f"at step {stopped_at} ", self.tool(*sample_command(run)).stderr)

        before, after = summary_of(old), summary_of(new)
        expected.update({key: before[key] for key in SETTINGS}, stop_reason="steps")
        self.assertEqual({key: after[key] for key in expected}, expected)
        self.assertGreater(after["evaluations"], before["evaluations"])
        for name in "chain.npy", "log_prob.npy", "log_likelihood.npy":
            stored, whole = np.load(old / name), np.load(new / name)
            self.assertEqual(whole.shape, (after["steps"] // after["thin"], *stored.shape[1:]))
            self.assertEqual(whole[:len(stored)].tobytes(), stored.tobytes(), name)
            self.assertTrue(np.isfinite(whole).all(), name)
        if stopped_at > after["warmup"]:
            for name in "tuning", "betas":
                self.assertEqual(state_of(new)[name].tobytes(), state_of(old)[name].tobytes(), name)

    def test_hamiltonian_in_warmup(self):
        self.check_resumes("in_warmup", 90, move=HAMILTONIAN, walkers=24, warmup=150, steps=60)

    def test_hamiltonian_after_warmup(self):
        self.check_resumes("after_warmup", 160, move=HAMILTONIAN, walkers=24, warmup=150, steps=60)

    def test_relu_keeps_differential_evolution(self):
        self.check_resumes("relu", 1967, move="de", walkers=32, warmup=1500, steps=2000)

    def test_unbounded_sigmoid_keeps_the_pivot_move(self):
        self.check_resumes("unbounded", 1006, move="pivot", walkers=8, warmup=600, steps=1000)

    def test_an_adapted_ladder_keeps_its_move_and_rungs(self):
        self.check_resumes("ladder", 153, move=HAMILTONIAN, walkers=24, warmup=150, steps=30)

    def test_training(self):
        progress = self.tool(*TRAINING).stderr
        self.assertNotIn("epoch 16 of 40", progress)  # the checkpoint is of epoch 19
        self.assertIn("epoch 40 of 40", progress)
        self.assertFalse((self.folder / "unfinished.safetensors.checkpoint").exists())
        codes = support.read_safetensors(self.folder / "unfinished.safetensors")[0]["codes"]
        np.testing.assert_allclose(codes[0], [0.536952, 0.871552, 0.474879], atol=1e-3)

    def test_an_unfinished_training_replaces_no_file_that_it_does_not_know(self):
        out = self.folder / "unfinished.safetensors"
        for contents in b"the user's", (STORED / "trained.safetensors").read_bytes():
            out.write_bytes(contents)
            self.refused(TRAINING, "unfinished.safetensors", "move it")
            self.assertEqual(out.read_bytes(), contents)

    def test_a_finished_training_is_not_taken_for_another(self):
        job = "train ones --out trained.safetensors --resume --data".split()
        said = self.tool(*job, "images.npy", "--sizes", "5,3").stderr
        self.assertIn("finished already", said)
        self.assertIn("could not be compared", said)
        self.refused([*job, "images.npy", "--sizes", "6,3"], "sizes differ")
        self.refused([*job, "images.npy", "--sizes", "5,3", "--validation", 0.5], "examples")
        self.refused([*job, "images.npy", "--sizes", "5,3", "--output-activation", "linear"],
                     "activations differ")
        images = np.load(self.folder / "images.npy")
        np.save(self.folder / "images.npy", images[::-1])
        self.refused([*job, "images.npy", "--sizes", "5,3"], "other data")

    def test_a_finished_regression_is_not_taken_for_another(self):
        job = ("regress table.csv --predict table.csv --out regression --hidden 3 --ard --walkers 2"
               " --steps 10 --max-steps 10 --no-report --resume").split()
        said = self.tool(*job).stderr
        self.assertIn("finished already", said)
        self.assertIn("could not be compared in full", said)
        self.refused([*job, "--seed", 5], "seed was 0")
        table = self.folder / "table.csv"
        rows = table.read_text()
        table.write_text(rows.replace("x,y", "x,z"))
        self.refused(job, "target_names was")
        table.write_text(rows.replace("-0.534", "-0.634"))
        self.refused(job, "other numbers")
