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

    def has_sound_jacobians(self, steps: Array | None = None) -> bool:
        """Whether they run, and agree with differences. A detached tensor gives wrong ones."""
        if self.jacobians is None:
            return False
        usual = self.accuracy ** (1 / 3)
        offsets, moves = np.random.default_rng(1).normal(size=(2, 5, self.example.size))
        points = (self.nearby(5, 0.01) if steps is None
                  else self.example + 0.01 * offsets * steps / usual)
        moves *= (usual if steps is None else steps) / 4
        try:
            slopes = np.einsum("noi,ni->no", self.jacobians(points), moves)
            changes = (self.outputs(points + moves) - self.outputs(points - moves)) / 2
            noise = 10 * self.accuracy * np.abs(self.outputs(points))
        except Exception:  # whatever the framework cannot differentiate
            return False
        gaps = np.maximum(np.abs(slopes - changes) - noise - np.median(noise), 0)
        wrong = np.linalg.norm(gaps, axis=1) > 0.05 * np.linalg.norm(changes, axis=1)
        some_wrong = gaps > 0.25 * np.sqrt(np.mean(changes**2, axis=0))  # a small output counts too
        return bool(max(wrong.sum(), some_wrong.sum(axis=0).max()) <= 2)  # kinks


def are_alike(found: Array, right: Array, accuracy: float) -> bool:
    """Points by outputs. Each output is held to its own range, so a small one counts too."""
    sizes = np.abs(right).max(axis=0)
    allowed = (np.minimum(1e-3 * np.ptp(right), 1e-2 * np.ptp(right, axis=0))
               + 16 * max(accuracy, 1e-7) * (sizes + np.median(sizes)))
    return found.shape == right.shape and bool(np.all(np.abs(found - right) <= allowed))


def rounding_of(values: Any) -> float:
    dtype = np.asarray(values.detach().cpu() if hasattr(values, "detach") else values).dtype
    return float(np.finfo(dtype if dtype.kind == "f" else np.float64).eps)


def from_numpy(function: Callable[[Array], Any], example: Array) -> Foreign:
    def outputs(points: Array) -> Array:
        rows = [as_floats(function(point.reshape(example.shape)), "the model's output").flatten()
                for point in points]
        return rows[0][None] if len(rows) == 1 else np.array(rows)

    return Foreign("NumPy", example.ravel(), outputs, None, rounding_of(function(example.copy())))
