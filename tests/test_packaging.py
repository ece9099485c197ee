"""A wheel holds the whole course, and the pinned list agrees with pyproject.toml."""

import json
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from statelab.recording.installation import LESSON_VERSIONS

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """The contents of a wheel built from a copy of the checkout that has one more lesson, and someone's progress."""
    copy = tmp_path_factory.mktemp("checkout")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    for name in ("helpers", "notebooks", "docs"):
        shutil.copytree(ROOT / name, copy / name) if (ROOT / name).is_dir() else (copy / name).mkdir()
    (copy / "notebooks/99_new.ipynb").write_text("{}")
    (copy / "notebooks/progress.json").write_text("{}")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "--target", "wheel"], cwd=copy, check=True)
    unpacked = tmp_path_factory.mktemp("unpacked")
    shutil.unpack_archive(next(copy.glob("dist/*.whl")), unpacked, "zip")
    return unpacked


def test_the_wheel_alone_lays_out_every_lesson_and_page(unpacked, tmp_path):
    # -S hides the installed statelab.
    command = [sys.executable, "-S", "-m", "statelab.cli", "init", tmp_path]
    subprocess.run(command, cwd=unpacked, check=True)
    lessons = {path.name for path in ROOT.glob("notebooks/*.ipynb")} | {"99_new.ipynb"}
    assert {path.name for path in tmp_path.glob("*.ipynb")} == lessons
    assert {path.name for path in tmp_path.glob("docs/*.md")} == {path.name for path in ROOT.glob("docs/*.md")}


def test_the_wheel_holds_the_whole_package_and_no_progress(unpacked):
    source = [path for path in ROOT.glob("helpers/statelab/**/*") if path.is_file() and path.suffix != ".pyc"]
    assert source
    assert [path for path in source if not (unpacked / path.relative_to(ROOT / "helpers")).is_file()] == []
    assert list(unpacked.rglob("progress.json")) == []


def test_the_wheel_puts_its_settings_where_jupyter_reads_them(unpacked):
    data = next(unpacked.glob("*.data/data"))
    server = json.loads((data / "etc/jupyter/jupyter_server_config.d/statelab.json").read_text())
    assert server["ServerApp"]["jpserver_extensions"]["statelab.course.server.save_hook"] is True
    assert (data / "share/jupyter/lab/settings/overrides.d/statelab.json").is_file()


def test_the_wheel_needs_the_packages_for_a_real_model_and_still_offers_their_extra(unpacked):
    wheel = metadata.PathDistribution(next(unpacked.glob("*.dist-info")))
    always = {each.name for each in map(Requirement, wheel.requires) if not each.marker}
    assert {"langchain", "langchain-openai"} <= always
    assert "models" in wheel.metadata.get_all("Provides-Extra")


def test_the_pins_satisfy_the_course_its_tests_and_its_build():
    pins = {}
    for line in (ROOT / "requirements.txt").read_text().splitlines():
        if not line.startswith("#"):
            pin = Requirement(line)
            (exact,) = pin.specifier
            assert exact.operator == "==", line
            pins.setdefault(pin.name, []).append(exact.version)
    extras = PROJECT["project"]["optional-dependencies"]
    wanted = PROJECT["project"]["dependencies"] + extras["test"] + PROJECT["build-system"]["requires"]
    for each in map(Requirement, wanted):
        if each.name != "statelab":
            assert each.name in pins and all(map(each.specifier.contains, pins[each.name])), f"{each} is not pinned"


def test_the_versions_that_the_lessons_were_written_for_are_the_pinned_ones():
    pins = set((ROOT / "requirements.txt").read_text().splitlines())
    assert {f"{name}=={version}" for name, version in LESSON_VERSIONS.items()} <= pins


def test_the_real_parts_are_tested_on_the_langgraph_of_the_lessons():
    pins = (ROOT / ".ci/pins/parts.txt").read_text().splitlines()
    assert f"langgraph=={LESSON_VERSIONS['langgraph']}" in pins


@pytest.mark.parametrize("pinned", sorted(ROOT.glob(".ci/pins/*.txt")), ids=lambda path: path.stem)
def test_the_course_accepts_the_langchain_packages_of_each_tested_environment(pinned):
    pins = [Requirement(line) for line in pinned.read_text().splitlines() if line.startswith("lang")]
    accepted = {each.name: each.specifier for each in map(Requirement, PROJECT["project"]["dependencies"])}
    shared = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins if pin.name in accepted}
    assert "langgraph" in shared
    assert {name: version for name, version in shared.items() if version not in accepted[name]} == {}


def test_the_tool_alone_is_the_same_release_with_the_same_commands():
    tool = tomllib.loads((ROOT / "helpers/pyproject.toml").read_text())
    assert tool["build-system"] == PROJECT["build-system"]
    assert tool["project"]["version"] == PROJECT["project"]["version"] + "+tool"
    for key in ("name", "requires-python", "scripts", "entry-points"):
        assert tool["project"].get(key) == PROJECT["project"].get(key)
