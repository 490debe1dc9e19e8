"""Effective samples a second of `--move auto`, against an earlier tool's and the unguided moves'.
Usage: guided_moves.py TOOL EARLIER_TOOL [DECODER...]

A figure is the verdict's least effective sample size over the seconds of the whole process. A dense
decoder runs to 2,000 of them, against the earlier tool's auto. That tool reads no graph. So a graph
runs with the defaults, against this tool's differential evolution, the best unguided move on kinks,
which gets as long, up to five minutes. Nothing else should be running.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

SHARED = Path(__file__).resolve().parents[2] / "shared"
DECODERS = {name: SHARED / f"models/{name}.safetensors" for name in ("ones", "vae_relu", "digits")}
DECODERS |= {name: SHARED / f"graphs/{name}.onnx" for name in ("sprites", "gan")}

Summary = dict[str, Any]


def sample(tool: str, decoder: Path, *flags: str) -> Summary:
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        subprocess.run([tool, "sample", decoder, "--out", folder, *flags], check=True,
                       capture_output=True)
        whole = time.monotonic() - started
        found: Summary = json.loads(Path(folder, "summary.json").read_text())
    found |= {"whole": whole, "rate": found["min_ess"] / whole}
    print(f"  {found['move'].split('(')[0]:12} {whole:7.1f} s {found['evaluations']:>10,} values "
          f"{found['min_ess']:6,.0f} samples {found['rate']:8.2f}/s  log volume "
          f"{found['mean_log_volume']:.2f} +- {found['mean_log_volume_error'] or np.inf:.2f}  "
          f"{'converged' if found['converged'] else 'NOT converged'}", flush=True)
    return found


def largest_gap(one: Summary, other: Summary, key: str, error: str) -> float:
    """In standard errors."""
    values, errors = (np.array([one[k], other[k]], dtype=float) for k in (key, error))
    return float(np.max(np.abs(values[0] - values[1]) / np.hypot(*errors)))


def compare(tool: str, earlier: str, decoder: Path) -> None:
    target = [] if decoder.suffix == ".onnx" else ["--target-ess=2000"]
    ours = sample(tool, decoder, *target)
    if decoder.suffix == ".onnx":  # it stops by the clock, and about a fifth is warm-up
        seconds = min(ours["whole"], 300)
        steps = int(seconds / ours["whole"] * ours["evaluations"]) // (2 * len(ours["widths"])) // 4
        theirs = sample(tool, decoder, "--move=de", f"--warmup={steps}", f"--steps={20 * steps}",
                        f"--wall-time={seconds}")
    else:
        theirs = sample(earlier, decoder, *target)
    print(f"  ratio {ours['rate'] / theirs['rate']:.1f}; in standard errors, the log volumes are "
          f"{largest_gap(ours, theirs, 'mean_log_volume', 'mean_log_volume_error'):.1f} apart, and "
          f"the widths at most {largest_gap(ours, theirs, 'widths', 'width_errors'):.1f}")


def main(tool: str, earlier: str, names: list[str]) -> None:
    for name in names or DECODERS:
        print(name if DECODERS[name].exists() else f"{name} is skipped: it is not in {SHARED}")
        if DECODERS[name].exists():
            compare(tool, earlier, DECODERS[name])


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3:])
