"""A file grows with what was written, and not with steps times state."""

import operator
import random
from typing import Annotated, Any, TypedDict

import pytest
from langchain_core.messages import AIMessage
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.types import Send
from tests.model.round_trip import reloaded

import statelab as sl
from statelab.model.trace_file.rows import Rows
from statelab.model.trace_file.table import expanded


def looping(fields, update, steps, first=None):
    builder = StateGraph(TypedDict("State", {"turn": int, **fields}))
    builder.add_node("work", lambda state: {"turn": state["turn"] + 1, **update(state)}).add_edge(START, "work")
    builder.add_conditional_edges("work", lambda state: END if state["turn"] == steps else "work")
    return sl.trace(builder.compile(), {"turn": 0, **(first or {})}, max_steps=steps + 1)


def chat(steps):
    fields = {"messages": Annotated[list, add_messages]}
    return looping(fields, lambda state: {"messages": [AIMessage(f"Reply {state['turn']}")]}, steps)


def growing_text(steps):
    return looping({"log": Annotated[str, operator.add]}, lambda state: {"log": f"{state['turn']:>80}"}, steps)


def growing_dict(steps):
    return looping({"seen": Annotated[dict, operator.or_]}, lambda state: {"seen": {state["turn"]: "yes"}}, steps)


def sliding_window(steps):
    def slide(state):
        return {"recent": [*state["recent"][1:], -state["turn"]]}

    return looping({"recent": list}, slide, steps, {"recent": list(range(steps))})


def many_fields(steps):
    fields = {f"field_{number}": Any for number in range(steps // 2)}
    return looping(fields, lambda state: {f"field_{state['turn'] // 2}": "new"}, steps, dict.fromkeys(fields, "old"))


def sends(number):
    builder = StateGraph(TypedDict("State", {"done": Annotated[list, operator.add]}))
    builder.add_node("work", lambda item: {"done": [item]})
    builder.add_conditional_edges(START, lambda _: [Send("work", item) for item in range(number)])
    return sl.trace(builder.compile(), {})


@pytest.mark.parametrize("make", [chat, growing_text, growing_dict, sliding_window, many_fields, sends])
def test_ten_times_the_writes_take_about_ten_times_the_bytes(make, tmp_path):
    sizes = []
    for size in (30, 300):
        run = make(size)
        loaded = reloaded(run, tmp_path)
        assert [step.state for step in loaded.steps] == [step.state for step in run.steps]
        sizes.append((tmp_path / "run.json").stat().st_size)
    assert sizes[1] < 13 * sizes[0]


def test_runs_expand_to_the_list_that_was_written():
    chance, table = random.Random(1), Rows()
    digits = [table.plain(digit) for digit in range(10)]
    items, written = chance.choices(digits, k=60), []
    for _ in range(1000):
        start, removed, added = chance.randrange(len(items) + 1), chance.randrange(6), chance.randrange(6)
        items = [*items[:start], *chance.choices(digits, k=added), *items[start + removed :]]
        written.append((table.collection("list", items, "place"), items))
    parts = list(expanded(table.rows))
    assert [(number, parts[number]) for number, _ in written] == written
