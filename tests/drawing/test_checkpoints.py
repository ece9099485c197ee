import asyncio
import operator
import re
from typing import Annotated, TypedDict
from xml.etree import ElementTree

import pytest
from langchain_core.messages import RemoveMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Send, interrupt
from tests.needs import needs_feature

import statelab as sl

THREAD = {"configurable": {"thread_id": "one"}}


class Tab(TypedDict):
    item: str
    spent: Annotated[int, operator.add]
    log: Annotated[list[str], operator.add]


def note(state):
    return {"log": [state["item"]]}


def charge(state):
    if state["item"] == "wine":
        interrupt("Over 18?")
    if state["item"] == "unknown":
        raise KeyError(state["item"])
    return {"spent": 3}


TILL = StateGraph(Tab).add_sequence([note, charge]).add_edge(START, "note")


def after(*items, saver=None):
    graph = TILL.compile(checkpointer=saver or InMemorySaver())
    for item in items:
        graph.invoke({"item": item}, THREAD)
    return graph


def branched(saver=None):
    graph = after("tea", saver=saver)
    before_charge = list(graph.get_state_history(THREAD))[1].config
    graph.invoke(None, before_charge)
    graph.invoke(None, graph.update_state(before_charge, {"spent": 10}))
    return graph


def rows(picture):
    _, rule, *lines = str(picture).splitlines()
    spans = [match.span() for match in re.finditer("-+", rule)]
    return [tuple(line[start:end].strip() for start, end in spans) for line in lines]


def texts(picture):
    return [each.text for each in ElementTree.fromstring(picture.to_svg()).findall("{*}text")]


@needs_feature("fork_checkpoints")
def test_each_checkpoint_has_its_parent_source_changes_and_next_nodes():
    picture = sl.draw_checkpoints(branched(), THREAD)
    assert rows(picture) == [
        ("1", "", "input", "", "spent = 0; log = []; not merged yet: {'item': 'tea'}", "input"),
        ("2", "1", "loop", "input", "item = 'tea'", "note"),
        ("3", "2", "loop", "note", "log + ['tea']", "charge"),
        ("4", "3", "loop", "charge", "spent 0 → 3", "nothing"),
        ("5", "3", "fork", "", "a copy of 3", "charge"),
        ("6", "5", "loop", "charge", "spent 0 → 3", "nothing"),
        ("7", "3", "update", "", "spent 0 → 10", "charge"),
        ("8 (current)", "7", "loop", "charge", "spent 10 → 13", "nothing"),
    ]
    assert {"spent 10 → 13", "fork", "update", "current"} <= set(texts(picture))
    assert "8 checkpoints on 3 branches. The current one is number 8" in picture._repr_html_()


@needs_feature("fork_checkpoints")
def test_branches_have_lanes_of_their_own_and_the_current_line_is_filled():
    shapes = sl.draw_checkpoints(branched(), THREAD).scene.shapes
    dots = [shape for shape in shapes if getattr(shape, "width", None) == 10]
    lanes = sorted({dot.x for dot in dots})
    assert [lanes.index(dot.x) for dot in dots] == [0, 0, 0, 0, 1, 1, 2, 2]
    assert [number for number, dot in enumerate(dots, 1) if dot.fill == "pill"] == [1, 2, 3, 7, 8]


def test_another_run_in_another_checkpointer_gives_the_same_bytes(tmp_path):
    with SqliteSaver.from_conn_string(str(tmp_path / "tabs.db")) as saver:
        on_disk = sl.draw_checkpoints(branched(saver), THREAD)
    assert on_disk._repr_mimebundle_() == sl.draw_checkpoints(branched(), THREAD)._repr_mimebundle_()


def test_a_config_for_an_old_checkpoint_marks_it_in_the_whole_tree():
    graph = after("tea")
    old = list(graph.get_state_history(THREAD))[2].config
    assert [row[0] for row in rows(sl.draw_checkpoints(graph, old))] == ["1", "2 (current)", "3", "4"]


def test_a_pause_shows_until_it_is_answered_and_a_failure_shows():
    graph = after("wine")
    assert rows(sl.draw_checkpoints(graph, THREAD))[-1][-1] == "charge; paused to ask"
    graph.invoke(Command(resume="yes"), THREAD)
    assert "paused" not in str(sl.draw_checkpoints(graph, THREAD))
    with pytest.raises(KeyError):
        graph.invoke({"item": "unknown"}, THREAD)
    assert rows(sl.draw_checkpoints(graph, THREAD))[-1][-1] == "charge; ✕ it raised"


def test_messages_show_without_their_ids():
    builder = StateGraph(MessagesState).add_node("reply", lambda state: {"messages": [("ai", "Hello")]})
    graph = builder.add_edge(START, "reply").compile(checkpointer=InMemorySaver())
    first = graph.invoke({"messages": [("user", "Hi")]}, THREAD)["messages"][0]
    graph.update_state(THREAD, {"messages": [RemoveMessage(id=first.id)]})
    picture = sl.draw_checkpoints(graph, THREAD)
    assert [row[4] for row in rows(picture)[-2:]] == ["messages + [ai: Hello]", "messages 2 → 1 message"]
    assert first.id[:8] not in str(picture) + picture.to_svg()


