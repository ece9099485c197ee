import threading
from typing import Annotated, Any, TypedDict

import numpy as np
import pytest
from langgraph.graph import END
from pydantic import RootModel
from tests.recording.graphs import chain, outline, says

import statelab as sl

GRAPH = chain(a=says("a")).compile()


@pytest.mark.parametrize(
    ("arguments", "options", "kind", "message"),
    [
        ((chain(a=says("a")), {}), {}, TypeError, r"Call \.compile\(\)"),
        ((len, {}), {}, TypeError, "Expected a compiled graph"),
        ((GRAPH,), {}, TypeError, "Give the graph an input"),
        ((GRAPH, {}), {"config": "one"}, TypeError, "config must be a dict"),
        ((GRAPH, {}), {"config": {"configurable": "one"}}, TypeError, "config must be a dict"),
        ((GRAPH, {}), {"reducers": {"lgo": None}}, ValueError, "no field 'lgo'. Did you mean 'log'?"),
        ((GRAPH, {}), {"reducers": {"log": "add"}}, TypeError, "must be a function"),
        ((GRAPH, {}), {"reducers": ["log"]}, TypeError, "reducers must be a dict"),
        *(((GRAPH, {}), {"max_steps": bad}, ValueError, "max_steps must be") for bad in (0, 2.5, None, True)),
    ],
)
def test_trace_says_what_to_pass(arguments, options, kind, message):
    with pytest.raises(kind, match=message):
        sl.trace(*arguments, **options)


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ((2,), IndexError, "no step 2. This run has steps 0 to 1"),
        ((-3,), IndexError, "no step -3"),
        (("a",), TypeError, "by its number"),
        ((1, {"spnet": 0}), ValueError, "Did you mean 'spent'.*spent, log, note"),
        ((1, [("spent", 0)]), TypeError, "as a dict"),
    ],
)
def test_fork_says_what_to_pass(arguments, kind, message):
    with pytest.raises(kind, match=message):
        sl.trace(GRAPH, {}).fork(*arguments)


@pytest.mark.parametrize("given", [None, "text", {"log": "not a list"}])
def test_an_input_that_langgraph_refuses_is_a_failed_step_that_cannot_be_forked(given):
    run = sl.trace(GRAPH, given)

    with pytest.raises(type(run.error)):
        GRAPH.invoke(given)
    assert outline(run) == ["input: failed"]
    with pytest.raises(ValueError, match="input that was refused"):
        run.fork(0)


def test_a_subgraphs_trace_cannot_be_forked_and_no_state_can_be_edited():
    run = sl.trace(chain(inner=GRAPH).compile(), {})

    with pytest.raises(ValueError, match="Fork the parent's trace"):
        run.steps[1].tasks[0].subgraph.fork(0)
    with pytest.raises(TypeError, match="run.fork"):
        run.steps[1].state["spent"] = 1


def test_an_endless_loop_stops_at_max_steps_with_the_trace_so_far():
    run = sl.trace(chain(spin=says("again")).add_edge("spin", "spin").compile(), {}, max_steps=3)

    assert isinstance(run.error, sl.StepLimitError)
    assert "max_steps=3" in str(run.error)
    assert outline(run) == outline(run.fork(2)) == ["input", "spin", "spin", "spin"]
    assert sl.trace(GRAPH, {}, max_steps=1).error is None


class Surly:
    def refuse(self, *arguments):
        raise RuntimeError("Do not ask")

    __repr__ = __eq__ = __bool__ = __len__ = refuse


class Uncopyable(Surly):
    __deepcopy__ = __reduce_ex__ = Surly.refuse


def cyclic():
    items = [1, 2, 3, 4, 5]
    items.append(items)
    return items


def nested(depth, wrap=lambda inner: [inner]):
    value = None
    for _ in range(depth):
        value = wrap(value)
    return value


AWKWARD = {
    "long string": lambda: "x" * 5_000_000,
    "cyclic list": cyclic,
    **{f"{depth} lists deep": lambda depth=depth: nested(depth) for depth in (99, 330, 450, 20_000)},
    "deep dict": lambda: nested(5000, lambda inner: {"in": inner}),
    "array": lambda: np.array([[1.0, np.nan]] * 3),
    "array beside an empty list": lambda: {"cells": np.arange(3), "none": []},
    "not a number": lambda: float("nan"),
    "lock": threading.Lock,
    "generator": lambda: (number for number in range(3)),
    "root model": lambda: RootModel[list[int]]([1, 2]),
    "surly": Surly,
    "uncopyable": Uncopyable,
}


class Box(TypedDict):
    thing: Any
    things: Annotated[list, lambda left, right: left + right]
    log: list


@pytest.mark.parametrize("make", AWKWARD.values(), ids=AWKWARD)
def test_an_awkward_value_is_traced_and_forked_and_never_looks_changed(make):
    builder = chain(
        Box,
        keep=lambda state: {"things": [state["thing"], *(make() for _ in range(5))]},
        swap=lambda state: {"thing": make()},
        sneak=lambda state: state["log"].append("x"),
    )
    given = {"thing": make(), "log": []}
    run = sl.trace(builder.add_conditional_edges("keep", lambda state: END).compile(), given)

    for each in run, run.fork(1, {"thing": make()}):
        assert each.error is None
        assert [m.field for step in each.steps for task in step.tasks for m in task.mutations] == ["log"]
        assert [type(thing) for thing in each.steps[-1].state["things"]] == [type(given["thing"])] * 6
    assert given["log"] == []


def test_a_change_inside_an_array_or_a_surly_object_is_seen_and_the_callers_is_spared():
    def spoil(state):
        state["thing"][0] = 9
        state["things"][0].mood = "worse"

    given = {"thing": np.zeros(2), "things": [Surly()]}
    run = sl.trace(chain(Box, spoil=spoil).compile(), given)

    array, surly = run.steps[1].tasks[0].mutations
    assert (list(array.before), list(array.after), list(given["thing"])) == ([0, 0], [9, 0], [0, 0])
    assert (vars(surly.before[0]), vars(surly.after[0]), vars(given["things"][0])) == ({}, {"mood": "worse"}, {})


def test_an_array_may_take_the_place_of_an_empty_list():
    run = sl.trace(chain(Box, fill=lambda state: {"thing": {"cells": []}}).compile(), {"thing": {"cells": np.ones(2)}})

    assert run.steps[1].state["thing"] == {"cells": []}


def test_recording_neither_advances_a_generator_nor_copies_a_marker():
    marker = object()
    graph = chain(Box, read=lambda state: {"log": [*state["thing"], state["things"][0] is marker]}).compile()

    assert sl.trace(graph, {"thing": (n for n in range(2)), "things": [marker]}).output["log"] == [0, 1, True]


def test_the_default_step_limit_lets_a_long_run_finish():
    builder = chain(count=lambda state: {"spent": 1})
    builder.add_conditional_edges("count", lambda state: END if state["spent"] == 600 else "count")

    assert sl.trace(builder.compile(), {}, config={"recursion_limit": 1000}).error is None
