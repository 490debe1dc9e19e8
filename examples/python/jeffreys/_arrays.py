"""Users' arrays as the engine takes them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def as_floats(values: Any, name: str) -> Array:
    """Row-major doubles. There is no copy if they are that already."""
    if hasattr(values, "detach"):  # a torch tensor, which may be on a GPU
        values = values.detach().cpu()
        values = values if values.is_complex() else values.double()
    if isinstance(values, np.ma.MaskedArray) and np.any(values.mask):
        raise ValueError(f"{name} has masked entries; fill them or remove them")
    array = np.asarray(values)
    if not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise TypeError(f"{name} must be real numbers, and not of the type {array.dtype}")
    return np.asarray(array, dtype=np.float64, order="C")


def as_rows(values: Any, name: str, size: int) -> tuple[Array, tuple[int, ...]]:
    """Points along the last axis, as rows, and the shape of the other axes."""
    array = as_floats(values, name)
    if array.shape[-1:] != (size,):
        raise ValueError(f"{name} has the shape {array.shape}; its last axis must have the"
                         f" model's {size} coordinates")
    return array.reshape(-1, size), array.shape[:-1]
