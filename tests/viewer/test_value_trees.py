"""The table of values holds each value whole, and grows only with what is new."""

import json
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, ToolMessage
from tests.odd_values import cyclic, nested

import statelab as sl
from statelab.viewer.value_trees import ValueTable


def items_of(nodes, number):
    parts = nodes[number]["parts"]
    return [n for part in parts for n in ([part] if type(part) is int else items_of(nodes, part[0])[part[1] : part[2]])]


def written(nodes, number):
    """The value as the browser writes it."""
    node = nodes[number]
    if node["kind"] == "collection":
        opening, closing = node["brackets"]
        return opening + ", ".join(written(nodes, item) for item in items_of(nodes, number)) + closing
    if node["kind"] == "entry":
        return node["text"] + written(nodes, node["value"])
    if node["kind"] == "message":
        return f"{node['role']}: {written(nodes, node['value'])}"
    return repr(node["text"]) if node["kind"] == "text" else node["text"]


@settings(database=None, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.integers(0, 12), max_size=30), max_size=12))
def test_lists_that_share_runs_of_items_each_come_back_whole(lists):
    table = ValueTable()
    numbers = [table.add(each) for each in lists]
    assert [written(table.nodes, number) for number in numbers] == list(map(repr, lists))
    assert [numbers.index(number) for number in numbers] == [lists.index(each) for each in lists]


def test_values_that_only_compare_equal_are_told_apart():
    table = ValueTable()
    values = [1, True, 1.0, "1", [1], (1,), {1}, {1: 1}, {"1": 1}, [True]]
    assert len({table.add(each) for each in values}) == len(values)
    assert table.add(sl.ABSENT) is None


def test_objects_and_messages_keep_their_parts_and_long_text_is_whole():
    @dataclass
    class Cart:
        owner: str
        items: list

    table, text = ValueTable(), "line\n" * 5000
    assert written(table.nodes, table.add(Cart("Ada", ["tea"]))) == "Cart(owner='Ada', items=['tea'])"
    assert repr(text) in written(table.nodes, table.add(ToolMessage(text, tool_call_id="7")))
    broken = AIMessage("", invalid_tool_calls=[{"name": "pay", "args": "{oops", "id": "1", "error": None}])
    assert "'args': '{oops'" in written(table.nodes, table.add(broken))


@pytest.mark.parametrize("value", [cyclic(), nested(2000)], ids=["cyclic", "deep"])
def test_a_value_without_an_end_is_cut(value):
    table = ValueTable()
    table.add(value)
    assert len(table.nodes) < 200


@pytest.mark.parametrize(
    "versions",
    [
        lambda items: [items[:n] for n in range(len(items))],
        lambda items: [each for n in range(len(items)) for each in (items[:n], ["system", *items[:n]])],
        lambda items: [{"files": dict.fromkeys(items[:n], 0)} for n in range(len(items))],
        lambda items: [[*items[:n], "draft"] for n in range(len(items))],
    ],
    ids=["a list", "a list and a prompt", "a nested dict", "a list with a fixed end"],
)
def test_ten_times_the_steps_take_about_ten_times_the_room(versions):
    def size(steps):
        table = ValueTable()
        for version in versions([f"item {n}" for n in range(steps)]):
            table.add(version)
        return len(json.dumps(table.nodes))

    assert size(600) < 13 * size(60)
