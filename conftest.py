"""Tests and notebook kernels run with no key, no chosen model, and progress of their own."""

import os
import tempfile

import pytest


@pytest.fixture(autouse=True)
def own_progress(tmp_path, monkeypatch):
    monkeypatch.setenv("STATELAB_PROGRESS", str(tmp_path / "progress.json"))


def pytest_configure(config):
    # Set here, and not in a fixture, so that nbval's kernels inherit it.
    for name in list(os.environ):
        if name.endswith("_API_KEY") or name.startswith(("LANGSMITH_", "LANGCHAIN_")) or name == "STATELAB_MODEL":
            del os.environ[name]
    # A prediction shows its saved answer, so the kernels must not find the answers of whoever runs the tests.
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    os.environ["STATELAB_PROGRESS"] = os.path.join(folder.name, "progress.json")
