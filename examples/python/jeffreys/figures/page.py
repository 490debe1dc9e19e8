"""The report as one HTML file. Every piece of text goes through `escape`."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from run_folder import Run
from style import KINDS

HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: white;
       max-width: 56rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
.headline { font-size: 1.15rem }
figure { margin: 0 0 2rem } img { max-width: 100% }
figcaption { color: #444; font-size: 0.92rem }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums }
th, td { padding: 0.2rem 1.2rem 0.2rem 0; text-align: left; border-bottom: 1px solid #e4e4e4 }
.good, .bad { padding: 0.2rem 1rem; margin: 1rem 0; border-left: 6px solid }
.good { border-color: #009E73; background: #edf8f4 }
.bad { border-color: #D55E00; background: #fdf1e8 }
</style>
"""


@dataclass
class Saved:
    name: str
    title: str
    caption: str
    inches: float


def tag(name: str, text: object) -> str:
    return f"<{name}>{escape(str(text))}</{name}>"


def table(rows: Iterable[Sequence[object]], heads: Sequence[str] = ()) -> str:
    lines = ["".join(tag("th", head) for head in heads)] if heads else []
    lines += ["".join(tag("td", cell) for cell in row) for row in rows]
    return "<table>" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>"


def number(value: float | None, error: float | None = None) -> str:
    """With an error, to the error's second digit."""
    if value is None or value != value:
        return "none"
    if error is None or not error > 0:
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"
    decimals = 1 - int(f"{error:.1e}".split("e")[1])
    if 0 <= decimals <= 7:
        return f"{value:.{decimals}f} \N{PLUS-MINUS SIGN} {error:.{decimals}f}"
    return f"{value:.4g} \N{PLUS-MINUS SIGN} {error:.2g}"


def notice(kind: str, headline: str, items: Iterable[str] = ()) -> str:
    listed = "".join(tag("li", item) for item in items)
    return f'<div class="{kind}"><p>{tag("b", headline)}</p>{listed and f"<ul>{listed}</ul>"}</div>'


def findings(run: Run) -> Iterable[str]:
    summary = run.summary
    if summary["converged"]:
        yield notice("good", "Converged.", summary.get("verdict_notes", ()))
    else:
        yield notice("bad", "Not converged. Do not rely on the numbers below.", summary["reasons"])
    if summary.get("noise_floor_share") and "shape" not in summary:  # later runs warn of it
        yield notice("bad", f"{summary['noise_floor_share']:.2%} of the samples are at the noise"
                     " floor of the Jacobian, where the density is too high.")
    warnings = summary.get("warnings") or []
    if run.folds.get("warning"):  # it replaces the run's
        warnings = [words for words in warnings if not words.startswith("the manifold is folded")]
        warnings.append(run.folds["warning"])
    if warnings:
        yield notice("bad", "Warnings about the model or the data:", warnings)
    if not run.geometry:
        return
    record = run.geometry["coordinates"]
    names = [run.names[i] for i in record["unused"]]
    if names:
        used = len(run.names) - len(names)
        yield notice(
            "bad",
            f"{len(names)} of the {len(run.names)} coordinates are unused by the"
            f" {record['of']}: {', '.join(names)}.",
            [f"Holding one fixed hardly moves their outputs, which lie close to a sheet of {used}"
             f" dimension{'s' * (used != 1)}. Further widths may come from bending."],
        )


def headline(run: Run) -> str:
    words = run.geometry.get("shape") or run.summary.get("shape")
    if not words:
        return ""
    if run.geometry and "gallery" not in run.geometry:  # as release 0.1.0 wrote it
        words = "By its widths alone: " + words
    if not run.is_even():
        words += " That is as the samples weigh it, which is not evenly."
    if not run.summary["converged"]:
        words += " The run has not converged, so this may change."
    return f'<p class="headline">{escape(words)}</p>'


def fold_facts(run: Run) -> Iterable[tuple[str, Any]]:
    folds = run.folds
    if folds.get("overlap_share") is None:
        return
    if "overlap_example" not in folds:
        yield "Overlap share", (
            f"0: no second code was found for the outputs of {folds['overlap_samples']:,} samples."
            " A small fold can be missed")
        return
    yield "Overlap share", (f"{number(folds['overlap_share'], folds['overlap_share_error'])},"
                            f" from {folds['overlap_samples']:,} samples")
    yield "Two codes with one output", " and ".join(
        "(" + ", ".join(map(number, code)) + ")" for code in folds["overlap_example"])
    for key, name in (("distinct_share", "Share of the volume that is left without repeats"),
                      ("log_distinct_volume", "Log volume without repeats")):
        if key in folds:
            yield name, number(folds[key], folds[f"{key}_error"])


