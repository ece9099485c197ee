"""The rules of lesson 08."""

import operator
from typing import TypedDict

import pytest
from langgraph.errors import GraphRecursionError
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command
from tests.course.rules.trying import rule


def starting_with(setting, node, reducer=operator.add):
    """A builder whose first node is `ring`."""
    hints = {"tries": setting.hint(int, operator.add), "log": setting.hint(list, reducer), "status": setting.hint(str)}
    return setting.connect(StateGraph(TypedDict("State", hints)).add_node("ring", node), START, "ring")


def run(setting, builder, **config):
    return setting.compile(builder).invoke({"tries": 0, "log": [], "status": "new"}, setting.config | config)


def ring(state):
    return {"tries": 1, "log": ["rang"], "status": f"try {state['tries'] + 1}"}


def two_rounds(setting):
    return starting_with(setting, ring).add_conditional_edges(
        "ring", lambda state: "ring" if state["tries"] < 2 else END
    )


@rule("the update of its own node merged in")
def test_a_router_sees_its_own_node_but_no_parallel_node(setting):
    seen = []
    builder = starting_with(setting, ring).add_node("other", lambda state: {"tries": 10}).add_edge(START, "other")
    builder.add_conditional_edges("ring", lambda state: seen.append(state["tries"]) or END)
    assert run(setting, builder)["tries"] == 11
    assert seen == [1]


@rule("Type hints on the router or its node can limit which fields it reads")
def test_a_router_without_a_hint_reads_the_fields_of_its_node(setting):
    class Status(TypedDict):
        status: setting.hint(str)

    def wait(state: Status):
        return {}

    seen = []
    builder = starting_with(setting, wait).add_conditional_edges("ring", lambda state: seen.append(state) or END)
    run(setting, builder)
    assert seen == [{"status": "new"}]


@rule("raises `KeyError` if there is a path map")
def test_an_unknown_label_raises_with_a_path_map(setting):
    builder = starting_with(setting, ring).add_conditional_edges("ring", lambda state: "finished", {"done": END})
    with pytest.raises(KeyError, match="finished"):
        run(setting, builder)


@rule("only logs a warning")
def test_an_unknown_label_is_only_logged_without_a_path_map(setting, caplog):
    builder = starting_with(setting, ring).add_conditional_edges("ring", lambda state: "finished")
    assert run(setting, builder)["tries"] == 1
    assert "finished" in caplog.text


@rule("keeps only the latest write")
def test_a_loop_replaces_a_plain_field_and_collects_a_reduced_one(setting):
    assert run(setting, two_rounds(setting)) == {"tries": 2, "log": ["rang", "rang"], "status": "try 2"}


@rule("reaches the limit raises `GraphRecursionError`")
def test_the_limit_must_be_greater_than_the_number_of_steps(setting):
    with pytest.raises(GraphRecursionError):
        run(setting, two_rounds(setting), recursion_limit=2)
    assert run(setting, two_rounds(setting), recursion_limit=3)["tries"] == 2


@rule("An assignment to a key of `state` is lost")
def test_an_assignment_is_lost_in_a_node_and_in_a_router(setting):
    def assign(state):
        state["status"] = "gave up"

    builder = starting_with(setting, assign).add_conditional_edges("ring", lambda state: assign(state) or END)
    assert run(setting, builder)["status"] == "new"


@rule("An assignment to a key of `state` is lost")
def test_an_assignment_is_kept_if_the_node_returns_that_key(setting):
    def assign_and_return(state):
        state["status"] = "gave up"
        return state

    assert run(setting, starting_with(setting, assign_and_return))["status"] == "gave up"


@rule("skips the reducer, and usually changes the graph's own list", "the node may have a different list")
def test_an_append_reaches_the_state_without_the_reducer(setting):
    def shout(left, right):
        return left + [entry.upper() for entry in right]

    builder = starting_with(setting, lambda state: state["log"].append("rang"), shout)
    # The Send carries the list that the reducer built for the router, which is not the list that the graph keeps.
    assert run(setting, builder)["log"] == ([] if setting.name == "send" else ["rang"])


@rule("still follows the node's edges too")
def test_a_command_updates_and_routes_but_cancels_no_edge(setting):
    builder = starting_with(setting, lambda state: Command(update={"tries": 1}, goto="chosen"))
    builder.add_node("chosen", lambda state: {"log": ["chosen"]}).add_node("fixed", lambda state: {"log": ["fixed"]})
    result = run(setting, setting.connect(builder, "ring", "fixed"))
    assert (result["tries"], sorted(result["log"])) == (1, ["chosen", "fixed"])


def test_a_reducer_that_mutates_doubles_a_write_only_before_a_router(setting):
    def extend(left, right):
        left.extend(right)
        return left

    assert run(setting, starting_with(setting, ring, extend))["log"] == ["rang"]
    routed = starting_with(setting, ring, extend).add_conditional_edges("ring", lambda state: END)
    assert run(setting, routed)["log"] == ["rang", "rang"]
