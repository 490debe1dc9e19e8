"""A decoder with random weights, for the scripts beside this one."""

import json
import struct
from pathlib import Path

import numpy as np


def write_random_model(path: Path, inputs: int, hidden: int, outputs: int,
                       encoder: bool = False) -> Path:
    """One hidden layer of tanh units, sigmoid outputs, 2,000 codes, and perhaps an encoder."""
    shapes = {
        "decoder.0.weight": (hidden, inputs),
        "decoder.1.weight": (outputs, hidden),
        "codes": (2000, inputs),
    }
    metadata = {"decoder.activations": "tanh,sigmoid"}
    if encoder:
        shapes["encoder.0.weight"] = (inputs, outputs)
        metadata["encoder.activations"] = "tanh"
    header: dict[str, object] = {"__metadata__": metadata}
    random, data = np.random.default_rng(1), b""
    for name, shape in shapes.items():
        raw = random.normal(scale=0.3, size=shape).astype("<f4").tobytes()
        header[name] = dict(dtype="F32", shape=shape, data_offsets=[len(data), len(data + raw)])
        data += raw
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
    return path
