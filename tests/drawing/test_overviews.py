from dataclasses import dataclass

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from PIL import Image
from tests.catalogue import CASES, variant
from tests.drawing.large_runs import agent_run, finding, long_run, words
from tests.graphs import Trip, asking, chain, counting, holding
from tests.odd_values import ODD_VALUES

import statelab as sl
from statelab.drawing.changes import size_of
from statelab.drawing.scenes import COLOURS, PAGE_WIDTH, Bars


@dataclass
class Basket:
    owner: str
    items: list


def height_at(picture, field, step):
    spots = dict(picture.scene.spots)
    row, x = spots[field], spots[step].x + spots[step].width / 2
    bars = [bar for shape in picture.scene.shapes if isinstance(shape, Bars) for bar in shape.rectangles]
    return max(high for left, top, wide, high in bars if left <= x < left + wide and row.y < top < row.y + row.height)


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize(("steps", "fields"), [(100, 20), (1000, 40)])
def test_a_doubling_and_a_wipe_are_named_and_drawn(steps, fields, compact):
    picture = sl.overview(long_run(steps, fields), compact=compact)
    assert {"×2 at 81", "emptied at 52", "status"} <= set(words(picture))
    assert height_at(picture, "docs", 52) < height_at(picture, "docs", 40) / 2
    assert picture.scene.width <= PAGE_WIDTH
    assert "80 → 160 in step 81" in str(picture)


def test_every_written_field_has_a_row_unless_the_picture_is_compact():
    assert set(long_run().fields) <= set(words(sl.overview(long_run())))
    compact = sl.overview(long_run(), compact=True, findings=[finding(5, "n")])
    assert {"n", "13 other fields"} <= set(words(compact))
    assert compact.scene.height <= 150


def test_an_agent_has_rows_for_its_model_and_tools_and_is_low():
    picture = sl.overview(agent_run(), compact=True, findings=[finding(3)])
    assert {"model", "tools", "4 middleware nodes", "turn 1", "turn 2", "max 16 items", "▼1"} <= set(words(picture))
    assert picture.scene.height <= 150


def test_findings_in_a_crowd_share_a_label():
    marks = [finding(step) for step in (100, 101, 500, 501, 502, 503, 900, None)]
    shown = words(sl.overview(long_run(1000, 40), findings=marks))
    assert {"▼1,2", "▼ ×4", "▼7"} <= set(shown)
    assert any("1 finding about the whole run" in line for line in shown)


def test_pauses_and_failures_are_marked():
    resumed = sl.overview(sl.trace(asking(InMemorySaver()), {}, Command(resume="no")))
    assert "‖ paused" in words(resumed)
    assert "Paused at step: 2." in str(resumed)
    assert {"✕ failed", "lost"} <= set(words(sl.overview(sl.trace(chain(Trip, pay={"spent": None}), {}))))


@pytest.mark.parametrize(
    ("value", "size"),
    [
        (-2.5, (-2.5, "")),
        (float("nan"), (1, "")),
        (10**400, (1, "")),
        (None, (0, "")),
        ("tea", (3, "char")),
        ({"a": 1, "b": 2}, (2, "key")),
        (Basket("Ada", [1, 2, 3]), (4, "item")),
    ],
    ids=lambda each: type(each).__name__,
)
def test_sizes(value, size):
    assert size_of(value) == size


@pytest.mark.parametrize("name", CASES)
def test_every_catalogued_run_fits_the_page_and_a_terminal(name):
    build, inputs = variant(name, mended=False)
    run = sl.trace(build(), *inputs)
    picture = sl.overview(run, findings=sl.diagnose(run))
    assert picture.scene.width <= PAGE_WIDTH
    assert max(map(len, str(picture).splitlines())) <= 120


@pytest.mark.parametrize("name", ODD_VALUES)
def test_any_value_has_a_size(name):
    assert "1 written field" in str(sl.overview(sl.trace(holding(ODD_VALUES[name][0]()), {})))


def test_it_has_a_dark_theme_and_saves_as_png(tmp_path):
    picture = sl.overview(sl.trace(counting(30), {}, max_steps=40))
    assert COLOURS["merged"][1] in picture.to_svg().partition("prefers-color-scheme:dark")[2]
    picture.save(tmp_path / "a.png")
    assert (0x07, 0x69, 0xA8) in {colour[:3] for _, colour in Image.open(tmp_path / "a.png").getcolors(1 << 20)}


def test_a_value_that_a_file_left_out_is_given_no_size(tmp_path):
    agent_run().save(tmp_path / "run.statelab.json")
    assert words(sl.overview(sl.load(tmp_path / "run.statelab.json"))).count("left out") == 2


def test_a_run_with_few_fields_has_a_row_for_each_node():
    nodes = {name: {"spent": 1} for name in "abcdef"}
    picture = sl.overview(sl.trace(chain(Trip, **nodes), {}), compact=True)
    assert set(nodes) <= set(words(picture))
    assert picture.scene.height <= 150
