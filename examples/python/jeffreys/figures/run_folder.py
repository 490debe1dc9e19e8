"""Reads a run folder, and remembers which arrays a figure was drawn from."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Record = dict[str, Any]


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.used: dict[str, Array] = {}
        self.summary = self._record("summary.json")
        self.reduction = self._record("reduction/steps.json")
        self.overview = self._record("overview/overview.json")
        self.geometry = self._record("geometry/geometry.json")
        self.slices = self._record("geometry/slices.json")
        self.geodesics = self._record("geometry/geodesics.json")
        self.folds = max(  # of the report's search and the run's, the one that shows more
            self._record("geometry/folds.json"), self.summary,
            key=lambda one: ("overlap_example" in one, one.get("overlap_samples", 0)))
        self.names: list[str] = self.summary["parameter_names"]
        self.layers: list[Record] = self.geometry.get("layers", [])

    def is_even(self) -> bool:
        """Whether the samples are uniform over the manifold's volume."""
        summary = self.summary
        return bool(
            summary.get("rank", len(self.names)) == len(self.names)
            and summary.get("exponent", 1) == 1
            and (summary["region"] or {}).get("kind") in ("box", "ellipsoid")
            and "overlap_example" not in self.folds
        )

    def _record(self, name: str) -> Record:
        """Empty if there is no such file."""
        path = self.folder / name
        if not path.exists():
            return {}
        record: Record = json.loads(path.read_text(encoding="utf-8"))
        if record["format_version"] != 1:
            raise ValueError(f"{path} has a format that this version does not read")
        return record

    def array(self, name: str) -> Array:
        values: Array = np.load(self.folder / f"{name}.npy")
        self.used[Path(name).name] = values
        return values

    def listed(self, key: str) -> Array:
        """A list in the summary, with NaN for null."""
        self.used[key] = np.array(self.summary[key], dtype=float)
        return self.used[key]

    def layer(self, what: str, number: int = -1) -> Array:
        """An array of one layer, by default the output."""
        return self.array(f"geometry/layer_{number % len(self.layers)}_{what}")
