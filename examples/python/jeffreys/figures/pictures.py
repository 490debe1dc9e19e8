"""Turns rows of outputs into strips of grey or colour pictures."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from run_folder import Array, Run


@dataclass
class Layout:
    height: int
    width: int
    channels: int = 1
    channels_first: bool = False
    black: float | None = None  # without these, the range of what is shown
    white: float | None = None

    def strip(self, rows: Array) -> Array:
        """Ten places for pictures, side by side, with NaN between. Colours are the last axis."""
        if self.channels_first:
            pictures = rows.reshape(-1, self.channels, self.height, self.width)
            pictures = pictures.transpose(0, 2, 3, 1)
        else:
            pictures = rows.reshape(-1, self.height, self.width, self.channels)
        tiles = np.full((10, self.height, self.width + 1, min(self.channels, 3)), np.nan)
        tiles[: len(rows), :, : self.width] = pictures[..., :3]
        return np.hstack(list(tiles))[:, :-1]

    def grey(self, rows: Array) -> Array:
        levels: Array = self.strip(rows).mean(axis=2)
        return levels

    def colours(self, rows: Array, beside: Array) -> Array:
        """Red, green and blue from 0 to 1, on one scale with the rows `beside`."""
        black = float(np.nanmin(beside)) if self.black is None else self.black
        white = float(np.nanmax(beside)) if self.white is None else self.white
        levels = np.clip((self.strip(rows) - black) / (white - black or 1), 0, 1)
        colours: Array = np.nan_to_num(levels * np.ones(3), nan=1)
        return colours


def layout_of(run: Run) -> Layout | None:
    """None if the outputs are drawn as curves."""
    if run.geometry.get("picture"):
        return Layout(**run.geometry["picture"])
    side = run.geometry["image_side"]
    return Layout(side, side) if side else None
