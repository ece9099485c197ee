import pytest
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState
from tests.agents import STOCK_AGENTS
from tests.catalogue import CASES, variant
from tests.drawing.large_runs import agent_run, finding, long_run, words
from tests.graphs import Trip, chain, counting, day_out, wide

import statelab as sl
from statelab.drawing.node_names import short_names
from statelab.drawing.scenes import Box, Text, text_width
from statelab.drawing.windows import windows_of


def windows(run, fields=None, findings=(), original=None, ids=False):
    return windows_of(run, fields=fields, ids=ids, findings=findings, original=original)


def words_at(run, step, **options):
    return words(next(each for each in windows(run, **options) if step in each.steps).picture)


def assert_fits(run):
    parts = windows(run)
    assert [index for each in parts for index in each.steps] == list(range(len(run.steps)))
    width, height = (1120, 280) if len(parts) == 1 else (900, 190)
    for steps, picture in parts:
        scene = picture.scene
        assert scene.width <= width
        assert scene.height <= height
        assert [key for key, _ in scene.spots if isinstance(key, int)] == list(steps)
        boxes = [shape for shape in scene.shapes if isinstance(shape, Box)]
        for text in (shape for shape in scene.shapes if isinstance(shape, Text) and shape.anchor == "start"):
            around = [box for box in boxes if 0 < text.x - box.x < box.width and 0 < text.y - box.y < box.height]
            limit = around[0].x + around[0].width if around else scene.width
            assert text.x + text_width(text.text, text.size, text.mono) <= limit, text


@pytest.mark.parametrize("name", CASES)
def test_every_catalogued_run_fits(name):
    build, inputs = variant(name, mended=False)
    assert_fits(sl.trace(build(), *inputs))


@pytest.mark.parametrize("make", STOCK_AGENTS)
def test_every_stock_agent_fits(make):
    agent = make()
    assert_fits(sl.trace(agent.graph, *agent.inputs))


@pytest.mark.parametrize("make", [agent_run, long_run])
def test_a_large_run_has_four_steps_or_more_in_a_window(make):
    assert_fits(make())
    assert all(len(each.steps) >= 4 for each in windows(make())[:-1])


def test_a_small_run_is_one_window_with_the_words_of_its_timeline():
    run = sl.trace(chain(Trip, coffee={"spent": 18}), {"budget": 200})
    (only,) = windows(run)
    assert words(only.picture) == words(sl.timeline(run))


def test_a_conversation_is_squeezed_into_one_window_of_changes_and_counts():
    replies = {f"say_{n}": {"messages": [("ai", f"Reply {n} is rather a long one.")]} for n in range(6)}
    (only,) = windows(sl.trace(chain(MessagesState, **replies), {"messages": [HumanMessage("Hello")]}))
    assert "= 7 messages" in words(only.picture)
    assert sum("Hello" in line for line in words(only.picture)) == 1


def test_a_rare_change_gets_a_row_and_the_other_fields_are_counted():
    shown = words_at(long_run(), 63)
    assert {"status", "'failed'"} <= set(shown)
    assert any("more fields: " in line for line in shown)
    assert "status" not in words_at(long_run(), 30)
    assert any("more fields: " in line for line in words_at(sl.trace(wide(40), {f"f{n}": 1 for n in range(40)}), 0))


def test_a_value_from_an_earlier_window_is_restated():
    assert "still 'ok'" in words_at(long_run(), 30, fields=["status"])


def test_a_finding_and_a_first_difference_are_marked():
    assert {"status", "1"} <= set(words_at(long_run(), 30, findings=[finding(30, "status")]))
    run = sl.trace(day_out(), {})
    assert "≠" in words_at(run.fork(2, {"spent": 0}), 2, original=run)
    assert "≠" not in words_at(sl.trace(counting(3), {}), 2)


def test_generated_ids_keep_their_numbers_from_window_to_window():
    graph = chain(MessagesState, InMemorySaver(), reply=lambda _: {"messages": [("ai", "Yes")]})
    run = sl.trace(graph, *({"messages": ["Hi"]} for _ in range(10)))
    assert "+ [#20] ai: Yes" in words_at(run, 19, ids=True)


def test_short_names_tell_nodes_apart():
    hooks = [f"{when}_{what}" for when in ("before", "after") for what in ("agent", "model")]
    owners = ["SummarizationMiddleware", "ToolCallLimitMiddleware[search]", "ToolCallLimitMiddleware[send]"]
    nodes = [f"{owner}.{hook}" for owner in owners for hook in hooks] + [f"{'a' * 15}{n}{'z' * 15}" for n in (1, 2)]
    assert len(set(short_names(nodes, 22).values())) == len(nodes)
    assert {"ModelCallLimit.before", "ModelCallLimit.after"} <= set(words_at(agent_run(), 1) + words_at(agent_run(), 4))
