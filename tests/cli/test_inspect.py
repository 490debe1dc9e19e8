"""jeffreys inspect."""

import re
import shlex

import numpy as np
from support import ONES, ToolTest, dense_layers, write_safetensors


def chain(sizes, names):
    return dense_layers(sizes, names.split(","))


def batch_norm(name, width):
    parts = "weight", "bias", "running_mean", "running_var"
    return {f"{name}.{part}": np.ones(width, np.float32) for part in parts}


class Inspect(ToolTest):
    def suggested(self, tensors):
        """The suggested decoder and encoder, after checking that those flags load."""
        path = write_safetensors(self.folder / "m.safetensors", tensors)
        lines = re.findall(r"^  (--.*)    \(", self.tool("inspect", path).stdout, re.MULTILINE)
        flags = shlex.split(" ".join(lines).replace("ACT", "tanh"))
        self.assertIn("Decoder: ", self.tool("inspect", path, *flags).stdout)
        return flags[1::4]

    def test_a_complete_file_is_described(self):
        printed = self.tool("inspect", ONES).stdout
        self.assertRegex(printed, r"decoder.4.weight +F32 +\(784, 100\)")
        self.assertIn("Decoder: 10-100-100-784 with sigmoid,sigmoid,sigmoid", printed)
        self.assertNotIn("Suggested", printed)

    def test_layers_are_found_under_common_names(self):
        for decoder, encoder, sizes in [
            ("fc3,fc4", "fc1,fc21", (2, 9, 20)),
            ("fc4,fc5,fc6", "fc1,fc2,fc3", (2, 9, 9, 20)),
            ("fc9,fc10,fc11", "fc6,fc7,fc8", (2, 9, 30, 20)),
            ("dec.0,dec.2,dec.4", "enc.0,enc.2,mu", (2, 30, 9, 20)),
            ("decoder.stem,decoder.hidden,decoder.head", "encoder.a,encoder.b,mu", (2, 9, 9, 20)),
            ("decoder_input,decoder.0,final", "encoder.0,encoder.2,fc_mu", (2, 5, 9, 20)),
        ]:
            with self.subTest(decoder):
                tensors = chain(sizes, decoder) | chain(sizes[::-1], encoder)
                tensors |= chain(sizes[1::-1], "fc_logvar")
                self.assertEqual(self.suggested(tensors), [decoder, encoder])

    def test_batch_normalisations_join_their_layers(self):
        tensors = chain((2, 9, 20), "fc3,fc4") | chain((20, 9, 2), "fc1,fc2")
        tensors |= batch_norm("bn1", 9) | batch_norm("bn3", 9)
        self.assertEqual(self.suggested(tensors), ["fc3,bn3,fc4", "fc1,bn1,fc2"])
        tensors = chain((2, 9, 9, 20), "net.0,net.2,net.5") | batch_norm("net.3", 9)
        self.assertEqual(self.suggested(tensors), ["net.0,net.2,net.3,net.5"])

    def test_a_bare_sequential(self):
        self.assertEqual(self.suggested(chain((2, 9, 20), "0,2")), ["0,2"])

    def test_names_stay_text(self):
        name = "it's $(a) b;c"
        self.assertEqual(self.suggested(chain((2, 9), name)), [name])
        path = write_safetensors(self.folder / "m", chain((2, 9), "a\x1b[2J"), {"\x07": "\x1b"})
        self.assertTrue(self.tool("inspect", path).stdout.replace("\n", "").isprintable())

    def test_a_convolution_is_pointed_out(self):
        tensors = chain((2, 9), "fc") | {"up.weight": np.ones((9, 1, 3, 3), np.float32)}
        path = write_safetensors(self.folder / "m", tensors)
        self.assertIn("'up' is a convolution", self.tool("inspect", path).stdout)
