"""The latent space as a map."""

from __future__ import annotations

import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.lines import Line2D

from run_folder import Array, Record, Run
from style import KINDS, RED, Axes, Drawing, cloud, label, name_axes, panels, strip_below

OUTLINED = [patheffects.withStroke(linewidth=2.4, foreground="white")]
SHADED = [patheffects.withStroke(linewidth=1.6, foreground="black", alpha=0.5)]


def dots(axes: Axes, points: Array, classes: Array) -> list[Line2D]:
    """Draws points in the colours of their classes, none over the others, and returns a legend."""
    kinds, index = np.unique(classes, return_inverse=True)
    colours = colormaps["tab10" if len(kinds) <= 10 else "tab20"]
    axes.scatter(*points.T, c=colours(index), s=np.clip(9000 / len(points), 5, 14), linewidths=0,
                 alpha=0.8, rasterized=True)
    return [Line2D([], [], linestyle="", marker="o", color=colours(i), label=f"class {kind:g}")
            for i, kind in enumerate(kinds)]


def plane_words(run: Run, record: Record) -> tuple[list[str], str]:
    """The names of the axes, and a sentence on the plane."""
    chosen = record["plane"] == "coordinates"
    names = [label(run.names[i]) for i in record["coordinates"]] if chosen else [
        "first direction of the code", "second direction of the code"]
    if len(run.names) == 2:
        return names, "The whole latent space."
    which = {"coordinates": "of two coordinates",
             "codes": "in which the data's codes vary most",
             "outputs": "that goes with the output's first two axes"}[record["plane"]]
    return names, (
        f"The plane {which}, through the mean of the {record['through']}; --plane chooses another."
        " Colours and ellipses are of the plane itself. Points and paths lie off it, in"
        f" {len(run.names)} dimensions, and are projected.")


def latent_map(run: Run) -> Drawing | None:
    record = run.geometry.get("map")
    if not record:
        return None
    frame, volumes, outlines, paths, samples, codes, classes, outputs, _, _ = (
        run.array(f"geometry/map_{name}") for name in
        "frame log_volume ellipses paths samples codes classes class_outputs axes origin".split())
    names, caption = plane_words(run, record)
    grid = panels(2, 2, 8.8, 8.5).ravel() if len(classes) else panels(1, 2, 4.9, 8.5)[0]

    shown = volumes[np.isfinite(volumes)]
    if len(shown):
        low = np.quantile(shown, 0.02)
        image = grid[0].imshow(np.maximum(volumes, low), extent=frame.T.ravel(), origin="lower",
                               aspect="auto", interpolation="nearest", vmin=low,
                               vmax=max(shown.max(), low + 0.1))  # so that rounding does not show
        grid[0].figure.colorbar(image, ax=grid[0], label="log volume", location="top", extend="min",
                                shrink=0.8)
    for outline in outlines:
        grid[0].plot(*outline.T, color="white", linewidth=0.9, path_effects=SHADED)
    cloud(grid[1], samples, "samples")
    kinds = ["samples"]
    if len(codes):
        cloud(grid[1], codes, "codes")
        kinds.append("codes")
    handles = [Line2D([], [], linestyle="", marker="o", color=KINDS[kind][1], label=KINDS[kind][0])
               for kind in kinds]
    for axes in grid[:2]:
        for path, facts in zip(paths, record["paths"]):
            axes.plot(*path.T, "-" if facts["settled"] else "--", color=RED, linewidth=1.3,
                      marker="o", markevery=[0, -1], markersize=3.5, path_effects=OUTLINED)
    caption += (
        " The log volume says how much the decoder magnifies the codes; white is outside the"
        " region. Each ellipse joins the codes whose outputs are equally far from its centre's. All"
        " are drawn to one size, and are narrow along the direction that moves the output most.")
    if np.isneginf(volumes).any():
        caption += " Where the decoder fails or has no volume, the colour is the darkest."
    if len(paths):
        handles.append(Line2D([], [], color=RED, label="shortest path"))
        caption += " Red lines are the shortest paths found along the manifold."
        if not all(facts["settled"] for facts in record["paths"]):
            caption += " A dashed one had not settled."
    grid[1].legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncol=2,
                   handletextpad=0.3)

    if len(classes):
        dots(grid[2], codes, classes)
        entries = dots(grid[3], outputs, classes)
        grid[0].figure.legend(handles=entries, handletextpad=0.1,
                              **strip_below(grid[0], len(entries)))
        name_axes(grid[3])
        caption += " Below, the data by class: their codes, and their reconstructions."
    for axes in grid[:3]:
        axes.set(xlim=frame[:, 0], ylim=frame[:, 1], xlabel=names[0], ylabel=names[1])
    return Drawing(grid[0].figure, "Map of the latent space", caption)
