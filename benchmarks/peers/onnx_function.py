"""The reference graphs as functions in JAX and in PyTorch, by each one's own layers."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import onnx
import torch
import torch.nn.functional as layers

Operators = dict[str, Callable[..., Any]]


def sliced(x: Any, starts: Any, ends: Any, axes: Any = (0,), **_: Any) -> Any:
    assert list(axes) == [0]
    return x[int(starts[0]):int(ends[0])]


def shuffled(x: Any, size: int, permute: Callable[[Any, tuple[int, ...]], Any]) -> Any:
    batch, _, height, width = x.shape
    parts = permute(x.reshape(batch, -1, size, size, height, width), (0, 1, 4, 2, 5, 3))
    return parts.reshape(batch, -1, height * size, width * size)


def jax_normalised(x: jax.Array, epsilon: float, axes: tuple[int, ...]) -> jax.Array:
    return (x - x.mean(axes, keepdims=True)) * jax.lax.rsqrt(x.var(axes, keepdims=True) + epsilon)


def new_shape(x: Any, _: Any, scales: Any, sizes: Any = None) -> tuple[int, ...]:
    return tuple(map(int, np.multiply(x.shape, scales) if sizes is None else sizes))


def jax_resized(x: jax.Array, *given: Any, mode: bytes, **_: Any) -> jax.Array:
    shape = new_shape(x, *given)
    if mode == b"linear":
        return jax.image.resize(x, shape, "linear")
    for axis in (2, 3):
        x = jnp.take(x, np.arange(shape[axis]) * x.shape[axis] // shape[axis], axis)
    return x


def by_channel(values: Any, x: Any) -> Any:
    return values.reshape(-1, *[1] * (x.ndim - 2))


SHARED: Operators = {
    "Constant": lambda value: onnx.numpy_helper.to_array(value),
    "Identity": lambda x: x,
    "Shape": lambda x: np.array(x.shape),
    "Gather": lambda x, index, axis: np.take(x, index, axis),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, tuple(axes)),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Slice": sliced,
    "Reshape": lambda x, shape, **_: x.reshape(
        [int(size) or x.shape[axis] for axis, size in enumerate(shape)]),
    "Gemm": lambda x, weight, bias, **_: x @ weight.T + bias,
    "Add": lambda a, b: a + b,
    "Mul": lambda a, b: a * b,
}

JAX: Operators = SHARED | {
    "Relu": jax.nn.relu,
    "LeakyRelu": lambda x, alpha: jax.nn.leaky_relu(x, alpha),
    "Sigmoid": jax.nn.sigmoid,
    "Tanh": jnp.tanh,
    "Gelu": lambda x, **_: jax.nn.gelu(x, approximate=False),
    "Conv": lambda x, weight, bias=np.zeros(1, np.float32), *, pads, strides, **_: jax.lax.conv(
        jnp.pad(x, [(0, 0), (0, 0), pads[::2], pads[1::2]]), weight, strides, "VALID"
    ) + by_channel(bias, x),
    "ConvTranspose": lambda x, weight, bias, pads, strides, **_: jax.lax.conv_transpose(
        x, weight, strides, [(weight.shape[2] - 1 - pads[0],) * 2] * 2,
        dimension_numbers=("NCHW", "OIHW", "NCHW"), transpose_kernel=True) + by_channel(bias, x),
    "InstanceNormalization": lambda x, scale, bias, epsilon: by_channel(scale, x) * jax_normalised(
        x, epsilon, tuple(range(2, x.ndim))) + by_channel(bias, x),
    "LayerNormalization": lambda x, scale, bias, epsilon, **_: scale * jax_normalised(
        x, epsilon, (-1,)) + bias,
    "Resize": jax_resized,
    "DepthToSpace": lambda x, blocksize, mode: shuffled(x, blocksize, jnp.transpose),
}

TORCH: Operators = SHARED | {
    "Relu": torch.relu,
    "LeakyRelu": lambda x, alpha: layers.leaky_relu(x, alpha),
    "Sigmoid": torch.sigmoid,
    "Tanh": torch.tanh,
    "Gelu": lambda x, **_: layers.gelu(x),
    "Conv": lambda x, weight, bias=None, *, pads, strides, **_: layers.conv2d(
        x, weight, bias, strides, pads[:2]),
    "ConvTranspose": lambda x, weight, bias, pads, strides, **_: layers.conv_transpose2d(
        x, weight, bias, strides, pads[:2]),
    "InstanceNormalization": lambda x, scale, bias, epsilon: layers.instance_norm(
        x, weight=scale, bias=bias, eps=epsilon),
    "LayerNormalization": lambda x, scale, bias, epsilon, **_: layers.layer_norm(
        x, x.shape[-1:], scale, bias, epsilon),
    "Resize": lambda x, *given, mode, **_: layers.interpolate(
        x, new_shape(x, *given)[2:], mode="bilinear" if mode == b"linear" else "nearest"),
    "DepthToSpace": lambda x, blocksize, mode: layers.pixel_shuffle(x, blocksize),
}


def load_function(path: Path, operators: Operators,
                  as_tensor: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """From a flat code to flat outputs. Shapes stay NumPy's, so they are constants of a trace."""
    graph = onnx.load(path).graph

    scales = {node.input[2] for node in graph.node if node.op_type == "Resize"}

    def held(name: str, value: Any) -> Any:
        is_weight = value.dtype == np.float32 and name not in scales
        return as_tensor(value.copy()) if is_weight else value

    known = {one.name: held(one.name, onnx.numpy_helper.to_array(one))
             for one in graph.initializer}
    code = next(one for one in graph.input if one.name not in known)
    shape = [1, *(axis.dim_value for axis in code.type.tensor_type.shape.dim[1:])]
    steps = []
    for node in graph.node:
        settings = {one.name: onnx.helper.get_attribute_value(one) for one in node.attribute}
        if node.op_type == "Constant":
            known[node.output[0]] = held(node.output[0], operators["Constant"](**settings))
        else:
            steps.append((operators[node.op_type], list(node.input), settings, node.output[0]))

    def decode(point: Any) -> Any:
        values: dict[str, Any] = known | {"": None, code.name: point.reshape(shape)}
        for operator, inputs, settings, output in steps:
            values[output] = operator(*(values[name] for name in inputs), **settings)
        return values[graph.output[0].name].reshape(-1)

    return decode
