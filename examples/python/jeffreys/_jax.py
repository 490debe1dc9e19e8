"""JAX functions. It is imported only once the user has imported JAX."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from ._arrays import Array
from ._foreign import Batch, Foreign, from_numpy, rounding_of


def on_batches(function: Callable[[Any], Any]) -> Batch:
    """Batches are padded to a power of two, since each new size is compiled anew."""
    compiled = jax.jit(jax.vmap(function))

    def call(points: Array) -> Array:
        count = len(points)
        padded = np.pad(points, ((0, (1 << (count - 1).bit_length()) - count), (0, 0)), "edge")
        return np.asarray(compiled(padded))[:count].astype(np.float64)

    return call


def from_jax(function: Callable[[Any], Any], example: Array) -> Foreign:
    def flat(point: Any) -> Any:
        return jax.numpy.ravel(jax.numpy.asarray(function(point.reshape(example.shape))))

    point = jax.numpy.asarray(example.ravel())
    try:
        jax.eval_shape(flat, point)
    except jax.errors.JAXTypeError:  # it branches on its input, or calls NumPy
        return from_numpy(lambda x: function(jax.numpy.asarray(x)), example)
    return Foreign("JAX", example.ravel(), on_batches(flat), on_batches(jax.jacfwd(flat)),
                   rounding_of(flat(point)))
