"""A package that is missing, or has another version, gets a message that says what to do."""

import pytest

from statelab.recording import installation
from statelab.recording.installation import LESSON_VERSIONS, InstallationError


@pytest.fixture
def installed(monkeypatch):
    versions = dict(LESSON_VERSIONS)
    monkeypatch.setattr(installation, "version_of", versions.get)
    return versions


@pytest.mark.parametrize(("version", "said"), [("0.6.11", "has 0.6.11"), ("0.10.0", "has 0.10.0"), (None, "has no")])
def test_an_older_or_missing_langgraph_is_refused(installed, version, said):
    installed["langgraph"] = version

    with pytest.raises(InstallationError, match=f"needs LangGraph 1.0 or newer.*{said}.*pip install"):
        installation.require_langgraph()


@pytest.mark.parametrize("version", ["1.0.0", "1.0.0a1", "1.10.2", "2.0.0.dev3+local"])
def test_langgraph_from_1_0_is_let_through(installed, version):
    installed["langgraph"] = version

    assert installation.require_langgraph() is None


def test_a_package_that_is_not_installed_has_no_version():
    assert installation.version_of("statelab-has-no-such-package") is None


def test_nothing_is_said_when_the_lessons_have_their_versions(installed):
    assert installation.lesson_versions_notice() is None


def test_the_notice_names_each_difference_and_the_command_that_ends_it(installed):
    installed["langgraph"] = "1.0.10"
    del installed["langchain"]

    *explanation, command = installation.lesson_versions_notice().splitlines()

    assert [line for line in explanation if line.startswith("  ")] == [
        f"  langchain: written for {LESSON_VERSIONS['langchain']}, and you have none",
        f"  langgraph: written for {LESSON_VERSIONS['langgraph']}, and you have 1.0.10",
    ]
    assert command.split()[4:] == [f"{name}=={version}" for name, version in LESSON_VERSIONS.items()]


def test_a_missing_optional_package_is_explained():
    with pytest.raises(InstallationError, match="pip install matplotlib"), installation.explaining_missing_packages():
        raise ModuleNotFoundError(name="matplotlib")


def test_any_other_missing_module_is_left_as_it_is():
    with pytest.raises(ModuleNotFoundError), installation.explaining_missing_packages():
        raise ModuleNotFoundError(name="my_agent")
