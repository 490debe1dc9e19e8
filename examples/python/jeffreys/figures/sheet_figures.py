"""What the outputs look like: pictures, or curves where they are none."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pictures import Layout, layout_of
from run_folder import Array, Run
from style import ABOVE, COLOURS, DASHES, Axes, Drawing, cloud, counted, key, name_axes, panels

SHEET_ROWS = {
    "originals": "originals",
    "reconstructions": "reconstructions",
    "snapshots": "one walker",
    "last_walkers": "walkers at the end",
    "eigen_images": "eigen-images",
    "eigen_image_reconstructions": "their reconstructions",
}


def show(axes: Axes, image: Array, name: str, **colouring: object) -> None:
    axes.imshow(image, interpolation="nearest", **colouring)
    axes.set(xticks=[], yticks=[], frame_on=False)
    axes.set_ylabel(name.replace(" rec", "\nrec"), rotation=0, ha="right", va="center")


def curves(axes: Axes, rows: Array, dashes: str | None = None, width: float = 0.9) -> None:
    for i, row in enumerate(rows):
        marker = "x" if dashes and i >= 7 else "." if len(row) < 4 else ""
        axes.plot(row, dashes or DASHES[i // 7], color=COLOURS[i % 7], linewidth=width,
                  marker=marker, markevery=max(len(row) // 12, 1))


def sheet(run: Run) -> Drawing:
    names = [name for name in SHEET_ROWS if name != "last_walkers" or run.geometry.get("picture")]
    rows = {name: run.array(f"geometry/{name}") for name in names}
    rows = {name: values for name, values in rows.items() if len(values)}
    layout = layout_of(run)
    height = 0.1 + 0.74 * len(rows) if layout else 1 + 1.4 * len(rows)
    grid = panels(len(rows), 1, height)[:, 0]
    if layout:
        grid[0].figure.set_layout_engine("tight")  # the other cuts labels beside images
    plain = np.vstack([values for name, values in rows.items() if name != "eigen_images"])
    for axes, (name, values) in zip(grid, rows.items()):
        if not layout:
            curves(axes, values)
            axes.set(ylabel="output", title=SHEET_ROWS[name])
            counted(axes, "index of the output" if axes is grid[-1] else "")
        elif name == "eigen_images":
            reach = np.abs(values).max()
            show(axes, layout.grey(values), SHEET_ROWS[name], cmap="RdBu", vmin=-reach, vmax=reach)
        else:
            show(axes, layout.colours(values, plain), SHEET_ROWS[name])
    caption = "The walker is seen at evenly spaced steps."
    if "eigen_images" in rows:
        source = "data" if "originals" in rows else "reconstructed data"
        caption += (
            f" Eigen-images are the leading singular vectors of the uncentred {source}, as long as"
            " a typical example and with their largest entry positive"
            + (" (blue)." if layout else ".")
        )
    if run.summary.get("noise", "gaussian") != "gaussian":
        caption += " Outputs are in the coordinates in which their noise has unit size."
    return Drawing(grid[0].figure, "Reconstructions and samples", caption)


def overlay(axes: Axes, originals: Array, fitted: Array, layout: Layout) -> None:
    """Each original takes blue from the white, and its reconstruction red: both make black."""
    low, high = np.nanmin([originals, fitted]), np.nanmax([originals, fitted])
    first, second = (
        np.nan_to_num((layout.grey(rows) - low) / (high - low or 1)) for rows in (originals, fitted)
    )
    show(axes, np.dstack([1 - second, 1 - (first + second) / 2, 1 - first]), "")
    shades = {"original": (1, 0.5, 0), "reconstruction": (0, 0.5, 1), "both": (0, 0, 0)}
    axes.legend(handles=[Patch(color=colour, label=name) for name, colour in shades.items()],
                **ABOVE)


def examples(run: Run) -> Drawing | None:
    fitted, originals = run.array("geometry/reconstructions"), run.array("geometry/originals")
    if not len(fitted):
        return None
    layout = layout_of(run)
    figure = Figure(figsize=(6.5, 6.2 if layout else 7), layout="constrained")
    grid: Axes = figure.subplots(2, 1, height_ratios=(6, 1 if layout else 3))
    above, below = grid
    cloud(above, run.layer("samples")[:, :2], "samples")
    cloud(above, run.layer("data")[:, :2], "data")
    for number, place in enumerate(run.array("geometry/example_positions"), 1):
        above.annotate(str(number), place, ha="center", va="center", size=8,
                       bbox=dict(boxstyle="circle,pad=0.2", fc="white", linewidth=0.6))
    name_axes(above)
    key(above, ["samples", "data"], **ABOVE)
    below_shows = "each original with its reconstruction" if len(originals) else "their outputs"
    if not layout:
        curves(below, fitted, "-")
        curves(below, originals, ":")
        below_shows += " (the originals dotted)" if len(originals) else ""
        below.set_ylabel("output")
        counted(below, "index of the output")
        below.legend(range(1, len(fitted) + 1), loc="center left", bbox_to_anchor=(1, 0.5), ncol=2)
    else:
        if len(originals) and layout.channels == 1:
            overlay(below, originals, fitted, layout)
        else:
            strips = [layout.colours(rows, fitted) for rows in (originals, fitted) if len(rows)]
            show(below, np.vstack(strips), "")
        numbers = np.arange(len(fitted))
        below.set_xticks((layout.width + 1) * numbers + layout.width / 2, numbers + 1)
        below.tick_params(length=0)
    return Drawing(
        figure,
        "The data on the manifold",
        "A central example from each tenth of the data along the first axis;"
        f" below, {below_shows}.",
    )
