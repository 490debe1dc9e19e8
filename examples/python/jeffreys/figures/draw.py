"""Draws a run folder from the numbers that `jeffreys report` has put in it.

Usage: draw.py FOLDER INTO PROCESSES FORMAT...
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import chain_figures
import cloud_figures
import gallery_figures
import instrument_figures
import map_figures
import sheet_figures
import width_figures
from lifeline import follow_tool
from page import Saved, page
from reduction_page import reduction, resolution
from run_folder import Run
from style import Drawing

# In the order of the page, each with the part of the run that it needs.
FIGURES: list[tuple[Callable[[Run], Drawing | None], str]] = [
    (gallery_figures.gallery, "geometry"),
    (map_figures.latent_map, "geometry"),
    (width_figures.widths, "geometry"),
    (cloud_figures.projections, "geometry"),
    (sheet_figures.examples, "geometry"),
    (sheet_figures.sheet, "geometry"),
    (cloud_figures.layers, "geometry"),
    (cloud_figures.depth, "geometry"),
    (instrument_figures.boundary, "geometry"),
    (instrument_figures.curvature, "geometry"),
    (cloud_figures.other_manifold, "geometry"),
    (width_figures.coordinates, "geometry"),
    (width_figures.spectrum, "geometry"),
    (width_figures.slices, "slices"),
    (width_figures.geodesics, "geodesics"),
    (chain_figures.corner, "chain"),
    (chain_figures.traces, "chain"),
    (chain_figures.autocorrelation, "chain"),
    (chain_figures.rates, "chain"),
]


def save(folder: Path, into: Path, formats: list[str], index: int) -> Saved | None:
    """Draws one figure, and saves it with the arrays that it was drawn from."""
    run = Run(folder)
    draw, needs = FIGURES[index]
    stem = into / "figures" / draw.__name__
    ready = run.overview["samples"] if needs == "chain" else run.geometry and getattr(run, needs)
    drawing = draw(run) if ready else None
    if drawing is None:
        return None
    for suffix in formats:
        drawing.figure.savefig(f"{stem}.{suffix}")
    np.savez(stem, **run.used)
    return Saved(draw.__name__, drawing.title, drawing.caption, drawing.figure.get_figwidth())


def main(folder: Path, processes: int, formats: list[str], into: Path | None = None) -> None:
    run = Run(folder)
    into = into or folder
    (into / "figures").mkdir(exist_ok=True)
    with ProcessPoolExecutor(min(processes, 4)) as pool:
        figures = list(pool.map(partial(save, folder, into, formats), range(len(FIGURES))))
    text = page(run, into / "figures", filter(None, figures), [*resolution(run), *reduction(run)])
    (into / "report.html").write_text(text, encoding="utf-8", errors="replace")


if __name__ == "__main__":
    follow_tool()
    try:
        main(Path(sys.argv[1]), int(sys.argv[3]), sys.argv[4:], into=Path(sys.argv[2]))
    except (OSError, ValueError, LookupError, TypeError) as failure:
        print(f"jeffreys: cannot draw {sys.argv[1]}: {failure!r}. If summary.json or another file"
              " there is damaged, write it anew with --resume.", file=sys.stderr)
        sys.exit(2)
