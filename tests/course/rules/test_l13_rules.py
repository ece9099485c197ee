"""What lesson 13 says about LangGraph's engine."""

import operator
import time
from typing import Annotated, TypedDict

import pytest
from langgraph.channels import BinaryOperatorAggregate, EphemeralValue, Topic
from langgraph.errors import GraphRecursionError, InvalidUpdateError
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from tests.course.rules.trying import rule
from tests.course.walking import EXERCISE, cells, kernel, run_cell

import statelab as sl
from statelab.course.lessons.l13_build_the_engine import LESSON


def writes(**update):
    return lambda state: update


def spied_on(kind, calls):
    class Spy(BinaryOperatorAggregate):
        def update(self, writes):
            calls.append(list(writes))
            return super().update(writes)

    return Annotated[kind, Spy(kind, operator.add)]


@rule("keeps one channel for each field")
def test_each_field_has_a_channel(setting):
    graph = setting.line({"status": setting.hint(str), "bill": setting.hint(int, operator.add)}, writes())
    kinds = [type(graph.channels[field]).__name__ for field in ("status", "bill")]
    assert kinds == ["LastValue", "BinaryOperatorAggregate"]


@rule("a new state object", "the values in it are not copies")
def test_the_state_is_new_but_its_values_are_shared(setting):
    def mutate(state):
        state["status"] = "lost"
        state["tray"].append("kept")

    graph = setting.line({"status": setting.hint(str), "tray": setting.hint(list)}, mutate)
    assert graph.invoke({"status": "open", "tray": []}, setting.config) == {"status": "open", "tray": ["kept"]}


@rule("receives the argument of the `Send` instead")
def test_a_sent_node_does_not_read_the_channels(setting):
    seen = []
    builder = StateGraph(TypedDict("State", {"bill": setting.hint(int)})).add_node(
        "a", lambda state: seen.append(state)
    )
    builder.add_conditional_edges(START, lambda state: [Send("a", {"dish": "tea"})])
    setting.compile(builder).invoke({"bill": 1}, setting.config)
    assert seen == [{"dish": "tea"}]


@rule("receives all the writes of a step in one call")
def test_a_channel_receives_the_writes_of_a_step_together(setting):
    calls = []
    builder = setting.side_by_side({"bill": spied_on(setting.hint(int), calls)}, a=writes(bill=4), b=writes(bill=3))
    assert setting.compile(builder).invoke({"bill": 10}, setting.config) == {"bill": 17}
    assert [call for call in calls if 4 in call or 3 in call] == [[4, 3]]


@rule("leaves out this empty call only when the channel has no value yet")
def test_a_channel_with_no_value_gets_no_empty_call(setting):
    calls = []
    builder = StateGraph(TypedDict("State", {"bill": spied_on(setting.hint(int), calls)}))
    setting.compile(builder.add_node("a", writes()).add_edge(START, "a")).invoke({}, setting.config)
    assert calls == ([] if setting.name == "optional" else [[], []])


@rule("or raise an error")
def test_a_channel_without_a_reducer_refuses_two_writes(setting):
    builder = setting.side_by_side({"bill": setting.hint(int)}, a=writes(bill=1), b=writes(bill=1))
    with pytest.raises(InvalidUpdateError):
        setting.compile(builder).invoke({}, setting.config)


@rule("runs the nodes, finds the next nodes, and then merges the updates", "The input is the update of step 0")
def test_the_order_of_events_in_a_step(setting):
    events = []

    def add(left, right):
        events.append(f"merge {right}")
        return left + right

    def node(state):
        events.append(f"node reads {state['bill']}")
        return {"bill": 3}

    builder = setting.side_by_side({"bill": setting.hint(int, add)}, a=node)
    builder.add_conditional_edges("a", lambda state: events.append("router") or END)
    setting.compile(builder).invoke({"bill": 10}, setting.config)
    # The first "merge 3" is the router's preview. An optional field stores its first write without the reducer.
    assert events[-4:] == ["node reads 10", "merge 3", "router", "merge 3"]
    assert ("merge 10" in events) == (setting.name != "optional")


