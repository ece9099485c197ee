from itertools import pairwise
from xml.etree import ElementTree

import pytest

import statelab as sl
from statelab.drawing.scenes import Box


def cells(picture):
    return [[cell.strip() for cell in line.split("  ") if cell] for line in str(picture).splitlines()]


def texts(picture):
    return {each.text: each for each in ElementTree.fromstring(picture.to_svg()).findall("{*}text")}


@pytest.mark.parametrize(
    ("size", "nearest", "words"),
    [
        (0, 1, "0 B"),
        (7, 1, "7 B"),
        (994, 1, "990 B"),
        (996, 1, "1 kB"),
        (1_250, 1, "1.3 kB"),
        (55_091_200, 1, "55 MB"),
        (999_999_999, 1, "1 GB"),
        (55_391_200, 100_000, "55 MB"),
        (630_000, 100_000, "600 kB"),
        (28_672, 100_000, "under 100 kB"),
        (90_000, 100_000, "under 100 kB"),
    ],
)
def test_a_size_is_rounded_alike_in_the_table_the_picture_and_the_description(size, nearest, words):
    picture = sl.draw_sizes({"file": size}, nearest=nearest)
    assert cells(picture)[-1] == ["file", words]
    assert words in texts(picture)
    assert f'alt="Sizes: file, {words}."' in picture._repr_html_()


def test_bars_are_in_proportion_and_a_tiny_one_still_shows():
    shapes = sl.draw_sizes({"whole": 4000, "quarter": 1000, "speck": 1}).scene.shapes
    whole, quarter, speck = (shape.width for shape in shapes if isinstance(shape, Box))
    assert whole == 4 * quarter
    assert 0 < speck < whole / 100


@pytest.mark.parametrize("shape", [lambda size: size, lambda size: {1: size / 2, 2: size}], ids=["bars", "lines"])
def test_noise_changes_no_byte_and_a_real_difference_does(shape):
    def drawn(large, small):
        return sl.draw_sizes({"large": shape(large), "small": shape(small)}, nearest=100_000)._repr_mimebundle_()

    assert drawn(20_100_000, 600_000) == drawn(20_108_192, 591_808)
    assert drawn(20_100_000, 600_000)["text/html"] != drawn(20_100_000, 800_000)["text/html"]


def test_growth_is_tabled_in_order_with_gaps_left_blank():
    picture = sl.draw_sizes({"add": {20: 4000, 10: 1000}, "delta": {20: 200}}, title="Saved", along="turns")
    assert [cells(picture)[n] for n in (0, 1, 3, 4)] == [
        ["Saved"],
        ["turns", "add", "delta"],
        ["10", "1 kB"],
        ["20", "4 kB", "200 B"],
    ]
    assert {"Saved", "turns", "add: 4 kB", "delta: 200 B"} <= texts(picture).keys()
    assert "add reaches 4 kB at 20 turns" in picture._repr_html_()


@pytest.mark.parametrize("size", [0, 500])
def test_lines_that_end_together_have_their_labels_apart(size):
    picture = sl.draw_sizes({name: {0: size} for name in "abcde"})
    ys = sorted(float(text.get("y")) for words, text in texts(picture).items() if ": " in words)
    assert len(ys) == 5
    assert ys[0] > 12
    assert all(lower - upper >= 14 for upper, lower in pairwise(ys))


def test_many_labels_fold_to_the_largest_and_a_long_series_keeps_its_end():
    bars = cells(sl.draw_sizes({f"field {n}": n for n in range(50)}))
    assert [row[0] for row in bars[2:]] == [f"field {n}" for n in range(30, 50)] + [
        "30 more, none of them larger, not shown."
    ]
    lines = cells(sl.draw_sizes({f"run {n}": {at: at * n for at in range(1001)} for n in range(7)}))
    assert lines[0] == ["steps", "run 2", "run 3", "run 4", "run 5", "run 6"]
    assert lines[-2] == ["1,000", "2 kB", "3 kB", "4 kB", "5 kB", "6 kB"]
    assert len(lines) <= 15


@pytest.mark.parametrize("size", [0, {1: 0}, 9e17, {9e17: 9e17}])
def test_odd_text_stays_text_within_the_page(size):
    odd = "<b>漢字\x00 & $x$" * 50
    picture = sl.draw_sizes({odd: size}, title=odd, along=odd, nearest=100_000)
    assert int(ElementTree.fromstring(picture.to_svg()).get("width")) <= 900
    assert "<b>" not in picture.to_svg() + picture._repr_html_()


@pytest.mark.parametrize(
    ("sizes", "options", "error", "words"),
    [
        ([1, 2], {}, TypeError, "Expected a dict"),
        ({}, {}, ValueError, "empty"),
        ({"a": "5 MB"}, {}, TypeError, "size of 'a' must be a number"),
        ({"a": True}, {}, TypeError, "must be a number"),
        ({"a": -1}, {}, ValueError, "at least 0"),
        ({"a": float("nan")}, {}, ValueError, "at least 0"),
        ({"a": 10**400}, {}, ValueError, "less than"),
        ({"a": 1, "b": {1: 1}}, {}, TypeError, "a mix"),
        ({"a": {}}, {}, ValueError, "'a' has no sizes"),
        ({"a": {"first": 1}}, {}, TypeError, "Each key under 'a'"),
        ({"a": 1}, {"nearest": 0}, ValueError, "nearest must be"),
    ],
)
def test_bad_input_is_named(sizes, options, error, words):
    with pytest.raises(error, match=words):
        sl.draw_sizes(sizes, **options)
