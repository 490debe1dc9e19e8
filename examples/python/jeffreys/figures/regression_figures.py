"""The figures of a regression folder."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from run_folder import Array, Record
from style import BLUE, COLOURS, GREY, ORANGE, SKY, Drawing, label, panels, strip_above

MOST_TARGETS = 4
MOST_POINTS = 2000


class Regression:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.summary: Record = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
        self.inputs: list[str] = self.summary["input_names"]
        self.targets: list[str] = self.summary["target_names"][:MOST_TARGETS]

    def has(self, name: str) -> bool:
        return (self.folder / f"{name}.npy").exists()

    def array(self, name: str) -> Array:
        values: Array = np.load(self.folder / f"{name}.npy")
        return values

    def rows(self, name: str) -> Array:
        """Evenly spaced rows, few enough to draw."""
        values = self.array(name)
        return values[:: 1 + len(values) // MOST_POINTS]


def fit(run: Regression) -> Drawing | None:
    swept = run.summary["swept_inputs"]
    if not swept:
        return None
    grid, curves = run.array("overview/grid"), run.array("overview/curves")
    height = 3.6 if len(run.targets) == 1 else 0.5 + 2.2 * len(run.targets)
    table = panels(len(run.targets), len(swept), height, sharex="col", sharey="row")
    for (k, column), axes in np.ndenumerate(table):
        x = grid[column, :, swept[column]]
        mean, sd, predictive_sd, *functions = curves[:, column, :, k]
        for spread, alpha, name in ((predictive_sd, 0.25, "new target"), (sd, 0.6, "function")):
            axes.fill_between(x, mean - 2 * spread, mean + 2 * spread, color=SKY, alpha=alpha,
                              linewidth=0, label=f"{name}, \N{PLUS-MINUS SIGN}2 sd")
        axes.plot(x, np.transpose(functions), color=BLUE, linewidth=0.4)[0].set_label("draws")
        axes.plot(x, mean, color="black", linewidth=1.2, label="mean")
        if run.has("overview/inputs"):
            axes.plot(run.rows("overview/inputs")[:, swept[0]], run.rows("overview/targets")[:, k],
                      "o", color=ORANGE, markersize=3, label="training data")
        table[-1, column].set_xlabel(label(run.inputs[swept[column]]))
        table[k, 0].set_ylabel(label(run.targets[k]))
    first = table[0, 0]
    first.figure.legend(*first.get_legend_handles_labels(), **strip_above(first, 5))
    others = " The other inputs are held at their medians." if len(run.inputs) > 1 else ""
    return Drawing(first.figure, "The fit", f"Ten functions from the posterior.{others}")


def relevance(run: Regression) -> Drawing | None:
    if "relevance" not in run.summary:
        return None
    low, middle, high = (np.array(run.summary[f"relevance{end}"]) for end in ("_low", "", "_high"))
    order = [j for j in np.argsort(-middle)[:30] if middle[j] > 0]
    if not order:
        return None
    axes = panels(1, 1, 0.9 + 0.25 * len(order), width=6)[0, 0]
    places = np.arange(len(order))
    axes.hlines(places, low[order], high[order], color=BLUE)
    axes.plot(middle[order], places, "o", color=BLUE)
    axes.set_yticks(places, [label(run.inputs[j]) for j in order])
    axes.set(xscale="log", xlabel="relevance", ylim=(len(order) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    narrow = high[order].max() < 10 * low[order].min()
    axes.xaxis.set_minor_formatter(StrMethodFormatter("{x:g}") if narrow else NullFormatter())
    caption = "The scale of each input's weights, per sd of that input."
    if run.summary["scales"] == "sampled":
        caption += " The median, and the 10% and 90% points."
    return Drawing(axes.figure, "Relevance", caption)


def errors(run: Regression) -> Drawing | None:
    if "test_mse" not in run.summary:
        return None
    seen, mean, sd = map(run.rows, ("overview/test_targets", "mean", "predictive_sd"))
    table = panels(len(run.targets), 2, 2.8 * len(run.targets))
    for k, (left, right) in enumerate(table):
        left.plot(mean[:, k], seen[:, k], "o", color=BLUE, markersize=2.5, alpha=0.6, mew=0)
        left.axline((mean[0, k], mean[0, k]), slope=1, color=GREY, linewidth=0.8)
        left.set(xlabel="predicted", ylabel=label(run.targets[k]))
        if sd[:, k].all():
            scores = np.clip((seen[:, k] - mean[:, k]) / sd[:, k], -5, 5)
            right.hist(scores, np.linspace(-5, 5, 41), density=True, color=SKY)
        z = np.linspace(-5, 5, 200)
        right.plot(z, np.exp(-z * z / 2) / np.sqrt(2 * np.pi), color="black", linewidth=1)
        right.set(xlabel="error over predictive sd", ylabel="density")
    return Drawing(
        table[0, 0].figure,
        "Test errors",
        "The curve is a standard normal, which honest Gaussian errors follow; t noise is more"
        " peaked. Errors beyond 5 sd are counted in the last bins.",
    )


def traces(run: Regression) -> Drawing | None:
    if not run.has("trace"):
        return None
    trace = run.array("trace")
    chosen = np.linspace(0, trace.shape[2] - 1, 3).astype(int)
    column = panels(3, 1, 3.6, sharex=True)[:, 0]
    for axes, j in zip(column, chosen):
        for walker, colour in zip(trace[:, :, j].T, COLOURS):
            axes.plot(walker, color=colour, linewidth=0.3, alpha=0.7)
    column[1].set_ylabel("prediction, standardised")
    column[2].set_xlabel("sample")
    return Drawing(
        column[0].figure,
        "Traces",
        "Three of the predictions on which convergence was judged, a colour for each walker.",
    )
