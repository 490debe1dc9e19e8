"""Writes small ONNX files, with no package but NumPy. Field numbers are those of onnx.proto."""

from pathlib import Path

import numpy as np


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def fields(*pairs):
    """Encodes (number, value) pairs. A list is a repeated field."""
    encoded = b""
    for number, values in pairs:
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                encoded += varint(number << 3) + varint(value)
            else:
                value = value.encode() if isinstance(value, str) else value
                encoded += varint(number << 3 | 2) + varint(len(value)) + value
    return encoded


def node(operator, inputs, output):
    return fields((1, inputs), (2, output), (3, f"{output}_node"), (4, operator))


def declared(name, shape):
    axes = [fields((2, "batch")), *(fields((1, size)) for size in shape)]
    return fields((1, name), (2, fields((1, fields((1, 1), (2, fields((1, axes))))))))


def write_onnx(path, inputs, nodes, weights, shape, external=None):
    """`inputs` has shapes by name, and the output is y. `external` names a file for weights."""
    tensors, outside = [], b""
    for name, values in weights.items():
        whole = values.dtype.kind == "i"
        raw = values.astype("<i8" if whole else "<f4").tobytes()
        tensors.append(fields((1, list(values.shape)), (2, 7 if whole else 1), (8, name)))
        if external and not whole:
            place = {"location": external, "offset": str(len(outside)), "length": str(len(raw))}
            tensors[-1] += fields((13, [fields((1, k), (2, v)) for k, v in place.items()]), (14, 1))
            outside += raw
        else:
            tensors[-1] += fields((9, raw))
    if external:
        (Path(path).parent / external).write_bytes(outside)
    graph = fields((1, nodes), (2, "mock"), (5, tensors),
                   (11, [declared(*item) for item in inputs.items()]), (12, declared("y", shape)))
    Path(path).write_bytes(fields((1, 8), (7, graph), (8, fields((2, 17)))))
    return path


class Mock:
    """y = last(tanh(z A + label L) B + b), in a given shape. Its Jacobians come from NumPy."""

    def __init__(self, size=3, shape=(12,), labels=0, last="Sigmoid", hidden=8):
        random = np.random.default_rng(1)
        outputs = int(np.prod(shape))
        sizes = {"A": (size, hidden), "L": (labels, hidden), "B": (hidden, outputs), "b": outputs}
        self.weights = {k: 0.6 * random.normal(size=v).astype("f4") for k, v in sizes.items()}
        self.shape, self.last = shape, last

    def write(self, path, external=None):
        weights = {**self.weights, "shape": np.array([-1, *self.shape])}
        inputs = {"z": (len(weights["A"]),)}
        nodes = [node("MatMul", ["z", "A"], "sums")]
        if len(weights["L"]):
            inputs["label"] = (len(weights["L"]),)
            nodes.append(node("Gemm", ["label", "L", "sums"], "labelled"))
        else:
            del weights["L"]
        nodes += [node("Tanh", ["labelled" if "L" in weights else "sums"], "hidden"),
                  node("Gemm", ["hidden", "B", "b"], "logits"),
                  node(self.last, ["logits"], "flat"), node("Reshape", ["flat", "shape"], "y")]
        return write_onnx(path, inputs, nodes, weights, self.shape, external)

    def logits(self, points, label=()):
        """The values before the last function, and their tangents."""
        first, labels, second, bias = (w.astype(float) for w in self.weights.values())
        hidden = np.tanh(points @ first + np.array(label) @ labels)
        return hidden @ second + bias, (first * (1 - hidden**2)[:, None]) @ second

    def log_volumes(self, points, label=(), rank=None, noise="gaussian"):
        """Of a mock that ends in a sigmoid."""
        z, tangents = self.logits(points, label)
        log_p, log_q = -np.logaddexp(0, -z), -np.logaddexp(0, z)
        log_variance = {"gaussian": 0, "bernoulli": log_p + log_q, "poisson": log_p}[noise]
        slopes = np.exp(log_p + log_q - log_variance / 2)
        values = np.linalg.svd(tangents * slopes[:, None], compute_uv=False)
        return np.log(values[:, :rank]).sum(1)
