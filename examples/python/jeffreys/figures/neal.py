"""Draws the arrays that the examples neal_pictures and born_or_learned left in a folder.

Usage: neal.py FOLDER
"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from style import BLUE, COLOURS, DASHES, GREY, ORANGE, counted, log_scale, panels, ranks


def prior_surfaces(folder: Path) -> Figure:
    row = panels(1, 3, 2.7)[0]
    titles = {
        "gaussian": "Gaussian, 10,000 units",
        "stable_1": "t(0.6), 500 and 300 units",
        "stable_2": "the same, another seed",
    }
    for axes, (name, title) in zip(row, titles.items()):
        picture = axes.imshow(np.load(folder / f"{name}.npy"), origin="lower", extent=(-1, 1) * 2)
        axes.set(title=title, xlabel="input 1", xticks=(-1, 0, 1), yticks=(-1, 0, 1))
        axes.figure.colorbar(picture, shrink=0.7)
    row[0].set_ylabel("input 2")
    figure: Figure = row[0].figure
    return figure


def prior_wiggles(folder: Path) -> Figure:
    row = panels(1, 2, 2.6, sharey=True)[0]
    for axes, scale in zip(row, (2, 20)):
        for curve, colour in zip(np.load(folder / f"wiggles_{scale}.npy"), COLOURS):
            axes.plot(np.linspace(-1, 1, len(curve)), curve, color=colour, linewidth=1)
        axes.set(title=f"hidden weights and biases of scale {scale}", xlabel="input")
    row[0].set_ylabel("output")
    figure: Figure = row[0].figure
    return figure


def posterior_functions(folder: Path) -> Figure:
    row = panels(1, 2, 3, sharey=True)[0]
    for axes, count in zip(row, (10, 100)):
        truth, mean, *functions = np.load(folder / f"posterior_{count}.npy")
        grid = np.linspace(-1, 1, len(mean))
        lines = axes.plot(grid, np.transpose(functions), color=BLUE, linewidth=0.5, alpha=0.4)
        lines[0].set_label("20 posterior functions")
        axes.plot(grid, mean, color="black", label="posterior mean")
        axes.plot(grid, truth, "--", color=GREY, label="true function")
        axes.plot(*np.load(folder / f"data_{count}.npy"), "o", color=ORANGE, ms=3, label="data")
        axes.set(title=f"{count} points", xlabel="input", ylim=(-2, 3))
    row[0].set_ylabel("output")
    row[1].legend(loc="lower right")
    figure: Figure = row[0].figure
    return figure


def prior_manifolds(folder: Path) -> Figure:
    trained, shuffled, *drawn = np.load(folder / "widths.npy")
    row = panels(1, 3, 2.9, sharey=True)[0]
    for axes, scale in zip(row, sorted({one[1] for one in drawn})):
        curves = [(one, f"{one[0]:g} units", "-") for one in drawn if one[1] == scale]
        curves += [(trained, "trained", DASHES[1]), (shuffled, "trained, shuffled", DASHES[2])]
        for (one, name, dashes), colour in zip(curves, [*COLOURS[:3], "black", GREY]):
            axes.plot(ranks(one[2:]), one[2:] / one[2], dashes, color=colour, label=name)
        axes.set_title(f"weight scale {scale:g}")
        counted(axes, "principal axis")
    log_scale(row[0])
    row[0].set_ylabel("width over the first")
    row[0].legend(loc="lower left")
    figure: Figure = row[0].figure
    return figure


def main(folder: Path) -> None:
    needs = {
        prior_surfaces: "stable_2",
        prior_wiggles: "wiggles_20",
        posterior_functions: "data_100",
        prior_manifolds: "widths",
    }
    ready = [draw for draw, name in needs.items() if (folder / f"{name}.npy").exists()]
    if not ready:
        sys.exit(f"{folder} has nothing to draw; run neal_pictures or born_or_learned in it first")
    for draw in ready:
        draw(folder).savefig(folder / f"{draw.__name__}.png", dpi=110)
        print(f"Wrote {folder / draw.__name__}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "."))