def facts(run: Run) -> Iterable[tuple[str, Any]]:
    summary = run.summary
    if summary["region"]:
        yield "Region", summary["region"]["description"]
    model = summary.get("model") or {}
    if "input" in model:
        fixed = f", with {', '.join(model['fixed'])} fixed" if model["fixed"] else ""
        yield "Decoder", f"from {model['input']} to {model['output']}{fixed}"
    if "rank" in summary:
        plain = summary["rank"] == len(run.names) and summary["exponent"] == 1
        yield "Volume", (
            f"rank {summary['rank']} of {len(run.names)}, exponent {summary['exponent']:g}"
            + ("" if summary["noise"] == "gaussian" else f", {summary['noise']} noise")
            + ("" if plain else "; it depends on the coordinates"))
    measures = "width_ratio", "radius_ratio", "mean_log_volume", "log_total_volume"
    for key in (*measures, "noise_floor_share"):
        if summary.get(key) is not None:
            yield key.replace("_", " ").capitalize(), number(summary[key],
                                                             summary.get(f"{key}_error"))
    yield from fold_facts(run)
    for key, name in ("boundary", "Distance to the boundary"), ("curvature", "Curvature"):
        if "absent" in run.geometry.get(key, {}):
            yield name, f"not measured: {run.geometry[key]['absent']}"
    for method, found in (summary["log_evidence"] or {}).items():
        yield (f"Log evidence, {method.replace('_', ' ')}",
               found.get("reason") or number(found["value"], found["error"]))
    yield "Smallest effective sample size", number(summary["min_ess"])
    yield "Largest R-hat", number(summary["max_rhat"])
    if "criteria" in summary:
        asked, allowed = number(summary["criteria"]["max_rhat"]), number(summary["allowed_rhat"])
        yield "Thresholds", (
            f"{summary['criteria']['min_ess']:g} effective samples; R-hat {asked}"
            + (f", or {allowed} with the walkers' noise" if allowed != asked else ""))
    yield "Samples", f"{run.overview['samples']:,}"
    if run.geometry.get("samples", run.overview["samples"]) < run.overview["samples"]:
        yield "Samples behind the geometry's figures", f"{run.geometry['samples']:,}"
    yield "Sampler", ", ".join(
        f"{key} {summary[key]}"
        for key in ("move", "walkers", "temperatures", "warmup", "steps", "thin", "seed")
    )
    yield "Work", f"{summary['evaluations']:,} evaluations in {summary['seconds']:.1f} s"
    for key in ("failures", "divergences"):
        if summary[key]:
            yield key.capitalize(), f"{summary[key]:,}"
    yield "Stopped by", summary["stop_reason"]


def width_tables(run: Run) -> str:
    layers = (
        (layer["name"], layer["size"], number(layer["width_ratio"], layer["width_ratio_error"]))
        for layer in reversed(run.layers)
    )
    axes = (
        (i, number(width, error), number(extent))
        for i, (width, error, extent) in enumerate(run.layer("widths"), 1)
    )
    heads = "Axis of the output", "Width", "Range"
    tables = table(layers, ("Layer", "Size", "Width ratio"))
    if "distinct_widths" not in run.folds:
        return tables + table(axes, heads)
    distinct = map(number, run.folds["distinct_widths"], run.folds["distinct_width_errors"])
    return tables + table(((*row, width) for row, width in zip(axes, distinct)),
                          (*heads, "Width without repeats"))


def depth_table(run: Run) -> str:
    rows = (
        (KINDS[one["name"]][0], one["count"], number(one["median"]), f"{one['share_at_zero']:.0%}")
        for one in run.geometry["depth"]["groups"]
    )
    return table(rows, ("Points", "Count", "Median depth", "Beyond every sample"))


def boundary_table(run: Run) -> str:
    rows = ((KINDS[one["name"]][0], one["count"], f"{one['median']:.3g}", one["at_wall"],
             one["unsettled"]) for one in run.geometry["boundary"]["groups"])
    return table(rows, ("Points", "Count", "Median distance", "On or beyond the wall",
                        "Not settled"))


def curvature_table(run: Run) -> str:
    rows = ((KINDS[one["name"]][0], one["count"], one["refused"],
             f"{one['median_sectional']:.3g}" if len(run.names) > 1 else "none",
             f"{one['median_mean']:.3g}") for one in run.geometry["curvature"]["groups"])
    return table(rows, ("Points", "Count", "Left out as degenerate", "Median sectional curvature",
                        "Median length of the mean curvature"))


def geodesic_table(run: Run) -> str:
    rays, widths = run.geodesics["eigenparameters"], run.array("geometry/geodesic_widths")
    rows = (
        (i + 1, number(width), rays[i]["reason"], rays[i + len(widths)]["reason"])
        for i, width in enumerate(widths)
    )
    return table(rows, ("Eigenparameter", "Length", "One end", "The other"))


def parameter_table(run: Run) -> str:
    columns = run.names, run.array("overview/quantiles").T, run.summary["autocorrelation_times"]
    rows = ((name, *map(number, spread), number(time)) for name, spread, time in zip(*columns))
    return table(rows, ("Parameter", "5%", "Median", "95%", "Autocorrelation time, in kept steps"))


TABLES_UNDER_FIGURES = {
    "widths": width_tables,
    "depth": depth_table,
    "boundary": boundary_table,
    "curvature": curvature_table,
    "geodesics": geodesic_table,
    "corner": parameter_table,
}


def page(run: Run, pictures: Path, figures: Iterable[Saved], sections: Iterable[str] = ()) -> str:
    title = f"Report on {run.folder.resolve().name}"
    parts = [HEAD, tag("title", title), tag("h1", title), headline(run), *findings(run),
             table(facts(run))]
    parts += sections
    for saved in figures:
        picture = b64encode((pictures / f"{saved.name}.png").read_bytes()).decode()
        parts += [
            tag("h2", saved.title),
            f'<figure id="{saved.name}"><img alt="{escape(saved.title)}"'
            f' width="{round(110 * saved.inches)}" src="data:image/png;base64,{picture}">',
            tag("figcaption", f"{saved.caption} Numbers: figures/{saved.name}.npz."),
            "</figure>",
            TABLES_UNDER_FIGURES[saved.name](run) if saved.name in TABLES_UNDER_FIGURES else "",
        ]
    return "\n".join(parts) + "\n</html>\n"
