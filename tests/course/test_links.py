"""Links to sections: written for GitHub, and renamed for JupyterLab in a learner's copy."""

import json
import re
from pathlib import Path

import pytest

from statelab.course.links import SECTION_LINK, relinked, sections

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("docs/*.md")])


def write_lesson(path, *texts):
    path.write_text(json.dumps({"cells": [{"cell_type": "markdown", "source": [text]} for text in texts]}))


@pytest.fixture
def course(tmp_path):
    for name in ("notebooks", "docs"):
        (tmp_path / name).mkdir()
    return tmp_path


@pytest.mark.parametrize(
    ("heading", "on_github", "in_jupyter"),
    [
        ("If it does not start", "if-it-does-not-start", "If-it-does-not-start"),
        ("What is in `binder/`", "what-is-in-binder", "What-is-in-binder/"),
        ("A value won't go, or is wrong", "a-value-wont-go-or-is-wrong", "A-value-won't-go,-or-is-wrong"),
        ("`add_messages` and [ids](ids.md)", "add_messages-and-ids", "add_messages-and-ids"),
    ],
)
def test_a_lessons_link_gets_jupyterlabs_name_for_the_section(course, heading, on_github, in_jupyter):
    (course / "docs/guide.md").write_text(f"# Guide\n\n## {heading}\n")
    write_lesson(course / "notebooks/01_a.ipynb", f"[see](../docs/guide.md#{on_github})")
    [cell] = json.loads(relinked(course / "notebooks/01_a.ipynb"))["cells"]
    assert cell["source"] == [f"[see](docs/guide.md#{in_jupyter})"]


def test_a_page_links_to_itself_and_to_a_lesson_and_other_links_stay(course):
    write_lesson(course / "notebooks/01_a.ipynb", "## Going further")
    others = "[c](https://example.org/page.md#limits) [d](gone.md#limits) [e](#a-comment)\n```\n# A comment\n```\n"
    (course / "docs/guide.md").write_text(
        "## Limits\n[a](#limits) [b](../notebooks/01_a.ipynb#going-further) " + others, newline=""
    )
    expected = "## Limits\n[a](#Limits) [b](../01_a.ipynb#Going-further) " + others
    assert relinked(course / "docs/guide.md").decode() == expected


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_to_a_section_names_one_that_github_and_jupyterlab_can_find(page):
    for written in re.findall(r"\]\([^):\s]*#[^)\s]*\)", page.read_text(encoding="utf-8")):
        link = SECTION_LINK.fullmatch(written)
        assert link, written
        names = sections(page.parent / link["page"] if link["page"] else page)
        assert link["section"] in names, written
        # A browser encodes other characters in a link, and JupyterLab then finds no such section.
        assert re.fullmatch(r"[\w!$&'*+,./:;=?@-]+", names[link["section"]], re.ASCII), written
