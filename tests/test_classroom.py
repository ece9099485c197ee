"""What the hub in classroom/ passes on to a learner's server. benchmarks/classroom.py runs the hub itself."""

from pathlib import Path

import pytest
from traitlets.config import PyFileConfigLoader

CONFIG = Path(__file__).parents[1] / "classroom/jupyterhub_config.py"
SECRETS = {"OPENAI_API_KEY": "one", "OPENAI_BASE_URL": "http://127.0.0.1:8080/v1", "ANTHROPIC_API_KEY": "two"}


@pytest.mark.parametrize(
    ("model", "passed"),
    [
        ("", []),
        ("openai:large", ["STATELAB_MODEL", "OPENAI_API_KEY", "OPENAI_BASE_URL"]),
        ("anthropic:large", ["STATELAB_MODEL", "ANTHROPIC_API_KEY"]),
    ],
)
def test_learners_get_the_chosen_model_and_only_its_key(monkeypatch, model, passed):
    given = SECRETS | {"STATELAB_MODEL": model}
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    environment = PyFileConfigLoader(str(CONFIG)).load_config().Spawner.environment
    assert {name: environment[name] for name in given if name in environment} == {name: given[name] for name in passed}
