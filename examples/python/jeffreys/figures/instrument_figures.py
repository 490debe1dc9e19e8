"""Distances to the boundary, and curvature."""

from __future__ import annotations

import numpy as np
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from run_folder import Array, Record, Run
from style import KINDS, Axes, Drawing, key_above, panels, ranks


def groups_of(run: Run, instrument: str) -> list[Record]:
    groups: list[Record] = run.geometry.get(instrument, {}).get("groups", [])
    return groups


def staircase(axes: Axes, values: Array, kind: str) -> None:
    ordered = np.sort(values)
    axes.step([ordered[0], *ordered], [0, *ranks(ordered) / len(ordered)], where="post",
              color=KINDS[kind][1], linewidth=1.5)


def boundary(run: Run) -> Drawing | None:
    groups = groups_of(run, "boundary")
    if not groups:
        return None
    axes = panels(1, 1, 3, 5.5)[0, 0]
    for group in groups:
        staircase(axes, run.array(f"geometry/boundary_{group['name']}"), group["name"])
    axes.set(xlabel="distance to the region's wall, along the manifold",
             ylabel="share of points no further")
    axes.xaxis.set_major_locator(MaxNLocator(5))
    key_above(axes, [group["name"] for group in groups])
    return Drawing(
        axes.figure,
        "Distance to the boundary",
        "The length of the shortest path found from a point to the wall of the region, to about 2%"
        " where it settled. A shorter one may exist. Unlike depth, this tells points apart in many"
        " dimensions. The wall is the region's, so another region gives other distances. Where the"
        " manifold is thin in some direction, every point is near the wall across it.",
    )


def curvature(run: Run) -> Drawing | None:
    groups = groups_of(run, "curvature")
    if not groups:
        return None
    names = {0: "mean sectional curvature", 1: "length of the mean curvature"}
    if len(run.names) == 1:
        del names[0]
    grid = panels(1, len(names), 3, 1.5 + 3.2 * len(names))[0]
    tables = [run.array(f"geometry/curvature_{group['name']}") for group in groups]
    for axes, (column, name) in zip(grid, names.items()):
        for group, table in zip(groups, tables):
            staircase(axes, table[:, column], group["name"])
        sizes = np.abs(np.vstack(tables)[:, column])
        if sizes.max() > 30 * np.median(sizes) > 0:
            axes.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(np.median(sizes))))
            axes.xaxis.get_major_locator().set_params(numticks=6)
            axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        # Rounding should not look like a spread.
        least = 0.02 * np.median(np.vstack(tables)[:, 1]) ** (2 - column)
        if np.ptp(axes.get_xlim()) < 2 * least:
            axes.set_xlim(np.mean(axes.get_xlim()) + least * np.array([-1, 1]))
            axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.set_xlabel(name)
    grid[0].set_ylabel("share of points with no more")
    key_above(grid[0], [group["name"] for group in groups])
    caption = (
        "The mean curvature tells how the manifold bends in the space of outputs: its length is 1/r"
        " on a sphere or a circle of radius r.")
    if 0 in names:
        caption += (
            " The sectional curvature, here averaged over all planes at a point, is that of the"
            " manifold itself: 1/r\N{SUPERSCRIPT TWO} on the sphere, 0 on a rolled sheet, and"
            " negative on a saddle.")
    return Drawing(grid[0].figure, "Curvature", caption)
