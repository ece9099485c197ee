"""Lesson 01's rules: updates, replacing, dropped keys and first values."""

from typing import Annotated, TypedDict

import pytest
from langgraph.errors import InvalidUpdateError
from langgraph.graph import START, StateGraph
from langgraph.types import Send
from tests.course.rules.trying import rule


class Board(TypedDict):
    dish: str
    draft: str


@rule("A field that no update names keeps its value")
def test_a_field_that_is_not_named_keeps_its_value(setting):
    graph = setting.line({"dish": setting.hint(str), "draft": str}, lambda state: {"draft": state["dish"].upper()})
    assert graph.invoke({"dish": "soup"}, setting.config) == {"dish": "soup", "draft": "SOUP"}


@rule("A node normally receives the state")
def test_a_send_gives_a_node_its_payload_instead_of_the_state():
    received = []
    builder = StateGraph(Board).add_node("write", lambda state: received.append(state))
    builder.add_conditional_edges(START, lambda state: [Send("write", {"size": 2})]).compile().invoke({"dish": "soup"})
    assert received == [{"size": 2}]


@rule("a write replaces the whole value of a field, even a list or a dict")
@pytest.mark.parametrize(("old", "new"), [("a", "b"), (["a"], ["b"]), ({"soup": 6, "tea": 3}, {"tea": 2})])
def test_a_write_replaces(setting, old, new):
    graph = setting.line({"value": setting.hint(type(old))}, lambda state: {"value": new})
    assert graph.invoke({"value": old}, setting.config) == {"value": new}


@rule("two writes in the same step")
def test_two_writes_in_one_step_do_not_replace_each_other(setting):
    builder = StateGraph(Board)
    for name in ("first", "second"):
        builder.add_node(f"before_{name}", lambda state: {}).add_edge(START, f"before_{name}")
        setting.connect(builder.add_node(name, lambda state: {"draft": "Soup!"}), f"before_{name}", name)
    with pytest.raises(InvalidUpdateError):
        setting.compile(builder).invoke({"dish": "soup"}, setting.config)


@rule("Return only the fields that changed", "A node with nothing to change returns `{}` or `None`")
@pytest.mark.parametrize("nothing", [{}, None])
def test_an_empty_update_changes_nothing(setting, nothing):
    graph = setting.line({"dish": setting.hint(str)}, lambda state: nothing)
    assert graph.invoke({"dish": "soup"}, setting.config) == {"dish": "soup"}


@rule("Do not mutate the state")
def test_an_assignment_is_lost_and_an_append_reaches_the_callers_list(setting):
    def edit_in_place(state):
        state["draft"] = "Cake!"
        state["notes"].append("changed it")

    notes = []
    graph = setting.line({"draft": setting.hint(str), "notes": setting.hint(list)}, edit_in_place)
    assert graph.invoke({"draft": "Soup!", "notes": notes}, setting.config) == {"draft": "Soup!", "notes": notes}
    assert notes == ["changed it"]


@rule("LangGraph drops a key that is not a field", "when the input has an unknown key")
def test_an_unknown_key_is_dropped_from_an_update_and_from_the_input(setting):
    graph = setting.line({"draft": setting.hint(str)}, lambda state: {"darft": "Cake!"})
    assert graph.invoke({"draft": "Soup!", "cook": "Ana"}, setting.config) == {"draft": "Soup!"}


@rule("A `TypedDict` has no default values", "a field has no value until something writes it")
def test_neither_way_to_write_a_default_gives_a_value(setting):
    class Counted(TypedDict):
        draft: str
        assigned: setting.hint(int) = 0
        annotated: Annotated[setting.hint(int), 0]

    graph = setting.line(Counted, lambda state: {"draft": " ".join(state)})
    assert graph.invoke({"draft": ""}, setting.config) == {"draft": "draft"}


@rule("LangGraph does not check its types")
def test_a_value_of_the_wrong_type_is_stored(setting):
    graph = setting.line({"given": setting.hint(int), "made": setting.hint(int)}, lambda state: {"made": "few"})
    assert graph.invoke({"given": "many"}, setting.config) == {"given": "many", "made": "few"}


@rule("A path through the graph stops at a node that has no outgoing edge", "when every path has stopped")
def test_a_node_with_no_outgoing_edge_stops_only_its_own_path(setting):
    builder = StateGraph(Board).add_node("short", lambda state: {}).add_node("long", lambda state: {})
    builder.add_node("later", lambda state: {"draft": "reached"})
    setting.connect(builder.add_edge(START, "short").add_edge(START, "long"), "long", "later")
    assert setting.compile(builder).invoke({"dish": "soup"}, setting.config)["draft"] == "reached"
