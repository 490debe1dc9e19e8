"""What was sampled, beside what the model itself would give."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from pictures import layout_of
from run_folder import Run
from sheet_figures import curves, show
from style import ABOVE, BLUE, GREY, Drawing, counted


def tenths(value: float) -> str:
    return f"{round(value, 1) + 0.0:.1f}"  # never -0.0


def gallery(run: Run) -> Drawing | None:
    record = run.geometry.get("gallery")
    if not record:
        return None
    prior = record["prior"]
    titles = {"samples": "Samples of this run", "prior": f"Draws from {prior}",
              "most": "The most magnified samples", "least": "The least magnified samples"}
    rows = {name: run.array(f"geometry/gallery_{name}") for name in titles}
    rows = {name: values for name, values in rows.items() if len(values)}
    layout = layout_of(run)
    side = 0.72 * min(layout.height / layout.width, 2) if layout else 0
    heights = [side * -(-len(values) // 10) if layout else 1.2 for values in rows.values()] + [1.5]
    figure = Figure(figsize=(8, sum(heights) + 0.55 * len(heights)), layout="tight")
    grid = figure.subplots(len(heights), 1, height_ratios=heights)
    everything = np.vstack(list(rows.values()))
    for axes, (name, values) in zip(grid, rows.items()):
        axes.set_title(titles[name], loc="left")
        if not layout:
            curves(axes, values[:10])
            axes.set_ylabel("output")
            counted(axes, "")
            continue
        gap = np.ones((1, 10 * (layout.width + 1) - 1, 3))
        strips = [part for first in range(0, len(values), 10)
                  for part in (gap, layout.colours(values[first:first + 10], everything))]
        show(axes, np.vstack(strips[1:]), "")
        if name in record and name != "prior":
            places = (layout.width + 1) * np.arange(len(values)) + layout.width / 2
            axes.set_xticks(places, ["none" if v is None else tenths(v) for v in record[name]])
            axes.tick_params(length=0, labelsize=8)

    volumes = {"samples": run.array("geometry/log_volumes_samples"),
               f"draws from {prior}": run.array("geometry/log_volumes_prior")}
    pooled = np.concatenate(list(volumes.values()))
    below = 0
    if len(pooled):
        bulk = min(np.quantile(values, 0.05) for values in volumes.values() if len(values))
        low = max(pooled.min(), 2 * bulk - pooled.max())
        below = int((pooled < low - 0.05).sum())
        edges = np.linspace(low - 0.05, pooled.max() + 0.05, 41)
        for (name, values), colour in zip(volumes.items(), (BLUE, GREY)):
            if len(values):
                grid[-1].stairs(np.histogram(values, edges)[0] / len(values), edges, color=colour,
                                fill=True, alpha=0.6, label=name)
        grid[-1].legend(**ABOVE)
    grid[-1].set(xlabel="log volume", ylabel="share")
    caption = (
        f"The most and the least magnified are those of {record['ranked']:,} samples with the"
        f" greatest and the least log volume{', which stands under each' if layout else ''}.")
    if len(volumes["samples"]) and np.ptp(volumes["samples"]) < 0.01:
        caption += " Here all have the same, so their order means nothing."
    if run.summary.get("noise", "gaussian") != "gaussian":
        caption += " Outputs are in units of their noise: twice the " + (
            "arcsine of the root." if run.summary["noise"] == "bernoulli" else "root.")
    if record["median"] is not None and record["prior_median"] is not None:
        caption += (f" The samples' median log volume is {tenths(record['median'])}, and that of"
                    f" draws from {prior} {tenths(record['prior_median'])}.")
    if below:
        caption += f" {below:,} points lie to the left of the histogram."
    if record["prior_without_volume"]:
        caption += f" {record['prior_without_volume']:,} draws have no volume, and are left out."
    if prior == "a standard normal":
        caption += " The model states no prior; this is the usual one of a VAE or a GAN."
    elif prior == "the data's codes":
        caption += " The model states no prior, so its codes stand for one."
    return Drawing(figure, "What was sampled", caption)
