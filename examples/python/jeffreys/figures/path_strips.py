"""Draws the outputs along each shortest path, above those along the straight line.

Usage: path_strips.py FOLDER INTO
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import numpy as np
from matplotlib import colormaps

from lifeline import follow_tool
from pictures import Layout
from run_folder import Array
from style import Axes, counted, panels, ranks


def length_text(length: float | None) -> str:
    return "cannot be decoded" if length is None else f"length {length:.4g}"


def draw_curves(axes: Axes, rows: Array) -> None:
    for row, colour in zip(rows, colormaps["viridis"](np.linspace(0, 0.9, len(rows)))):
        axes.plot(ranks(row), row, ".-" if len(row) < 30 else "-", color=colour, linewidth=1)
    counted(axes, "output")


def main(folder: Path, into: Path) -> None:
    record = json.loads((folder / "strips/strips.json").read_text(encoding="utf-8"))
    outputs = np.load(folder / "strips/outputs.npy")
    count = len(outputs)
    layout = Layout(**record["picture"]) if record["picture"] else None
    if layout:
        height = 0.3 + min(0.78 * layout.height / layout.width, 2)
        grid = panels(2 * count, 1, 0.3 + 2 * count * height).reshape(count, 2)
    else:
        grid = panels(count, 2, 0.3 + 2 * count, sharey="row")
    for index, (pair, both, row) in enumerate(zip(record["pairs"], outputs, grid)):
        verdict = "" if pair["settled"] else " (not settled)"
        titles = [f"pair {index}, shortest path found: {length_text(pair['length'])}{verdict}",
                  f"pair {index}, straight line: {length_text(pair['line'])}"]
        for axes, rows, title in zip(row, both, titles):
            axes.set_title(title, loc="left", pad=3)
            if layout:
                axes.imshow(layout.colours(rows, both), interpolation="nearest")
                axes.set_axis_off()
            else:
                draw_curves(axes, rows)
    figure = grid[0, 0].figure
    figure.suptitle("Outputs at equal distances along each path"
                    + ("" if layout else ", from dark to light"))
    (into / "figures").mkdir(exist_ok=True)
    figure.savefig(into / "figures/paths.png")


if __name__ == "__main__":
    follow_tool()
    main(Path(sys.argv[1]), Path(sys.argv[2]))
