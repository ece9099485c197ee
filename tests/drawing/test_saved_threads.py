"""Pictures of a trace that was read from checkpoints claim no more than the checkpoints hold."""

from typing import Annotated, TypedDict

import pytest
from langgraph.channels import UntrackedValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from tests.graphs import Trip, asking, buying, chain, counting

import statelab as sl

THREAD = {"configurable": {"thread_id": "one"}}


def shopped(**options):
    graph = chain(Trip, InMemorySaver(), coffee=buying("coffee", 18), lunch=buying("lunch", 35))
    graph.invoke({"budget": 100}, THREAD, **options)
    return graph


def test_a_timeline_says_what_was_not_observed():
    assert "Not observed: what nodes read, what nodes returned" in str(sl.timeline(sl.from_thread(shopped(), THREAD)))


def test_boundaries_do_not_claim_what_a_node_read_or_that_nothing_was_dropped():
    picture = sl.draw_boundaries(sl.from_thread(shopped(), THREAD))
    budget = next(line for line in str(picture).splitlines() if line.startswith("budget"))
    assert budget.count("○ could read") == 2
    assert "Not observed: what nodes read, dropped keys." in str(picture)
    assert "Dropped: not observed." in picture._repr_html_()


def test_update_state_is_a_step_with_its_merge():
    graph = shopped()
    graph.update_state(THREAD, {"spent": 7}, as_node="lunch")
    run = sl.from_thread(graph, THREAD)
    line = next(line for line in str(sl.timeline(run)).splitlines() if "update_state" in line)
    assert line.split()[-5:] == ["spent", "53", "⊕", "7", "60"]
    assert "● wrote 7" in str(sl.draw_boundaries(run))


def test_steps_that_were_not_saved_are_not_called_changes_in_place():
    run = sl.from_thread(shopped(durability="exit"), THREAD)
    table = str(sl.timeline(run))
    assert "steps not saved" in table
    assert "writes not observed" in table
    assert "⚠" not in table
    assert "not given" not in str(sl.draw_boundaries(run))


def test_a_run_that_hit_its_limit_is_not_called_paused():
    graph = counting(50).builder.compile(InMemorySaver())
    with pytest.raises(GraphRecursionError):
        graph.invoke({}, {**THREAD, "recursion_limit": 3})
    run = sl.from_thread(graph, THREAD)
    assert "Stopped before tick. The checkpoints do not say why." in str(sl.timeline(run))
    assert "paused" not in f"{sl.timeline(run)}{sl.draw_boundaries(run)}".lower()


def test_a_waiting_question_is_shown():
    graph = asking(InMemorySaver())
    graph.invoke({}, THREAD)
    assert "Paused: ask asks 'Buy more?'" in str(sl.timeline(sl.from_thread(graph, THREAD)))


def test_an_untracked_field_is_not_called_empty():
    class Session(TypedDict):
        token: Annotated[str, UntrackedValue]
        user: str

    graph = chain(Session, InMemorySaver(), log_in={"token": "abc", "user": "Ada"})
    graph.invoke({}, THREAD)
    run = sl.from_thread(graph, THREAD)
    assert str(sl.timeline(run)).splitlines()[2].split()[-3:] == ["token", "not", "saved"]
    assert str(sl.draw_boundaries(run)).splitlines()[2].endswith("not observed")


def test_other_branches_are_mentioned():
    graph = shopped()
    before_lunch = next(each for each in graph.get_state_history(THREAD) if each.next == ("lunch",))
    graph.invoke(None, graph.update_state(before_lunch.config, {"spent": 1}))
    assert "This thread has 1 other branch." in str(sl.timeline(sl.from_thread(graph, THREAD)))
