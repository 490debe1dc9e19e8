"""How wide the manifold is, by each instrument."""

from __future__ import annotations

import numpy as np

from run_folder import Run
from style import (
    ABOVE,
    BLUE,
    COLOURS,
    GREY,
    MARKERS,
    ORANGE,
    RED,
    Axes,
    Drawing,
    cloud,
    counted,
    label,
    log_scale,
    name_axes,
    panels,
    ranks,
    strip_above,
)

ENDS = {
    "edge of the region": ("o", "black"),
    "degenerate metric": ("X", RED),
    "model failure": ("s", ORANGE),
    "step limit": ("^", GREY),
    "full length": ("D", GREY),
}


def widths(run: Run) -> Drawing:
    left, right = panels(1, 2, 3.4)[0]
    for i, layer in enumerate(reversed(run.layers)):
        table = run.layer("widths", -1 - i)
        look = dict(color=COLOURS[i % 7], marker=MARKERS[i % 7], markersize=3.5, zorder=20 - i)
        look.update(linewidth=1.8 if i == 0 else 0.8)
        left.errorbar(ranks(table), table[:, 0], table[:, 1], label=layer["name"], **look)
        right.plot(ranks(table), table[:, 2], **look)
    if "distinct_widths" in run.folds:
        distinct = run.used["distinct_widths"] = np.array(run.folds["distinct_widths"], dtype=float)
        left.errorbar(ranks(distinct), distinct,
                      np.array(run.folds["distinct_width_errors"], dtype=float), fmt="o--",
                      color=BLUE, mfc="white", markersize=3.5, label="output, without repeats")
    for axes, name in ((left, "width (standard deviation)"), (right, "range")):
        axes.set_ylabel(name)
        counted(axes, "principal axis")
        log_scale(axes)
    left.figure.legend(**strip_above(left, len(run.layers) + ("distinct_widths" in run.folds)))
    return Drawing(
        left.figure,
        "Widths",
        "The spread of the samples along their principal axes, at each layer. The bars are standard"
        " errors, often smaller than the markers. A hyper-ribbon's fall by a large factor at each"
        " step. A hyperball's are nearly level, but so are those of a curled sheet.",
    )


def spectrum(run: Run) -> Drawing:
    lowest, low, median, high, highest = run.array("geometry/spectrum")
    axes = panels(1, 1, 3, 5.5)[0, 0]
    place = ranks(median)
    axes.vlines(place, lowest, highest, color=BLUE, linewidth=1, label="90% of samples")
    axes.vlines(place, low, high, color=BLUE, linewidth=4, label="half of them")
    axes.plot(place, median, "o", color=ORANGE, markersize=4, label="median")
    axes.set_ylabel("eigenvalue of the Fisher metric")
    counted(axes, "eigenparameter, stiffest first")
    log_scale(axes)
    axes.legend(**ABOVE)
    return Drawing(
        axes.figure,
        "Spectrum of the metric",
        "How sharply the output responds to each combination of parameters, over the samples."
        " A sloppy model's eigenvalues span many decades. Unlike widths, they depend on the units"
        " of the parameters.",
    )


def coordinates(run: Run) -> Drawing:
    record = run.geometry["coordinates"]
    grid = panels(2, 1, 3.8, sharex=True)[:, 0]
    place = np.arange(len(run.names))
    unused = np.isin(place, record["unused"])
    for axes, name, title in zip(grid, ("spread", "effect"), ("standard deviation", "effect")):
        values = run.array(f"geometry/coordinate_{name}")
        axes.bar(place[~unused], values[~unused], color=BLUE, label="used")
        if unused.any():
            axes.plot(place[unused], values[unused], "X", color=RED, label="unused", clip_on=False)
        axes.set(ylabel=title, ylim=(0, None))
    grid[0].legend(**ABOVE)
    counted(grid[1], "coordinate")
    if len(place) <= 40:
        names = [label(name) for name in run.names]
        grid[1].set_xticks(place, names, rotation=90 if len("".join(names)) > 70 else 0)
    return Drawing(
        grid[0].figure,
        "Use of the coordinates",
        f"Above, how much each coordinate varies among the {record['of']}. Below, how far the"
        " output moves when that coordinate is held at its mean. One with under a twentieth of the"
        " largest effect counts as unused.",
    )


def against_ranges(run: Run, axes: Axes, name: str, legend: str) -> None:
    ranges, found = run.layer("widths")[:, 2], run.array(f"geometry/{name}")
    axes.plot(ranks(ranges), ranges, "s--", color=GREY, markersize=3.5, label="principal range")
    axes.plot(ranks(found), found, "o-", color=RED, markersize=3.5, label=legend)
    axes.set_ylabel("width")
    log_scale(axes)
    axes.legend(**ABOVE)


def slices(run: Run) -> Drawing:
    found = run.array("geometry/slice_widths")
    shown = sorted({int(k) for k in np.linspace(0, len(found) - 2, min(len(found) - 1, 3))})
    grid = panels(2, 2, 6).ravel() if len(shown) > 1 else panels(1, 2, 3).ravel()
    against_ranges(run, grid[0], "slice_widths", "slice")
    counted(grid[0], "slice, or principal axis")
    for axes, k in zip(grid[1:], shown):
        cloud(axes, run.array(f"geometry/slice_{k}"), "samples")
        half = run.slices["thickness"] * found[k] / 2
        axes.axvspan(-half, half, color=ORANGE, alpha=0.35, linewidth=0, label="next slab")
        axes.set(xlabel=f"direction {k + 1}", ylabel=f"direction {k + 2}")
        axes.set_title(f"inside {k} slab{'s' * (k > 1)}" if k else "the whole", loc="left")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    for axes in grid[1 + len(shown):]:
        axes.axis("off")
    return Drawing(
        grid[0].figure,
        "Slices",
        "Each width joins the two furthest samples of a section. The next section is sampled anew"
        f" in a slab across their {run.slices['cut']}, {run.slices['thickness']:g} of that width"
        " thick. Widths that drop far below the principal ranges show a thin direction that bending"
        " had hidden.",
    )


def geodesics(run: Run) -> Drawing:
    left, right = panels(1, 2, 3.9, width_ratios=(3, 2))[0]
    paths = run.array("geometry/geodesic_fan")
    cloud(left, run.layer("samples")[:, :2], "samples", 0.5)
    left.plot(paths[:, :, 0].T, paths[:, :, 1].T, color="black", linewidth=0.6)
    for end, (marker, colour) in ENDS.items():
        tips = paths[[ray["end"] == end for ray in run.geodesics["fan"]], -1]
        if len(tips):
            left.plot(*tips.T, marker, color=colour, markersize=4.5, label=end)
    left.legend(handletextpad=0.1, **ABOVE)
    name_axes(left)
    against_ranges(run, right, "geodesic_widths", "geodesic")
    counted(right, "eigenparameter, or principal axis")
    return Drawing(
        left.figure,
        "Geodesics",
        "Left: the straightest paths from a central sample, over the samples in blue; each marker"
        " says why its path ended. Right: the length of the geodesic through that sample along each"
        " eigenparameter. A short one may be a thin direction, or may have curved into a wall.",
    )
