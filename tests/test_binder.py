"""binder/ keeps up with the rest of the repository. benchmarks/binder_check.py builds it and uses it."""

import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from statelab.course.server.lab import FIRST_LESSON

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PYTHON = (ROOT / "binder/runtime.txt").read_text().strip().removeprefix("python-")


def pins(path):
    """The versions that a list gives on Binder."""
    binder = {"python_version": PYTHON, "python_full_version": f"{PYTHON}.0", "sys_platform": "linux"}
    listed = [Requirement(line) for line in path.read_text().splitlines() if not line.startswith("#")]
    applying = [pin for pin in listed if not pin.marker or pin.marker.evaluate(binder)]
    return {pin.name: str(pin.specifier).removeprefix("==") for pin in applying}


def test_binders_python_can_run_the_course():
    assert PYTHON in SpecifierSet(PROJECT["project"]["requires-python"])


def test_binder_has_the_versions_that_the_tests_ran_on():
    binder, tested = pins(ROOT / "binder/requirements.txt"), pins(ROOT / "requirements.txt")
    assert {name for name, version in binder.items() if tested.get(name) != version} == set()


def test_binders_list_holds_all_that_postbuild_counts_on():
    binder = pins(ROOT / "binder/requirements.txt")
    wanted = PROJECT["project"]["dependencies"] + PROJECT["build-system"]["requires"]
    for each in map(Requirement, wanted + PROJECT["dependency-groups"]["binder"]):
        assert each.name in binder and binder[each.name] in each.specifier, f"{each} is not pinned"


def test_the_launch_link_leads_to_the_first_lesson_in_the_folder_that_postbuild_makes():
    folder = re.search(r"^statelab init (\S+)$", (ROOT / "binder/postBuild").read_text(), re.MULTILINE)[1]
    assert f"?urlpath=lab/tree/{folder}/{FIRST_LESSON}" in (ROOT / "docs/binder.md").read_text(encoding="utf-8")