def test_a_node_that_is_sent_many_times_is_counted():
    builder = StateGraph(Tab).add_node(note)
    builder.add_conditional_edges(START, lambda state: [Send("note", {"item": "tea"})] * 40)
    graph = builder.compile(checkpointer=InMemorySaver())
    graph.invoke({"item": "tea"}, THREAD)
    assert rows(sl.draw_checkpoints(graph, THREAD))[1][-1] == "note ×40"


def test_a_long_thread_keeps_its_ends_and_its_branch_and_counts_the_rest():
    graph = after(*["tea"] * 5)
    graph.update_state(list(graph.get_state_history(THREAD))[8].config, {"spent": 1})
    for _ in range(5):
        graph.invoke({"item": "cake"}, THREAD)
    picture = sl.draw_checkpoints(graph, THREAD)
    shown = [int(row[0].split()[0]) for row in rows(picture) if row[0]]
    assert shown == [1, 2, 3, 12, 13, 21, *range(32, 42)]
    assert [row[4] for row in rows(picture) if not row[0]] == ["… 8 not shown", "… 7 not shown", "… 10 not shown"]
    assert any(text.startswith("16 of 41 checkpoints") for text in texts(picture) if text)


def test_fields_and_checkpoints_narrow_the_picture():
    picture = sl.draw_checkpoints(after("tea", "cake"), THREAD, fields=["spent"], checkpoints=range(3, 5))
    assert [row[4] for row in rows(picture)] == ["… 2 not shown", "nothing", "spent 0 → 3", "… 4 not shown"]


def test_long_names_odd_text_and_many_branches_stay_within_the_page():
    names = [f"a_field_with_a_very_long_name_{n}" for n in range(9)]
    update = dict.fromkeys(names, "<b>漢字\x00 & $x$" * 500)
    builder = StateGraph(TypedDict("Wide", dict.fromkeys(names, str))).add_node("long" * 20, lambda state: update)
    graph = builder.add_edge(START, "long" * 20).compile(checkpointer=InMemorySaver())
    graph.invoke({names[0]: "x" * 500}, THREAD)
    start = list(graph.get_state_history(THREAD))[1].config
    for _ in range(45):
        graph.invoke(None, start)
    picture = sl.draw_checkpoints(graph, THREAD)
    assert int(ElementTree.fromstring(picture.to_svg()).get("width")) <= 900
    assert len([row for row in rows(picture) if row[0]]) < 40 < len(list(graph.get_state_history(THREAD)))
    assert "… 1 not shown" not in str(picture)
    assert "… 6 more fields" in texts(picture)
    assert "<b>" not in picture.to_svg() + picture._repr_html_()


@pytest.mark.parametrize(
    ("config", "options", "error", "words"),
    [
        ("one", {}, TypeError, "config must be a dict"),
        ({"configurable": "one"}, {}, TypeError, "config must be a dict"),
        ({}, {}, ValueError, "names no thread"),
        ({"configurable": {"thread_id": "two"}}, {}, ValueError, "Thread 'two' has no checkpoints"),
        ({"configurable": {"thread_id": "one", "checkpoint_id": "x"}}, {}, ValueError, "no checkpoint with the id"),
        (THREAD, {"fields": ["spend"]}, ValueError, "Did you mean 'spent'"),
        (THREAD, {"checkpoints": [0]}, ValueError, "numbered from 1 to 4"),
        (THREAD, {"checkpoints": "all"}, ValueError, "numbered from 1 to 4"),
        (THREAD, {"checkpoints": []}, ValueError, "is empty"),
    ],
)
def test_bad_arguments_are_named(config, options, error, words):
    with pytest.raises(error, match=words):
        sl.draw_checkpoints(after("tea"), config, **options)


def test_a_builder_and_a_graph_without_a_checkpointer_are_refused():
    with pytest.raises(TypeError, match="still a builder"):
        sl.draw_checkpoints(TILL, THREAD)
    with pytest.raises(ValueError, match="saves no checkpoints"):
        sl.draw_checkpoints(TILL.compile(), THREAD)


def test_the_advice_for_an_async_checkpointer_works():
    async def draw():
        async with AsyncSqliteSaver.from_conn_string(":memory:") as saver:
            graph = TILL.compile(checkpointer=saver)
            await graph.ainvoke({"item": "tea"}, THREAD)
            with pytest.raises(TypeError, match="asyncio.to_thread"):
                sl.draw_checkpoints(graph, THREAD)
            return await asyncio.to_thread(sl.draw_checkpoints, graph, THREAD)

    assert str(asyncio.run(draw())) == str(sl.draw_checkpoints(after("tea"), THREAD))
