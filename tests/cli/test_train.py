"""jeffreys train."""

import gzip
import subprocess
import time

import numpy as np
from support import TOOL, ToolTest, idx_bytes, read_safetensors


class Train(ToolTest):
    def setUp(self):
        super().setUp()
        place = np.random.default_rng(1).random((600, 1))
        self.curves = np.exp(-(((np.linspace(0, 1, 25) - place) / 0.2) ** 2))
        images = idx_bytes(np.round(255 * self.curves).reshape(-1, 5, 5))
        (self.folder / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
        (self.folder / "train-labels-idx1-ubyte").write_bytes(idx_bytes(np.arange(600) % 2))

    def command(self, *flags, data=".", kind="ones"):
        return ["train", kind, "--data", data, "--out", "m", "--sizes", "20,2", *flags]

    def train(self, *flags, **more):
        self.done = self.tool(*self.command("--overwrite", *flags, **more))
        return read_safetensors(self.folder / "m")

    def test_the_saved_codes_decode_to_the_training_examples(self):
        tensors, metadata = self.train("--batch-size", 10, "--rate", 0.02,
                                       "--pretraining-rate", 0.02)
        values = tensors["codes"]
        for layer in "decoder.0", "decoder.2":
            sums = values @ tensors[f"{layer}.weight"].T + tensors[f"{layer}.bias"]
            values = 1 / (1 + np.exp(-sums))
        ones = self.curves[1:500:2]
        self.assertLess(((values - ones) ** 2).mean(), ones.var(axis=0).mean() / 20)
        self.assertEqual((metadata["box"], metadata["jeffreys.label"]), ("0,1", "1"))
        self.assertIn("epoch 150 of 150: validation error", self.done.stderr)
        self.assertIn("Encoder: 25-20-2", self.tool("inspect", "m").stdout)

    def test_labels_and_validation_choose_the_examples(self):
        tensors, metadata = self.train("--epochs", 1, "--all-labels", "--validation", 0)
        self.assertEqual(len(tensors["codes"]), 600)
        self.assertNotIn("jeffreys.label", metadata)
        self.assertEqual(self.train("--epochs", 1, "--label", 0)[1]["jeffreys.label"], "0")
        self.refused(self.command("--overwrite", "--label", 7), "no examples with label 7")

    def test_only_the_seed_changes_the_file(self):
        def written(*flags):
            self.train("--epochs", 2, "--pretraining-epochs", 2, "--optimizer", "sgd", *flags)
            return (self.folder / "m").read_bytes()

        self.assertEqual(written("--threads", 1), written())
        self.assertNotEqual(written("--seed", 2), written())

    def test_the_deep_kinds_have_a_linear_code_and_use_every_class(self):
        for kind in "sda", "dbn":
            tensors, metadata = self.train("--batch-size", 10, "--rate", 0.02, kind=kind)
            self.assertEqual(metadata["encoder.activations"], "sigmoid,linear")
            self.assertNotIn("box", metadata)
            self.assertEqual(len(tensors["codes"]), 500)
            error = float(self.done.stdout.split("in training, ")[1].split()[0])
            self.assertLess(error, self.curves.var(axis=0).sum() / 20)

    def test_a_reduction_is_a_model_like_any_other(self):
        self.train("--epochs", 5, kind="sda")
        reduce = ["train", "reduction", "m", "--out", "less"]
        self.refused(reduce, "smaller code")
        self.tool(*reduce, "--sizes", 1)
        self.assertIn("Decoder: 1-2-20-25", self.tool("inspect", "less").stdout)
        self.tool("sample", "less", "--out", "run", "--warmup", 20, "--steps", 20)
        self.refused(["train", "reduction", self.small_model(), "--out", "x"], "encoder")

    def test_a_killed_training_resumes_to_the_same_file(self):
        command = self.command("--epochs", 1500, "--dropout", 0.1, kind="dbn")
        self.assertIn("starts afresh", self.tool(*command, "--resume").stderr)
        whole = (self.folder / "m").rename(self.folder / "whole").read_bytes()

        checkpoint = self.folder / "m.checkpoint"
        with subprocess.Popen([TOOL, *map(str, command), "--checkpoint-every=0"], cwd=self.folder,
                              stderr=subprocess.DEVNULL) as process:
            while not checkpoint.exists() and process.poll() is None:
                time.sleep(0.05)
            process.kill()
        self.refused(command, "unfinished training", "--resume")
        self.refused([*command, "--resume", "--seed", 2], "seed was 1")
        self.assertIn("Resuming", self.tool(*command, "--resume", "--threads", 1).stderr)
        self.assertEqual((self.folder / "m").read_bytes(), whole)
        self.assertFalse(checkpoint.exists())

    def test_unbounded_data_need_a_linear_output(self):
        np.save(self.folder / "wide.npy", 3 * self.curves - 1)
        self.refused(self.command(data="wide.npy"), "wide.npy", "linear output")
        metadata = self.train("--epochs", 1, "--output-activation", "linear", data="wide.npy")[1]
        self.assertEqual(metadata["decoder.activations"], "sigmoid,linear")

    def test_bad_flags_are_refused_and_nothing_is_lost(self):
        for flag, value, word in [
            ("--epochs", -1, "epochs"),
            ("--corruption", 1, "corruption"),
            ("--rate", "nan", "rate"),
            ("--batch-size", 0, "batch size"),
            ("--validation", 1, "--validation"),
            ("--dropout", 1, "dropout"),
            ("--l1", -1, "penalty"),
            ("--whiten", "pca", "zca"),
        ]:
            self.refused(self.command(f"{flag}={value}"), word)
        (self.folder / "m").write_text("earlier")
        self.refused(self.command(), "--overwrite")
        self.assertEqual((self.folder / "m").read_text(), "earlier")
