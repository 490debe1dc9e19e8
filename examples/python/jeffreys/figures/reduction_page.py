"""The parts of the page on what the data resolve, and on a reduction of the model."""

from __future__ import annotations

from collections.abc import Iterable

from page import notice, number, table, tag
from run_folder import Run


def resolution(run: Run) -> Iterable[str]:
    found, count = run.summary.get("resolution"), run.summary.get("distinguishable_models")
    if not found:
        return
    yield tag("h2", "What the data resolve")
    yield notice("bad" if found["warning"] else "good", found["warning"] or found["statement"])
    if run.summary["widths"]:
        yield tag("p", "This counts the directions that are wider than a noise of 1 in each of the"
                       " decoder's outputs. Where it bends, more of its widths are above 1 than"
                       " its tangents show, and the tangents count.")
    if count:
        yield tag("p", "The natural logarithm of the number of distinguishable models is"
                       f" {number(count['log_count'], count['log_count_error'])}. Less the best log"
                       f" likelihood, it is the description length in nats. {count['warning']}")


def reduction(run: Run) -> Iterable[str]:
    record = run.reduction
    if not record:
        return
    names = record["parameter_names"]
    rows = [("", "The full model", len(names), f"{record['full_chi_squared']:.3f}", "", "")]
    before, fit = record["full_chi_squared"], record["full_fit"]
    removed = {}
    for i, step in enumerate(record["steps"], 1):
        rows.append((str(i) if step["accepted"] else "refused", step["limit"],
                     step["parameters_left"], f"{step['chi_squared']:.3f}",
                     f"{round(step['chi_squared'] - before, 3) + 0:+.3f}", step["parameter"]))
        if step["accepted"]:
            before, fit = step["chi_squared"], step["fit"]
            removed[step["parameter"]] = f"step {i}"
    yield tag("h2", "A simpler model")
    yield tag("p", "Each step takes the model to a boundary of its manifold, and refits its"
                   f" {record['observations']} observations. {record['stopped_by']}")
    if record["warnings"]:
        yield notice("bad", "Warnings about the reduction:", record["warnings"])
    yield table(rows, ("Step", "Limit", "Parameters", "χ²", "Change", "Removes"))
    yield table(((name, number(full), number(reduced), removed.get(name, ""))
                 for name, full, reduced in zip(names, record["full_fit"], fit)),
                ("Parameter", "Full fit", "Reduced fit", "Removed at"))
