"""The glossary sends its reader to a lesson that teaches the term."""

import re
from pathlib import Path

import pytest
from tests.course.walking import prose_of

from statelab.course.catalogue import all_lessons

TEXT = (Path(__file__).parents[1] / "docs" / "glossary.md").read_text(encoding="utf-8")
ROWS = [line.strip("| ").split(" | ") for line in TEXT.splitlines() if line.startswith("| ") and "中文" not in line]


@pytest.mark.parametrize(("term", "meaning", "link", "chinese"), ROWS, ids=[row[0] for row in ROWS])
def test_each_term_has_a_chinese_name_and_is_in_bold_in_its_lesson(term, meaning, link, chinese):
    (lesson,) = all_lessons(link[1:3])
    assert link.endswith(f"(../notebooks/{lesson.notebook}.ipynb)")
    assert re.search("[一-鿿]", chinese)
    bold = " ".join(re.findall(r"\*\*(.+?)\*\*", prose_of(lesson)))
    assert term.strip("`").lower() in bold.lower()
