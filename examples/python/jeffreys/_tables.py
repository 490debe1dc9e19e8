"""A run's numbers as text, and as a notebook shows them."""

import csv
import io
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from ._arrays import Array
from ._engine import core
from ._job import Job
from ._messages import in_python_words

COLUMNS = ["mean", "mcse_mean", "sd", "q5", "q50", "q95", "ess_bulk", "ess_tail", "r_hat"]
MOST_ROWS = 50


def parameter_rows(chain: Array, names: list[str]) -> list[dict[str, Any]]:
    rows = csv.DictReader(io.StringIO(Job().call(core.tabulate, chain, names)))
    return [{key: value if key == "parameter" else float(value) for key, value in row.items()}
            for row in rows]


def facts_of(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Verdict", "converged" if summary["converged"] else "NOT CONVERGED"
    for key, name in ("reasons", "Reason"), ("verdict_notes", "Note"), ("warnings", "Warning"):
        for words in summary.get(key) or []:
            yield name, in_python_words(words)
    yield "Chain", (f"{summary['steps']:,} steps of {summary['walkers']} walkers, by the move"
                    f" {summary['move']}; {summary['min_ess'] or 0:,.0f} effective samples")
    if summary.get("region"):
        yield "Region", summary["region"]["description"]
    if summary.get("shape"):
        yield "Shape", summary["shape"]
    for key in "width_ratio", "mean_log_volume", "log_total_volume":
        if summary.get(key) is not None:
            error = summary.get(f"{key}_error")
            yield (key.replace("_", " ").capitalize(),
                   f"{summary[key]:.4g}" + (f" \N{PLUS-MINUS SIGN} {error:.2g}" if error else ""))


def html_table(rows: Iterable[Iterable[str]], header: Iterable[str] = ()) -> str:
    def row(cells: Iterable[str], tag: str) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align: left">{escape(cell)}</{tag}>'
                                for cell in cells) + "</tr>"

    return f"<table>{row(header, 'th')}{''.join(row(cells, 'td') for cells in rows)}</table>"


def run_html(summary: dict[str, Any], rows: list[dict[str, Any]]) -> str:
    def number(value: float) -> str:
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.4g}"

    cells = [[row["parameter"], *(number(row[key]) for key in COLUMNS)] for row in rows[:MOST_ROWS]]
    if len(rows) > MOST_ROWS:
        cells.append([f"and {len(rows) - MOST_ROWS} more, in table()"])
    return html_table(facts_of(summary)) + (html_table(cells, ["", *COLUMNS]) if rows else "")
