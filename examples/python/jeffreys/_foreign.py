"""A model in another framework, as functions of NumPy rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import Array, as_floats

Batch = Callable[[Array], Array]
Shape = tuple[int, ...]


@dataclass
class Foreign:
    framework: str
    example: Array  # a flat point at which it works
    outputs: Batch
    jacobians: Batch | None  # points by outputs by inputs; without them, differences
    accuracy: float  # the rounding of its numbers
    export: Callable[[Path], None] | None = None  # writes ONNX
    fixed: dict[str, Any] = field(default_factory=dict)  # inputs that the export leaves open
    obstacle: str = ""  # why it has no export

    def nearby(self, count: int, spread: float) -> Array:
        normals = np.random.default_rng(0).normal(size=(count, self.example.size))
        points: Array = self.example + spread * normals * np.maximum(np.abs(self.example), 1)
        return points

    def has_sound_jacobians(self) -> bool:
        """Whether they run, and agree with differences. A detached tensor gives wrong ones."""
        if self.jacobians is None:
            return False
        points = self.nearby(5, 0.01)
        step = self.accuracy ** (1 / 3) * np.random.default_rng(1).normal(size=points.shape[1]) / 4
        try:
            slopes = self.jacobians(points) @ step
        except Exception:  # whatever the framework cannot differentiate
            return False
        changes = (self.outputs(points + step) - self.outputs(points - step)) / 2
        noise = 10 * self.accuracy * np.linalg.norm(self.outputs(points), axis=1)
        allowed = 0.05 * np.linalg.norm(changes, axis=1) + noise
        return int(np.sum(np.linalg.norm(slopes - changes, axis=1) > allowed)) <= 2  # kinks


def rounding_of(values: Any) -> float:
    dtype = np.asarray(values).dtype
    return float(np.finfo(dtype if dtype.kind == "f" else np.float64).eps)


def from_numpy(function: Callable[[Array], Any], example: Array) -> Foreign:
    def outputs(points: Array) -> Array:
        rows = [as_floats(function(point.reshape(example.shape)), "the model's output").flatten()
                for point in points]
        return rows[0][None] if len(rows) == 1 else np.array(rows)

    return Foreign("NumPy", example.ravel(), outputs, None, rounding_of(function(example.copy())))
