"""The figures of any run."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from run_folder import Run
from style import BLUE, COLOURS, DASHES, RED, Axes, Drawing, counted, label, panels, ranks


def drawn_names(run: Run) -> list[str]:
    return [label(run.names[i]) for i in run.overview["parameters"]]


def which_parameters(run: Run) -> str:
    shown, count = len(run.overview["parameters"]), len(run.names)
    return f" {shown} of {count} parameters; --parameters chooses." if shown < count else ""


def traces(run: Run) -> Drawing:
    values, steps = run.array("overview/traces"), run.array("overview/trace_steps")
    names = drawn_names(run) + ["log density"]
    columns = 1 if len(names) < 5 else 2
    rows = -(-len(names) // columns)
    grid = panels(rows, columns, 0.5 + 1.1 * rows).ravel()
    for i, (axes, name) in enumerate(zip(grid, names)):
        axes.plot(steps, values[:, :, i], color=BLUE, lw=0.4, alpha=0.15, rasterized=True)
        axes.plot(steps, values[:, 0, i], color=RED, lw=0.5)
        axes.set_ylabel(name)
        if i + columns >= len(names):
            axes.set_xlabel("step after warm-up")
    for axes in grid[len(names):]:
        axes.axis("off")
    return Drawing(
        grid[0].figure,
        "Traces",
        f"{values.shape[1]} walkers in blue, the first in red. In a converged run the band is level"
        " and the red line crosses it often. A slope is drift, and a flat line is a stuck walker."
        + which_parameters(run),
    )


def autocorrelation(run: Run) -> Drawing:
    table = run.array("autocorrelation")
    axes = panels(1, 1, 3)[0, 0]
    lags = run.summary["thin"] * np.arange(len(table))
    lines = [
        axes.plot(lags, table[:, column], DASHES[i // 7], color=COLOURS[i % 7], lw=1)[0]
        for i, column in enumerate(run.overview["parameters"])
    ]
    axes.axhline(0, color="black", lw=0.5)
    axes.set_ylabel("autocorrelation")
    counted(axes, "lag, in steps")
    # A legend would drop a name that starts with an underscore.
    axes.legend(lines, [" " + name for name in drawn_names(run)], ncol=1 + len(lines) // 11,
                loc="center left", bbox_to_anchor=(1, 0.5))
    return Drawing(
        axes.figure,
        "Autocorrelation",
        "How much a walker remembers of where it was, averaged over walkers. Each curve should"
        " reach 0 in a small part of the run." + which_parameters(run),
    )


def rates(run: Run) -> Drawing:
    swaps, acceptance = run.listed("swap_rates"), run.listed("acceptance")
    grid = panels(1, 2 if len(swaps) else 1, 2.6)[0]
    grid[0].bar(ranks(acceptance) - 1, acceptance, color=BLUE)
    grid[0].set(ylabel="share of moves accepted", ylim=(0, 1))
    counted(grid[0], "walker")
    caption = "A walker that accepts far fewer moves than the others is stuck."
    if not len(swaps):
        return Drawing(grid[0].figure, "Acceptance", caption + " One temperature: no swaps.")
    betas = run.listed("betas")
    grid[1].stairs(swaps, np.arange(len(betas)), color=BLUE, fill=True)
    ticks = np.arange(0, len(betas), 1 + len(betas) // 9)
    grid[1].set_xticks(ticks, [f"{beta:.2g}" for beta in betas[ticks]])
    grid[1].set(xlabel="inverse temperature", ylabel="share of swaps accepted", ylim=(0, 1))
    return Drawing(
        grid[0].figure,
        "Acceptance and swap rates",
        caption + " Each step on the right joins two rungs; a rate near 0 cuts the ladder there."
        f" Walkers made {run.summary['round_trips']:,} round trips.",
    )


def corner(run: Run) -> Drawing:
    edges, marginals = run.array("overview/edges"), run.array("overview/marginals")
    pairs, levels = run.array("overview/pairs"), run.array("overview/levels")
    names = drawn_names(run)
    count = len(names)
    side = min(1.2 + 1.8 * count, max(9, 0.9 * count))
    figure = Figure(figsize=(side, side))
    margin = 0.85 / side
    grid: Axes = figure.add_gridspec(
        count, count, left=margin, bottom=margin, right=0.98, top=0.98, wspace=0.08, hspace=0.08
    )
    centres = (edges[:, 1:] + edges[:, :-1]) / 2
    for i in range(count):
        for j in range(i + 1):
            axes = figure.add_subplot(grid[i, j])
            if i == j:
                axes.stairs(marginals[i], edges[i], color=BLUE, fill=True)
            else:
                axes.pcolormesh(edges[j], edges[i], pairs[i, j], cmap="Blues", vmin=0)
                heights = np.unique(levels[i, j][levels[i, j] > 0]) - 0.5
                if len(heights):
                    axes.contour(centres[j], centres[i], pairs[i, j], heights, colors="k",
                                 linewidths=0.5)
            axes.set(xlim=edges[j, [0, -1]], xticks=[], yticks=[])
            if i == count - 1:
                axes.xaxis.set_major_locator(MaxNLocator(3))
                axes.tick_params("x", rotation=45, labelsize=7)
                axes.set_xlabel(names[j])
            if j == 0 and i > 0:
                axes.yaxis.set_major_locator(MaxNLocator(3))
                axes.tick_params("y", labelsize=7)
                axes.set_ylabel(names[i])
    return Drawing(
        figure,
        "Corner plot",
        f"Histograms of {run.overview['samples_binned']:,} samples: each parameter on the diagonal,"
        " each pair below it. Darker is denser, and the lines enclose 68% and 95%."
        + which_parameters(run),
    )
