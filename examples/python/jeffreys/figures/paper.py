"""Draws the paper's figure 2, and gathers figures 3 to 13 from the runs' reports.

Usage: paper.py FOLDER
"""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from run_folder import Run
from style import BLUE, GREEN, RED, counted, log_scale, panels, ranks

# By the paper's numbers: the run, and the figure of its report.
GATHERED = {
    3: ("ones", "projections"),
    4: ("ones", "examples"),
    5: ("dbn", "projections"),
    6: ("ones", "sheet"),
    7: ("ones", "layers"),
    8: ("dbn", "layers"),
    9: ("dbn", "sheet"),
    10: ("sda", "layers"),
    11: ("sda", "sheet"),
    12: ("dbn", "other_manifold"),
    13: ("sda", "other_manifold"),
}

WIDTHS = [
    ("ones", "ones", BLUE, "o-"),
    ("sda", "SdA, unbounded", RED, "s-"),
    ("sda_region", "SdA, region of the data", RED, "s:"),
    ("sda3", "SdA, 3 dimensions", RED, "D--"),
    ("dbn", "DBN, unbounded", GREEN, "^-"),
    ("dbn_region", "DBN, region of the data", GREEN, "^:"),
    ("dbn3", "DBN, 3 dimensions", GREEN, "v--"),
]


def draw_widths(folder: Path, path: Path) -> None:
    axes = panels(1, 1, 3.6, 7)[0, 0]
    for name, words, colour, look in WIDTHS:
        run = Run(folder / "runs" / name)
        widths = run.listed("widths")
        axes.errorbar(ranks(widths), widths, run.listed("width_errors"), fmt=look, color=colour,
                      label=words, markersize=4, linewidth=1,
                      markerfacecolor=colour if look[1:] == "-" else "white")
    axes.set_ylabel("width (standard deviation)")
    counted(axes, "principal axis")
    log_scale(axes)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    axes.figure.savefig(path)


def main(folder: Path) -> None:
    figures = folder / "figures"
    figures.mkdir(exist_ok=True)
    draw_widths(folder, figures / "02_widths.png")
    for number, (run, figure) in GATHERED.items():
        shutil.copyfile(folder / "runs" / run / "figures" / f"{figure}.png",
                        figures / f"{number:02}_{run}_{figure}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
