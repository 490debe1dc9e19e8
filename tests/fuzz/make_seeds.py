"""Writes a few valid files of each format for the fuzzers to start from.

Usage: make_seeds.py FOLDER; fills a subfolder of FOLDER for each fuzzer.
"""

import gzip
import json
import struct
import sys
from pathlib import Path

import numpy as np


def safetensors(shapes: dict[str, list[int]], metadata: dict[str, str]) -> bytes:
    """Tensors of ones, in half precision to keep the file short."""
    header: dict[str, object] = {"__metadata__": metadata}
    data = b""
    for name, shape in shapes.items():
        start, data = len(data), data + np.ones(shape, "<f2").tobytes()
        header[name] = {"dtype": "F16", "shape": shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header, separators=(",", ":")).encode()
    return struct.pack("<Q", len(text)) + text + data


def models() -> list[bytes]:
    dense = {"decoder.0.weight": [2, 1], "decoder.0.bias": [2], "decoder.3.weight": [3, 2]}
    norm = {f"decoder.1.{part}": [2] for part in ("weight", "running_mean", "running_var")}
    check = {"check.decoder.inputs": [1, 1], "check.decoder.outputs": [1, 3]}
    functions = {"decoder.activations": "leaky_relu:0.2,tanh"}
    more = {"encoder.layers": "e", "encoder.activations": "elu", "box": "0,1"}
    return [
        safetensors(dense | norm, functions | {"decoder.1.eps": "1e-3", "jeffreys.label": "1"}),
        safetensors(dense | norm, {"decoder.activations": "gelu,linear,silu"}),
        safetensors(dense | check, functions),
        safetensors(dense | {"e.weight": [1, 3], "codes": [2, 1]}, functions | more),
    ]


def checkpoint() -> bytes:
    names = "points reference reference_gradients tempered tempered_gradients blobs"
    shapes = {name: [2, 1] for name in f"{names} betas tuning accepted journey".split()}
    shapes |= {"swapped": [1, 1], "counts": [8, 1], "seconds": [1, 1]}
    return safetensors(shapes, {"checkpoint_version": "1", "setting.seed": "1"})


def field(number: int, contents: bytes) -> bytes:
    """A protobuf field of less than 16 KiB."""
    return bytes([number << 3 | 2, len(contents) & 127 | 128, len(contents) >> 7]) + contents


def graphs() -> list[bytes]:
    """ONNX's own small cases, with every input but the first as a weight."""
    found = []
    for case in sorted(Path("/usr/share/libonnx-testdata/data/node").glob("*")):
        inputs = [path.read_bytes() for path in sorted(case.glob("*_0/input_*.pb"))]
        if sum(map(len, inputs)) < 2000:
            weights = b"".join(field(5, tensor) for tensor in inputs[1:])
            found.append((case / "model.onnx").read_bytes() + field(7, weights))
    return found


def main() -> None:
    folder = Path(sys.argv[1])
    idx = struct.pack(">HBB3I", 0, 8, 3, 2, 2, 3) + bytes(range(12))
    seeds: dict[str, list[bytes]] = {
        "npy": [],
        "idx": [idx, gzip.compress(idx), gzip.compress(idx, compresslevel=0)],
        "safetensors": models(),
        "checkpoint": [checkpoint()],
        "onnx": graphs(),
    }
    for name, files in seeds.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, contents in enumerate(files):
            (folder / name / str(number)).write_bytes(contents)
    np.save(folder / "npy" / "c", np.ones((2, 3)))
    np.save(folder / "npy" / "fortran", np.ones((2, 3, 2), ">i2", order="F"))


if __name__ == "__main__":
    main()
