import asyncio

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send
from tests.recording.graphs import Ledger, abreast, asks, chain, fails, outline, says, thread

import statelab as sl
from statelab.model.records import Join

WAITING = (Join("end", arrived=("short",), missing=("longer",)),)


def uneven(longer=None, **options):
    builder = abreast(short=says("short"), long=says("long")).add_node("longer", longer or says("longer"))
    builder.add_node("end", says("end"), **options).add_edge(["short", "longer"], "end")
    return builder.add_conditional_edges("long", lambda state: END if state.get("note") == "skip" else "longer")


def joins(run):
    return [step.joins for step in run.steps]


def routed(router, path_map=None):
    builder = StateGraph(Ledger).add_node("review", says("review")).add_node("pay", says("pay"))
    return builder.add_conditional_edges(START, router, path_map).compile()


def targets(run):
    return [route.targets for step in run.steps for task in step.tasks for route in task.routes]


@pytest.mark.parametrize("defer", [False, True])
def test_a_join_is_listed_from_its_first_arrival_until_its_last(defer):
    assert joins(sl.trace(uneven(defer=defer).compile(), {})) == [(), WAITING, (), ()]


def test_a_join_that_was_never_filled_still_waits_in_the_next_turn():
    graph = uneven().compile(InMemorySaver())
    with sl.record() as runs:
        graph.invoke({"note": "skip"}, thread())
        graph.invoke({"note": ""}, thread())

    assert joins(runs[0]) == [(), WAITING, WAITING, WAITING, (), ()]


def test_a_join_keeps_waiting_through_a_pause_and_a_failure():
    paused = sl.trace(uneven(asks("Go on?")).compile(InMemorySaver()), {}, Command(resume="yes"))
    failed = sl.trace(uneven(fails).compile(), {})

    assert outline(paused) == ["input", "long short", "longer: paused", "input", "longer", "end"]
    assert joins(paused) == [(), WAITING, WAITING, WAITING, (), ()]
    assert joins(failed) == [(), WAITING, WAITING]


def test_a_fork_has_the_joins_of_its_own_way():
    run = sl.trace(uneven().compile(), {})

    assert joins(run.fork(0, {"note": "skip"})) == [(), WAITING]
    assert joins(run.fork(1, {"spent": 1})) == joins(run.fork(2)) == joins(run)


def test_a_graph_without_joins_lists_none():
    assert joins(sl.trace(chain(order=says("order")).compile(), {})) == [(), ()]


@pytest.mark.parametrize(
    ("answer", "path_map", "expected"),
    [
        ("pay", None, ("pay",)),
        (END, None, (END,)),
        (END, {END: "review"}, ("review",)),
        (True, {True: END, False: "pay"}, (END,)),
        (["a", "b"], {"a": "pay", "b": "review"}, ("pay", "review")),
        ([Send("pay", {}), Send("pay", {}), "a"], {"a": "review"}, ("pay", "pay", "review")),
        ([], None, ()),
        (["nowhere", Send("nowhere", {}), "pay"], None, ("pay",)),
    ],
)
def test_targets_are_where_the_answer_led(answer, path_map, expected):
    graph = routed(lambda state: answer, path_map)

    for run in sl.trace(graph, {}), asyncio.run(sl.atrace(graph, {})):
        assert targets(run) == [expected]
        assert sorted(node for step in run.steps for node in step.nodes) == sorted(n for n in expected if n != END)


@pytest.mark.parametrize("router", [fails, lambda state: "not in the map"])
def test_a_router_that_fails_leads_nowhere(router):
    run = sl.trace(routed(router, ["pay"]), {})

    assert run.error
    assert targets(run) == [()]


def test_a_fork_has_the_targets_of_the_new_answer():
    run = sl.trace(routed(lambda state: state["spent"] > 10, {True: "review", False: "pay"}), {"spent": 1})

    assert (targets(run), targets(run.fork(0, {"spent": 99}))) == ([("pay",)], [("review",)])


def test_joins_and_targets_are_saved(tmp_path):
    sl.trace(uneven().compile(), {}).save(tmp_path / "run.json")
    loaded = sl.load(tmp_path / "run.json")

    assert (joins(loaded), targets(loaded)) == ([(), WAITING, (), ()], [("longer",)])
