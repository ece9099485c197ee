"""The rules of lesson 05, and the cases in which they do not hold."""

import operator
import threading

import pytest
from langgraph.errors import InvalidUpdateError
from langgraph.graph import END, START
from langgraph.types import Command, Overwrite, Send
from tests.course.rules.trying import rule


def logs(name):
    return lambda state: {"log": [name]}


def fan_out(setting, nodes, **fields):
    """A builder in which these nodes run in step 1. Its state has a `log`, and these other fields."""
    return setting.side_by_side({"log": setting.hint(list, operator.add), **fields}, **nodes)


def run(setting, builder, **given):
    return setting.compile(builder).invoke({"log": [], **given}, setting.config)


def uneven_branches(setting, **options):
    """The branches `short` and `first`, `second`. Nothing leads to `last` yet."""
    builder = fan_out(setting, {"short": logs("short"), "first": logs("first")})
    builder.add_node("second", logs("second")).add_node("last", logs("last"), **options)
    return setting.connect(builder, "first", "second")


@rule("do not see each other's updates")
def test_a_node_does_not_see_the_update_of_a_node_that_has_finished(setting):
    finished = threading.Event()

    def after_quick(state):
        finished.set()
        return END

    def slow(state):
        assert finished.wait(10)
        return {"seen": len(state["log"])}

    builder = fan_out(setting, {"quick": logs("quick"), "slow": slow}, seen=setting.hint(int))
    assert run(setting, builder.add_conditional_edges("quick", after_quick)) == {"log": ["quick"], "seen": 0}


@rule("Do not depend on the order", "sorts the nodes of the step by name")
def test_the_order_is_by_name_except_for_sends(setting):
    expected = ["z", "m", "a"] if setting.name == "send" else ["a", "m", "z"]
    assert run(setting, fan_out(setting, {name: logs(name) for name in "zma"}))["log"] == expected


@rule("The updates from `Send` are merged afterwards")
def test_sends_are_merged_last_and_in_the_order_of_their_list(setting):
    builder = fan_out(setting, {"z": logs("z")}).add_node("a", logs("a")).add_node("m", logs("m"))

    def send_two(state):
        return [Send("m", {}), Send("a", {})]

    builder.add_conditional_edges(START, send_two)
    assert run(setting, builder)["log"] == ["z", "m", "a"]


@rule("only one write in each step")
@pytest.mark.parametrize("second", [40, 60, None])
def test_a_second_write_raises_whatever_its_value(setting, second):
    nodes = {"a": lambda state: {"fare": 40}, "b": lambda state: {"fare": second}}
    with pytest.raises(InvalidUpdateError, match="'fare'"):
        run(setting, fan_out(setting, nodes, fare=setting.hint(int)))


@rule("Add a reducer when each write is one part of a result")
def test_a_reducer_keeps_the_parts_of_a_result(setting):
    assert sorted(run(setting, fan_out(setting, {"a": logs("a"), "b": logs("b")}))["log"]) == ["a", "b"]


@rule("a reducer only hides the mistake")
def test_a_reducer_stops_the_error_and_still_loses_a_value(setting):
    nodes = {"a": lambda state: {"fare": 40}, "b": lambda state: {"fare": 60}}
    assert run(setting, fan_out(setting, nodes, fare=setting.hint(int, lambda left, right: right)))["fare"] == 60


@rule("Two edges into a node can run that node twice")
def test_branches_of_different_lengths_run_a_node_twice(setting):
    builder = uneven_branches(setting)
    for source in ("short", "second"):
        setting.connect(builder, source, "last")
    assert run(setting, builder)["log"].count("last") == 2


@rule("Then `book` would run only once")
def test_branches_of_equal_length_run_a_node_once_unless_they_send_to_it(setting):
    builder = fan_out(setting, {"a": logs("a"), "b": logs("b")}).add_node("last", logs("last"))
    for source in ("a", "b"):
        setting.connect(builder, source, "last")
    assert run(setting, builder)["log"].count("last") == (2 if setting.name == "send" else 1)


@rule("runs `c` once, after both `a` and `b` have run")
def test_a_join_waits_for_both_branches(setting):
    log = run(setting, uneven_branches(setting).add_edge(["short", "second"], "last"))["log"]
    assert log[2:] == ["second", "last"]


@rule("the join never starts `c`")
def test_a_join_on_a_node_that_never_runs_ends_the_run_without_an_error(setting):
    builder = uneven_branches(setting).add_node("unused", logs("unused")).add_edge(["short", "unused"], "last")
    assert sorted(run(setting, builder)["log"]) == ["first", "second", "short"]


@rule("It waits until the other branches have finished", "a deferred node does not wait: a `Send` has been returned")
def test_a_deferred_node_waits_for_other_branches_but_not_for_a_send(setting):
    builder = uneven_branches(setting, defer=True).add_edge("short", "last").add_edge("second", "last")
    expected = ["last", "second", "last"] if setting.name == "send" else ["second", "last"]
    assert run(setting, builder)["log"][2:] == expected


@rule("the payload instead of the state", "The router returns no `Send`")
@pytest.mark.parametrize("payloads", [[], [{"city": "Paris"}, {"city": "Paris"}, "Lyon"]])
def test_each_send_runs_the_node_once_with_only_its_payload(setting, payloads):
    builder = fan_out(setting, {"plan": lambda state: {}}, nights=setting.hint(int))
    builder.add_sequence([("hotel", lambda payload: {"log": [payload]}), ("add_up", logs("total"))])
    builder.add_conditional_edges("plan", lambda state: [Send("hotel", each) for each in payloads])
    assert run(setting, builder, nights=2)["log"] == ([*payloads, "total"] if payloads else [])


@rule("`goto` does not replace a node's edges")
def test_goto_adds_to_the_edges(setting):
    builder = fan_out(setting, {"fly": lambda state: Command(goto="a")}).add_node("a", logs("a"))
    setting.connect(builder.add_node("b", logs("b")), "fly", "b")
    assert sorted(run(setting, builder)["log"]) == ["a", "b"]


@rule("LangGraph ignores the other writes to that field in the same step")
def test_an_overwrite_discards_the_writes_before_and_after_it(setting):
    nodes = {"a": logs("a"), "m": lambda state: {"log": Overwrite([])}, "z": logs("z")}
    assert run(setting, fan_out(setting, nodes), log=["old"])["log"] == []
