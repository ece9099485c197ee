"""Lesson 10's statements about subgraphs, tried in each setting."""

import operator
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import HumanMessage, RemoveMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import InvalidUpdateError
from langgraph.graph import START, StateGraph, add_messages
from langgraph.types import Command, Overwrite, Send
from tests.course.rules.trying import rule

ATLAS = {"item": "atlas", "total": 10}


class Item(TypedDict):
    item: str


class Total(TypedDict):
    total: int


def state_of(**hints):
    return TypedDict("State", hints)


def order(setting):
    return state_of(item=setting.hint(str), total=setting.hint(int, operator.add))


def child(schema, node, checkpointer=None, **schemas):
    builder = StateGraph(schema, **schemas).add_node("work", node)
    return builder.add_edge(START, "work").compile(checkpointer=checkpointer)


def paper(state):
    return {"total": 1}


def side_by_side(setting, *children):
    builder = StateGraph(order(setting))
    for number, each in enumerate(children):
        builder.add_node(f"child_{number}", each)
        builder.add_node(f"before_{number}", lambda state: {}).add_edge(START, f"before_{number}")
        setting.connect(builder, f"before_{number}", f"child_{number}")
    return setting.compile(builder)


@rule("Fields are matched by name")
def test_only_shared_fields_go_in_and_come_out(setting):
    text = setting.hint(str)
    inner = state_of(item=text, seen=text, sheets=text)
    wrapping = child(inner, lambda state: {"seen": " ".join(state), "sheets": "two"})
    graph = setting.line({"item": text, "town": text, "seen": text}, wrapping)
    given = {"item": "atlas", "town": "Hull"}
    assert graph.invoke(given, setting.config) == {**given, "seen": "item"}


@rule("the child receives the `Send`'s payload instead")
def test_a_send_chooses_what_the_child_receives(setting):
    builder = StateGraph(order(setting)).add_node("wrap", child(order(setting), paper))
    builder.add_conditional_edges(START, lambda state: [Send("wrap", {"item": "map"})])
    assert setting.compile(builder).invoke(ATLAS, setting.config) == {"item": "map", "total": 11}


@rule("a subgraph's update is its whole final state", "counts its old value twice")
def test_a_shared_total_is_counted_twice(setting):
    graph = setting.line(order(setting), child(order(setting), paper))
    assert graph.invoke(ATLAS, setting.config)["total"] == 21


@rule("Two children in one step conflict")
def test_two_children_conflict_on_a_field_that_they_only_read(setting):
    wrapping = child(order(setting), paper)
    with pytest.raises(InvalidUpdateError, match="item"):
        side_by_side(setting, wrapping, wrapping).invoke(ATLAS, setting.config)


@rule("leave that field out of the child's input schema")
def test_an_input_schema_keeps_the_old_total_out(setting):
    graph = setting.line(order(setting), child(order(setting), paper, input_schema=Item))
    assert graph.invoke(ATLAS, setting.config)["total"] == 11


@rule("an `int` field with a reducer starts at 0", "reading it would raise `KeyError`")
def test_a_field_that_is_kept_out_reads_as_zero_unless_it_is_optional(setting):
    reading = child(order(setting), lambda state: {"item": f"saw {state['total']}"}, input_schema=Item)
    graph = setting.line(order(setting), reading)
    if setting.name == "optional":
        with pytest.raises(KeyError, match="total"):
            graph.invoke(ATLAS, setting.config)
    else:
        assert graph.invoke(ATLAS, setting.config)["item"] == "saw 0"


@rule("not enough for a child compiled with `checkpointer=True`", "starts with a new state on every call")
@pytest.mark.parametrize(("keeps_state", "totals"), [(None, [1, 2, 3]), (True, [1, 3, 6])])
def test_a_child_that_keeps_its_state_returns_its_old_total_again(setting, keeps_state, totals):
    wrapping = child(order(setting), paper, keeps_state, input_schema=Item)
    graph = setting.line(order(setting), wrapping, checkpointer=InMemorySaver())
    assert [graph.invoke({"item": "atlas"}, setting.config)["total"] for _ in totals] == totals


@rule("Such a child should have no reducer on the field that it returns")
def test_a_child_that_keeps_its_state_can_return_a_plain_field(setting):
    wrapping = child(state_of(total=setting.hint(int)), paper, checkpointer=True)
    graph = setting.line(order(setting), wrapping, checkpointer=InMemorySaver())
    assert [graph.invoke({"item": "atlas"}, setting.config)["total"] for _ in range(3)] == [1, 2, 3]


@rule("leave that field out of the child's output schema")
def test_an_output_schema_ends_the_conflict(setting):
    wrapping = child(order(setting), paper, input_schema=Item, output_schema=Total)
    assert side_by_side(setting, wrapping, wrapping).invoke(ATLAS, setting.config)["total"] == 12


@rule("The parent receives only the update that the wrapper returns")
def test_a_wrapper_lets_a_child_read_the_total_that_it_adds_to(setting):
    quote = state_of(spent=int, fee=int, item=str)
    quoting = child(quote, lambda state: {"fee": state["spent"] // 5, "item": "changed"})
    graph = setting.line(order(setting), lambda state: {"total": quoting.invoke({"spent": state["total"]})["fee"]})
    assert graph.invoke(ATLAS, setting.config) == {"item": "atlas", "total": 12}


def ids_after(setting, node, parent_reducer=add_messages):
    redacting = child(state_of(messages=Annotated[list, add_messages]), node)
    graph = setting.line({"messages": setting.hint(list, parent_reducer)}, redacting)
    chat = {"messages": [HumanMessage("Hello", id="hello"), HumanMessage("4111", id="card")]}
    return [message.id for message in graph.invoke(chat, setting.config)["messages"]]


@rule("If the parent uses `add_messages`, the parent keeps the message")
@pytest.mark.parametrize(("reducer", "ids"), [(add_messages, ["hello", "card"]), (None, ["hello"])])
def test_a_removal_in_a_child_does_not_reach_the_parent(setting, reducer, ids):
    assert ids_after(setting, lambda state: {"messages": [RemoveMessage("card")]}, reducer) == ids


@rule("an `Overwrite` inside a child does not reach the parent")
def test_an_overwrite_in_a_child_does_not_reach_the_parent(setting):
    assert ids_after(setting, lambda state: {"messages": Overwrite([])}) == ["hello", "card"]


@rule("a `RemoveMessage` in this update does remove a message from the parent")
def test_a_removal_in_a_command_reaches_the_parent(setting):
    command = Command(graph=Command.PARENT, update={"messages": [RemoveMessage("card")]})
    assert ids_after(setting, lambda state: command) == ["hello"]


@rule("The parent receives only the command's `update`", "It does not cancel the edges or the routers")
def test_a_hand_off_drops_the_childs_state_and_keeps_the_parents_routes(setting):
    schema = state_of(log=setting.hint(list, operator.add))
    command = Command(graph=Command.PARENT, update={"log": ["no ribbon"]}, goto="apologise")
    inner = StateGraph(schema).add_sequence(
        [("paper", lambda state: {"log": ["paper"]}), ("ribbon", lambda _: command)]
    )
    builder = StateGraph(schema).add_node("wrap", inner.add_edge(START, "paper").compile()).add_edge(START, "wrap")
    builder.add_node("apologise", lambda state: {"log": ["sorry"]}).add_node("post", lambda state: {"log": ["posted"]})
    setting.connect(builder, "wrap", "post")
    log = setting.compile(builder).invoke({"log": ["book"]}, setting.config)["log"]
    assert sorted(log) == ["book", "no ribbon", "posted", "sorry"]
