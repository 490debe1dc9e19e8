"""Every test has an empty folder, and fails on a warning of ours that it does not expect."""

import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error::jeffreys.JeffreysWarning")
    config.addinivalue_line("filterwarnings", "ignore::jeffreys.ConvergenceWarning")
