"""Keras 3 models. It is imported only once the user has imported Keras."""

from pathlib import Path
from typing import Any

import keras
import numpy as np

from ._arrays import Array
from ._foreign import Foreign, Shape, from_numpy


def from_keras(model: Any, owner: Any, shape: Shape | None, inside: Array,
               fixed: dict[str, Any]) -> Foreign:
    """`model` is the layer `owner`, or one of its methods."""
    inputs = getattr(model, "inputs", None) or []
    free = [one for one in inputs if one.name not in fixed]
    if len(free) > 1 or len(inputs) - len(free) < len(fixed):
        raise TypeError(f"the model's inputs are {[one.name for one in inputs]}; give a value for"
                        " each but the code, as a keyword")
    if shape is None and not free and inside.ndim == 0:
        raise ValueError("the size of the model's input cannot be seen; give dimension=")
    shape = shape or (tuple(free[0].shape[1:]) if free else inside.shape)
    held = {one.name: keras.ops.convert_to_tensor(np.reshape(fixed[one.name], (1, *one.shape[1:])),
                                                  one.dtype) for one in inputs if one.name in fixed}

    def decode(codes: Any) -> Any:
        given = keras.tree.map_structure(lambda one: held.get(one.name, codes),
                                         model.input) if held else codes
        found = model(given, training=False) if model is owner else model(given)
        if keras.tree.is_nested(found):
            raise TypeError("the model has several outputs, and must have one")
        return found

    example = np.resize(inside, shape)
    if keras.backend.backend() == "torch":
        from ._torch import from_torch
        return from_torch(decode, owner, shape, inside, {}, batch_axes=[True])
    if keras.backend.backend() == "jax":
        from ._jax import from_jax
        found = from_jax(lambda code: decode(code[None]), example)
    else:
        found = from_numpy(lambda code: keras.ops.convert_to_numpy(decode(code[None])), example)

    def export(path: Path) -> None:
        model.export(str(path), format="onnx", verbose=False)

    found.export, found.fixed = export if isinstance(model, keras.Model) else None, fixed
    return found
