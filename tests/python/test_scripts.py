"""The scripts that the manual quotes."""

import runpy
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "examples/python/scripts"


@pytest.mark.filterwarnings("ignore::jeffreys.JeffreysWarning")
@pytest.mark.parametrize("script", sorted(path.name for path in SCRIPTS.glob("*.py")))
def test_it_runs(script, capsys):
    runpy.run_path(str(SCRIPTS / script))
    assert capsys.readouterr().out
    assert script != "quick_start.py" or "latent" in Path("report.html").read_text()
