"""Where samples, data and corners lie."""

from __future__ import annotations

from textwrap import wrap

import numpy as np
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from run_folder import Array, Run
from style import BLUE, KINDS, Drawing, cloud, key_above, name_axes, panels, ranks


def projections(run: Run) -> Drawing:
    samples, data = run.layer("samples"), run.layer("data")
    count = samples.shape[1] - 1
    side = min(2 + 2.2 * count, 8.5)
    grid = panels(count, count, side, side, sharex="col", sharey="row")
    for (row, column), axes in np.ndenumerate(grid):
        if column > row:
            axes.axis("off")
            continue
        cloud(axes, samples[:, [column, row + 1]], "samples")
        cloud(axes, data[:, [column, row + 1]], "data")
        axes.set_xlabel(f"principal axis {column + 1}" if row == count - 1 else "")
        axes.set_ylabel(f"principal axis {row + 2}" if column == 0 else "")
    key_above(grid[0, 0], ["samples", "data"] if len(data) else ["samples"])
    even = run.is_even() and run.summary["converged"]
    filling = " The samples fill the manifold evenly, so a darker patch is one where more of it" \
        " lies behind."
    return Drawing(
        grid[0, 0].figure,
        "Principal projections",
        f"The outputs, seen along pairs of their principal axes.{filling if even else ''} Each axis"
        " has its own scale.",
    )


def frame_of(points: dict[str, Array]) -> Array:
    """The lower and upper limits of a layer's panels. On each axis, points that would dwarf the
    bulk of the samples and the data are left out."""
    bulks = np.vstack([np.quantile(points[kind], (0.02, 0.98), axis=0)
                       for kind in ("samples", "data") if len(points[kind])])
    low, high = bulks.min(axis=0), bulks.max(axis=0)
    reach = 1.5 * (high - low)
    everything = np.vstack([bulks, *points.values()])
    near = everything[((everything >= low - reach) & (everything <= high + reach)).all(axis=1)]
    low, high = near.min(axis=0), near.max(axis=0)
    margin = np.where(high > low, (high - low) / 20, (high - low).max() / 20 or 1)
    return np.array([low - margin, high + margin])


def beyond_frame(points: dict[str, Array], frame: Array) -> str:
    counts = {kind: int(((places < frame[0]) | (places > frame[1])).any(axis=1).sum())
              for kind, places in points.items()}
    words = [f"{count:,} {KINDS[kind][0].split()[-1]}" for kind, count in counts.items() if count]
    return "not in frame: " + ", ".join(words) if words else ""


def layers(run: Run) -> Drawing:
    kinds = ("data", "corners", "eigen_images")
    present = [kind for kind in kinds if len(run.layer(kind))]
    views = {"samples and data": {"samples": 1.0, "data": 1.0}} if "data" in present else {}
    views["data faint" if views else "samples"] = {"data": 0.25, "samples": 1.0, "eigen_images": 1}
    if "corners" in present:
        views["corners added"] = {"samples": 0.6, "data": 0.6, "corners": 1}
    rows = len(run.layers)
    grid = panels(rows, len(views), 0.6 + 2.3 * rows, 1.2 + 2.4 * len(views), sharex="row",
                  sharey="row")
    for row, layer in enumerate(reversed(run.layers)):
        points = {kind: run.layer(kind, -1 - row)[:, :2] for kind in ("samples", *kinds)}
        frame = frame_of(points)
        for axes, (title, strengths) in zip(grid[row], views.items()):
            axes.set(xlim=frame[:, 0], ylim=frame[:, 1])
            axes.xaxis.set_major_locator(MaxNLocator(4))
            axes.ticklabel_format(scilimits=(-3, 4))
            for kind, strength in strengths.items():
                cloud(axes, points[kind], kind, strength)
            beyond = beyond_frame({kind: points[kind] for kind in strengths}, frame)
            axes.set_title(title if row == 0 else "")
            lines = ["principal axis 1"] * (row == rows - 1) + wrap(beyond, 40)
            axes.set_xlabel("\n".join(lines), size=7 if beyond else 9)
        grid[row, 0].set_ylabel(f"{layer['name']} ({layer['size']})\nprincipal axis 2")
    key_above(grid[0, 0], ["samples", *present])
    caption = "The same samples at each layer shown, on that layer's own first two principal axes."
    if "corners" in present:
        far = ", which is a million where no box sets one" if run.geometry["far_corners"] else ""
        if (run.summary["region"] or {}).get("kind") == "ellipsoid":
            far += ": far outside this region"
        caption += f" Corners are codes with every coordinate at a bound{far}."
    return Drawing(
        grid[0, 0].figure,
        "Every layer",
        caption + " A point on the boundary can still fall inside a projection: see the depths.",
    )


def depth(run: Run) -> Drawing:
    has_data = run.layers[-1]["radius_ratio"] is not None
    grid = panels(1, 1 + has_data, 3.8, 8 if has_data else 5.5,
                  width_ratios=(3, 2)[: 1 + has_data])[0]
    record = run.geometry["depth"]
    for i, group in enumerate(record["groups"]):
        found = run.array(f"geometry/depth_{group['name']}")
        name, colour, _ = KINDS[group["name"]]
        # Ever thinner, under the control, since several curves often coincide at a depth of 0.
        grid[0].step([0, *found, 1], [0, *ranks(found) / len(found), 1], where="post",
                     color=colour, linewidth=max(5 - i, 0.8) if i else 1.5, label=name,
                     zorder=2 if i else 3)
    finest = 10 ** -np.ceil(np.log10(max(record["samples"], 10)))
    grid[0].set_xscale("symlog", linthresh=finest, linscale=0.5)
    grid[0].xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    grid[0].set(xlabel="depth", ylabel="share of points no deeper", xlim=(-finest / 5, 1))
    if record["groups"]:
        grid[0].legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=2, fontsize=8)
    caption = (
        f"A point's depth is the share of {record['samples']:,} samples that lie further out in its"
        " direction. Points lie toward the boundary only if their curve is above the control's."
    )
    if record["groups"] and record["groups"][0]["share_at_zero"] > 0.9:
        caption += " Here nearly all of the control has depth 0, so depth cannot tell them apart."
    if has_data:
        ratios = np.array([layer["radius_ratio"] for layer in run.layers], dtype=float)
        run.used["radius_ratios"] = ratios
        bars = grid[1].barh([layer["name"] for layer in run.layers], ratios, color=BLUE, height=0.6)
        grid[1].bar_label(bars, fmt="%.2f", label_type="center", color="white")
        grid[1].axvline(1, color="black", linewidth=0.8)
        grid[1].set_xlabel("radius of samples / radius of data")
        caption += " On the right, a ratio under 1 puts the data further out than the samples."
    return Drawing(grid[0].figure, "Depth", caption)


def other_manifold(run: Run) -> Drawing | None:
    other = run.array("geometry/other")
    if not len(other):
        return None
    axes = panels(1, 1, 4.5, 5.5)[0, 0]
    cloud(axes, run.layer("samples")[:, :2], "samples")
    cloud(axes, other, "other")
    name_axes(axes)
    key_above(axes, ["samples", "other"])
    return Drawing(
        axes.figure,
        "Another manifold",
        "The other run's samples on this manifold's first two axes. The depths say whether they lie"
        " on its boundary in all dimensions.",
    )
