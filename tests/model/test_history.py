"""Every write to a field."""

import operator
from typing import Annotated, TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from tests.model.round_trip import Box, in_a_row, reloaded, writing

import statelab as sl


class Plan(TypedDict):
    todos: Annotated[list, operator.add]


class Draft(Plan):
    scratch: str


def side_by_side(*nodes, **options):
    builder = StateGraph(Plan)
    for name, node in nodes:
        builder.add_node(name, node).add_edge(START, name)
    return builder.compile(**options)


def test_each_write_has_its_step_its_writer_and_its_result(tmp_path):
    graph = side_by_side(("cook", lambda _: {"todos": ["soup"]}), ("shop", lambda _: {"todos": ["milk"]}))
    run = sl.trace(graph, {"todos": ["wake"]})
    assert [(each.step, each.writer, each.value, each.result) for each in run.history("todos")] == [
        (0, "__start__", ["wake"], ["wake"]),
        (1, "cook", ["soup"], ["wake", "soup"]),
        (1, "shop", ["milk"], ["wake", "soup", "milk"]),
    ]
    assert reloaded(run, tmp_path).history("todos") == run.history("todos")


def test_writes_in_a_subgraph_come_before_its_result():
    inner = in_a_row(Draft, ("think", lambda _: {"todos": ["rest"], "scratch": "hm"}))
    run = sl.trace(in_a_row(Plan, ("outer", in_a_row(Plan, ("inner", inner)))), {})
    writes = [each for each in run.history("todos") if each.writer != "__start__"]
    assert [(each.step, each.within, each.inner_steps, each.writer) for each in writes] == [
        (1, ("outer", "inner"), (1, 1), "think"),
        (1, ("outer",), (1,), "inner"),
        (1, (), (), "outer"),
    ]
    assert [each.value for each in run.history("scratch")] == ["hm"]


def test_a_write_beside_a_pause_is_provisional_until_the_step_ends():
    inner = in_a_row(Plan, ("think", lambda _: {"todos": ["rest"]}))
    graph = side_by_side(("ask", lambda _: interrupt("Go?") and None), ("inner", inner), checkpointer=InMemorySaver())
    writes = [each for each in sl.trace(graph, {}, Command(resume=True)).history("todos") if each.value]
    assert [(each.writer, each.provisional) for each in writes] == [("think", False), ("inner", True), ("inner", False)]


def test_a_refused_write_and_one_that_was_never_reached():
    graph = side_by_side(("cook", lambda _: {"todos": "soup"}), ("shop", lambda _: {"todos": ["milk"]}))
    writes = sl.trace(graph, {}).history("todos")
    assert [(each.writer, each.how, each.provisional) for each in writes] == [
        ("cook", "refused", True),
        ("shop", "unmerged", True),
    ]


def test_a_forks_edit_is_listed():
    writes = writing("a", "b").fork(1, {"item": "c"}).history("item")
    assert [(each.step, each.how, each.value) for each in writes[1:]] == [(1, "edit", "c"), (2, "replace", "b")]


def test_a_field_that_nobody_wrote_has_no_history_and_a_misspelt_one_is_an_error():
    run = sl.trace(in_a_row(Box, ("idle", lambda _: None)), {})
    assert run.history("item") == ()
    with pytest.raises(ValueError, match="Did you mean 'item'"):
        run.history("items")
