"""What all figures share. The colours are Okabe and Ito's, which the colour-blind tell apart."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from run_folder import Array

Axes = Any  # one panel, or an array of them

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#777777"
COLOURS = [BLUE, RED, GREEN, PURPLE, ORANGE, SKY, "black"]
MARKERS = "os^Dv<>"
DASHES = ["-", "--", ":"]
ABOVE = dict(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=3)  # a legend over its panel

# The label, colour and marker of each kind of point.
KINDS = {
    "samples": ("samples", BLUE, "o"),
    "fresh_samples": ("fresh samples (control)", BLUE, "o"),
    "data": ("reconstructed data", ORANGE, "o"),
    "codes": ("the data's codes", ORANGE, "o"),
    "originals": ("original data", RED, "o"),
    "corners": ("corners", "black", "s"),
    "eigen_images": ("eigen-images", PURPLE, "*"),
    "other": ("other manifold", GREEN, "o"),
}

matplotlib.rcdefaults()
matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # names come from files, and stay text
        "font.size": 9,
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "pdf.fonttype": 42,
        "savefig.dpi": 170,
    }
)


@dataclass
class Drawing:
    figure: Figure
    title: str
    caption: str


def panels(rows: int, columns: int, height: float, width: float = 8, **sharing: Any) -> Axes:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure.subplots(rows, columns, squeeze=False, **sharing)


def label(name: str) -> str:
    """A user's name, cut to fit an axis. A letter that the font lacks is shown by its code."""
    font = get_font(findfont(FontProperties()))
    shown = "".join(
        letter if letter.isprintable() and font.get_char_index(ord(letter))
        else f"[{ord(letter):X}]"
        for letter in name
    )
    return shown if len(shown) <= 20 else shown[:19] + "\N{HORIZONTAL ELLIPSIS}"


def log_scale(axes: Axes) -> None:
    """A logarithmic y axis with plain numbers. Call it after drawing."""
    if axes.dataLim.y1 <= 0:
        return
    axes.set_yscale("log", nonpositive="mask")
    low, high = axes.get_ylim()
    if high < 300 * low:
        steps = (1.0, 2.0, 5.0) if high > 6 * low else (1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0)
        axes.yaxis.set_major_locator(LogLocator(subs=steps))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def counted(axes: Axes, name: str) -> None:
    axes.set_xlabel(name)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def ranks(values: Array) -> Array:
    return np.arange(1.0, len(values) + 1)


def cloud(axes: Axes, points: Array, kind: str, strength: float = 1) -> None:
    """Dots that are fainter the more there are, so that the inside of a cloud shows."""
    _, colour, marker = KINDS[kind]
    if kind == "eigen_images":
        axes.plot(*points.T, marker, color=colour, markersize=9, mec="black", mew=0.4)
        return
    count = max(len(points), 1)
    inches = axes.get_position().width * axes.figure.get_figwidth()
    axes.plot(
        *points.T,
        marker,
        color=colour,
        markersize=float(np.clip(60 / np.sqrt(count), np.clip(0.6 * inches, 1.5, 2.8), 4)),
        markeredgewidth=0,
        alpha=strength * float(np.clip(25 / np.sqrt(count), 0.1, 1)),
        rasterized=True,
    )


def key(axes: Axes, kinds: list[str], **placing: Any) -> None:
    """A legend of kinds of point, at full strength."""
    handles = [
        Line2D([], [], linestyle="", marker=marker, color=colour, label=name)
        for name, colour, marker in (KINDS[kind] for kind in kinds)
    ]
    axes.legend(handles=handles, handletextpad=0.1, **placing)


def strip_above(axes: Axes, entries: int) -> dict[str, Any]:
    """Makes room above all panels for a figure's legend, and returns its placing."""
    height = 0.1 + 0.2 * (1 + (entries - 1) // 5)
    axes.figure.get_layout_engine().set(rect=(0, 0, 1, 1 - height / axes.figure.get_figheight()))
    return dict(loc="upper center", ncol=min(entries, 5))


def strip_below(axes: Axes, entries: int) -> dict[str, Any]:
    """The same under all panels."""
    share = (0.1 + 0.2 * (1 + (entries - 1) // 5)) / axes.figure.get_figheight()
    axes.figure.get_layout_engine().set(rect=(0, share, 1, 1 - share))
    return dict(loc="lower center", ncol=min(entries, 5))


def key_above(axes: Axes, kinds: list[str]) -> None:
    key(axes.figure, kinds, **strip_above(axes, len(kinds)))


def name_axes(axes: Axes) -> None:
    axes.set(xlabel="principal axis 1", ylabel="principal axis 2")
