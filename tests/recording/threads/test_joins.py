"""The joins that wait after each step, read from a thread."""

import sqlite3
from contextlib import closing, suppress

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END
from langgraph.types import Command
from tests.recording.graphs import abreast, asks, chain, fails, outline, says, thread
from tests.recording.test_joins_and_targets import WAITING, joins, uneven

import statelab as sl
from statelab.model.records import Join


def after(graph, *inputs):
    for given in inputs:
        graph.invoke(given, thread())
    return sl.from_thread(graph, thread())


@pytest.mark.parametrize("defer", [False, True])
def test_a_join_is_listed_from_its_first_arrival_until_its_last(defer):
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as connection:
        run = after(uneven(defer=defer).compile(SqliteSaver(connection)), {})

    assert joins(run) == [(), WAITING, (), ()]


class LateSaver(InMemorySaver):
    """It saves each checkpoint after the run, as a slow database may save it after the next step."""

    def __init__(self):
        super().__init__()
        self.late = []

    def put(self, config, checkpoint, metadata, new_versions):
        self.late.append((config, checkpoint, metadata, new_versions))
        return {"configurable": {**config["configurable"], "checkpoint_id": checkpoint["id"]}}

    def catch_up(self):
        for arguments in self.late:
            super().put(*arguments)


@pytest.mark.parametrize("defer", [False, True])
def test_a_checkpoint_that_was_saved_late_shows_no_node_before_it_arrived(defer):
    saver = LateSaver()
    builder = uneven(defer=defer)
    builder.add_conditional_edges("end", lambda state: ["short", "long"] if state["log"].count("end") < 2 else END)
    graph = builder.compile(saver)
    watched = sl.trace(builder.compile(), {})
    graph.invoke({}, thread())
    saver.catch_up()

    run = after(graph)

    assert outline(run) == outline(watched) and "steps" not in run.not_observed
    assert joins(run) == [(), WAITING, (), (), WAITING, (), ()]


def test_a_join_that_was_never_filled_still_waits_in_the_next_turn():
    run = after(uneven().compile(InMemorySaver()), {"note": "skip"}, {"note": ""})

    assert joins(run) == [(), WAITING, WAITING, WAITING, (), ()]


def test_a_join_keeps_waiting_through_a_pause_and_a_failure():
    paused = after(uneven(asks("Go on?")).compile(InMemorySaver()), {}, Command(resume="yes"))
    failing = uneven(fails).compile(InMemorySaver())
    with suppress(Exception):
        failing.invoke({}, thread())

    assert joins(paused) == [(), WAITING, WAITING, WAITING, (), ()]
    assert joins(after(failing)) == [(), WAITING, WAITING]


def test_a_task_that_finished_beside_a_pause_has_arrived_as_in_a_trace():
    graph = abreast(short=says("short"), longer=asks("Go on?")).add_node("end", says("end"))
    graph = graph.add_edge(["short", "longer"], "end").compile(InMemorySaver())
    inputs = {}, Command(resume="yes")

    assert joins(sl.trace(graph, *inputs)) == joins(after(graph, *inputs)) == [(), WAITING, (), (), ()]


def test_an_update_as_the_missing_node_fills_the_join():
    graph = uneven().compile(InMemorySaver())
    graph.invoke({"note": "skip"}, thread())
    graph.update_state(thread(), {"spent": 1}, as_node="longer")

    assert joins(after(graph)) == [(), WAITING, ()]


def test_a_join_that_the_graph_has_lost_is_read_from_its_saved_name():
    saver = InMemorySaver()
    uneven().compile(saver).invoke({}, thread())

    assert joins(after(chain(short=says("short")).compile(saver))) == [(), WAITING, (), ()]


def test_a_node_may_have_a_plus_in_its_name():
    builder = abreast(**{"c++": says("c++")}).add_node("rust", says("rust")).add_node("end", says("end"))
    graph = builder.add_edge(["c++", "rust"], "end").compile(InMemorySaver())

    assert joins(after(graph, {})) == [(), (Join("end", arrived=("c++",), missing=("rust",)),)]
