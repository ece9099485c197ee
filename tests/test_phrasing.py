"""Text is measured and cut in columns, in any script."""

from collections import deque

import pytest

from statelab.phrasing import cut, cut_name, show, width_of


@pytest.mark.parametrize(
    ("text", "columns"),
    [("tea", 3), ("合計", 4), ("e\u0301", 1), ("a\u200bb", 2), ("\u1112\u1161\u11ab", 2), ("👍🏽", 2), ("⊕ ↻", 3)],
)
def test_width_is_counted_in_columns(text, columns):
    assert width_of(text) == columns


def test_a_cut_keeps_a_combining_mark_with_its_letter():
    assert cut("e\u0301" * 9, 3) == "e\u0301e\u0301…"


def test_endless_combining_marks_are_cut():
    assert len(cut("e" + "\u0301" * 10_000, 10)) < 50


def test_a_long_name_keeps_both_its_ends():
    assert cut_name("summarise_the_first_chapter", 12) == "summ…chapter"
    assert cut_name("一二三四五六七八九十", 12) == "一二…八九十"


@pytest.mark.parametrize("value", [(1,), (1, 2), frozenset({1}), deque([1, 2]), set(), {"a": [1]}])
def test_collections_read_as_python_writes_them(value):
    assert show(value) == repr(value)
