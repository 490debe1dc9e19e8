"""Draws the folder that `jeffreys regress` has written.

Usage: regression_report.py FOLDER INTO
"""

from __future__ import annotations

import sys
from base64 import b64encode
from collections.abc import Iterable
from html import escape
from pathlib import Path

from lifeline import follow_tool
from page import HEAD, notice, number, table, tag
from regression_figures import Regression, errors, fit, relevance, traces


def facts(run: Regression) -> Iterable[tuple[str, str]]:
    summary = run.summary
    width = "infinitely many" if summary["hidden"] == "inf" else summary["hidden"]
    layers = f" in each of {summary['depth']} layers" if summary["depth"] > 1 else ""
    yield "Hidden units", f"{width}, {summary['activation']}{layers}"
    freedom = summary["noise_degrees_of_freedom"]
    yield "Noise", f"t with {freedom:g} degrees of freedom" if freedom else "Gaussian"
    yield "Rows", f"{summary['train_rows']:,} fitted, {summary['test_rows']:,} predicted"
    for key, name in (
        ("test_mse", "Test squared error, summed over targets"),
        ("test_log_prob", "Mean test log probability"),
        ("min_ess", "Smallest effective sample size"),
        ("max_rhat", "Largest R-hat"),
    ):
        if summary.get(key) is not None:
            yield name, number(summary[key])
    yield "Scales", summary["scales"]
    yield "Time to fit", f"{summary['seconds']:.1f} s"


def parts(run: Regression, into: Path) -> Iterable[str]:
    summary = run.summary
    title = f"Regression in {run.folder.resolve().name}"
    yield from (HEAD, tag("title", title), tag("h1", title))
    if summary["converged"]:
        yield notice("good", "Converged.")
    else:
        yield notice("bad", "Not converged. Do not rely on the numbers below.", summary["reasons"])
    yield table(facts(run))
    yield table(zip(summary["target_names"], map(number, summary["noise_scales"])),
                ("Target", "Noise scale"))
    if "relevance" in summary:
        yield table(zip(run.inputs, map(number, summary["relevance"])), ("Input", "Relevance"))
    for draw in (fit, relevance, errors, traces):
        if drawing := draw(run):
            path = into / "figures" / f"{draw.__name__}.png"
            drawing.figure.savefig(path)
            yield tag("h2", drawing.title)
            yield (f'<figure id="{path.stem}"><img alt="{escape(drawing.title)}"'
                   f' width="{round(110 * drawing.figure.get_figwidth())}"'
                   f' src="data:image/png;base64,{b64encode(path.read_bytes()).decode()}">')
            yield tag("figcaption", drawing.caption) + "</figure>"
    yield "</html>\n"


def main(folder: Path, into: Path | None = None) -> None:
    into = into or folder
    (into / "figures").mkdir(exist_ok=True)
    (into / "report.html").write_text("\n".join(parts(Regression(folder), into)), encoding="utf-8")


if __name__ == "__main__":
    follow_tool()
    main(Path(sys.argv[1]), Path(sys.argv[2]))
