"""What the tests of the tool share. The environment variable JEFFREYS names the program."""

import json
import os
import resource
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED = REPOSITORY.parent / "shared"
ONES = REPOSITORY / "examples" / "data" / "ones.safetensors"
TOOL = os.path.abspath(os.environ["JEFFREYS"])
FULL_LENGTH = bool(os.environ.get("JEFFREYS_FULL_LENGTH"))  # for the runs that then take minutes

DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "I64": "<i8", "BF16": "<u2"}


def safetensors_bytes(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def write_safetensors(path, tensors, metadata=None):
    """Writes arrays in their own types; uint16 stands for the bits of BF16."""
    names = {np.dtype(code): name for name, code in DTYPES.items()}
    header = {"__metadata__": metadata} if metadata else {}
    data = b""
    for name, values in tensors.items():
        offsets = [len(data), len(data) + values.nbytes]
        header[name] = dict(dtype=names[values.dtype], shape=values.shape, data_offsets=offsets)
        data += values.tobytes()
    Path(path).write_bytes(safetensors_bytes(header, data))
    return path


def read_safetensors(path):
    """Returns the tensors and the metadata."""
    raw = Path(path).read_bytes()
    start = 8 + struct.unpack("<Q", raw[:8])[0]
    header = json.loads(raw[8:start])
    metadata = header.pop("__metadata__", {})
    tensors = {}
    for name, entry in header.items():
        begin, end = (start + offset for offset in entry["data_offsets"])
        values = np.frombuffer(raw[begin:end], DTYPES[entry["dtype"]])
        tensors[name] = values.reshape(entry["shape"]).copy()
    return tensors, metadata


def idx_bytes(values):
    """An IDX file of unsigned bytes."""
    header = struct.pack(f">HBB{values.ndim}I", 0, 8, values.ndim, *values.shape)
    return header + values.astype(np.uint8).tobytes()


def dense_layers(sizes, names=None, seed=1):
    """The state dict of a random network, by default under decoder.0, decoder.2, ..."""
    random = np.random.default_rng(seed)
    names = names or [f"decoder.{2 * i}" for i in range(len(sizes) - 1)]
    tensors = {}
    for name, inputs, outputs in zip(names, sizes, sizes[1:]):
        weight = random.normal(size=(outputs, inputs)) / np.sqrt(inputs)
        tensors[f"{name}.weight"] = weight.astype(np.float32)
        tensors[f"{name}.bias"] = random.normal(scale=0.3, size=outputs).astype(np.float32)
    return tensors


class ToolTest(unittest.TestCase):
    """Runs the tool in `self.folder`, which is new and empty for each test."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="jeffreys-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def tool(self, *arguments, status=0, memory=None, timeout=600):
        """Checks the exit status and returns the process. `memory` caps its bytes."""

        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

        done = subprocess.run(
            [TOOL, *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=timeout,
            preexec_fn=cap if memory else None,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def refused(self, arguments, *words, **limits):
        """Checks that the tool exits with 2 and a message that has all the words."""
        message = self.tool(*arguments, status=2, **limits).stderr
        for word in words:
            self.assertIn(str(word), message)
        return message

    def small_model(self, sizes=(3, 8, 16), activations="tanh,sigmoid", tensors=None, **metadata):
        """Writes a random decoder with any further tensors and metadata, and returns its path."""
        return write_safetensors(
            self.folder / "model.safetensors",
            {**dense_layers(sizes), **(tensors or {})},
            {"decoder.activations": activations, **metadata},
        )