@rule("merged in the order of the node names")
def test_updates_are_merged_by_name_unless_they_are_sent(setting):
    def slow(state):
        time.sleep(0.02)
        return {"tray": ["a"]}

    builder = setting.side_by_side({"tray": setting.hint(list, operator.add)}, z=writes(tray=["z"]), a=slow)
    tray = setting.compile(builder).invoke({}, setting.config)["tray"]
    assert tray == (["z", "a"] if setting.name == "send" else ["a", "z"])


@rule("updates from `Send` come last", "in the order of the Sends")
def test_sent_updates_come_last_in_the_order_of_their_sends(setting):
    builder = StateGraph(TypedDict("State", {"tray": setting.hint(list, operator.add)}))
    for name in "amz":
        builder.add_node(name, writes(tray=[name]))
    builder.add_edge(START, "z").add_conditional_edges(START, lambda state: [Send("m", {}), Send("a", {})])
    assert setting.compile(builder).invoke({}, setting.config) == {"tray": ["z", "m", "a"]}


def tray_that_the_router_reads(setting, reducer):
    """The router follows `tea`, and `cake` has a router too. Only one node runs at a time."""
    seen = {}
    hints = {"tray": setting.hint(list, reducer)}
    builder = setting.side_by_side(hints, cake=writes(tray=["cake"]), tea=writes(tray=["tea"]))
    builder.add_conditional_edges("cake", lambda state: END)
    builder.add_conditional_edges("tea", lambda state: seen.update(tray=list(state["tray"])) or END)
    setting.compile(builder).invoke({"tray": ["menu"]}, {**setting.config, "max_concurrency": 1})
    return seen["tray"]


@rule("A router reads a preview")
def test_a_router_sees_only_the_update_of_its_own_node(setting):
    assert tray_that_the_router_reads(setting, operator.add) == ["menu", "tea"]


@rule("only if no node or reducer mutates a value")
def test_a_reducer_that_mutates_lets_another_update_into_the_preview(setting):
    assert "cake" in tray_that_the_router_reads(setting, operator.iadd)


@rule("a run of three steps needs a limit of 4")
def test_the_limit_must_be_higher_than_the_number_of_steps(setting):
    def run(limit):
        graph = setting.line({"bill": setting.hint(int, operator.add)}, *[writes(bill=1)] * 3)
        return graph.invoke({}, {**setting.config, "recursion_limit": limit})

    assert run(4) == {"bill": 3}
    with pytest.raises(GraphRecursionError):
        run(3)


@rule("clears itself on `update([])`, and so does a `Topic` by default")
def test_an_empty_call_clears_some_channels():
    channels = [EphemeralValue(int), Topic(int), Topic(int, accumulate=True)]
    for channel in channels:
        channel.update([1])
        channel.update([])
    assert [channel.is_available() for channel in channels] == [False, False, True]


@pytest.fixture(scope="module")
def solved_notebook():
    solutions = {exercise.id: exercise.pasteable for exercise in LESSON.exercises}
    with kernel() as namespace:
        for cell in cells(LESSON):
            found = EXERCISE.search(cell.source)
            run_cell(solutions[found[1]] if found else cell.source, namespace)
        yield namespace


@rule("Step 1 fails, because `boil` and `cake` both write `bill`")
def test_replacing_the_bill_fails_in_step_1(solved_notebook):
    graph = solved_notebook["in_langgraph"](solved_notebook["slow_tea"])
    run = sl.trace(graph, {"bill": 10}, reducers={"bill": None})
    assert isinstance(run.error, InvalidUpdateError)
    assert (run.steps[-1].index, run.steps[-1].nodes) == (1, ("boil", "cake"))


@rule("Do both engines sell you four scones?")
def test_both_engines_sell_four_scones(solved_notebook):
    printed, _ = run_cell('tempted.routers["scone"] = offer\ncompare(tempted, {"bill": 0})', solved_notebook)
    real, yours = printed.removeprefix("LangGraph").split("Yours")
    assert real == yours
    assert yours.splitlines()[-1].count("scone") == 4
