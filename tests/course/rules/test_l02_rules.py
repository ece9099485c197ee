"""Lesson 02's rules: what a reducer receives, its starting value, and what to return to it."""

import operator
from typing import Annotated, TypedDict

import pytest
from langgraph.channels import BinaryOperatorAggregate, LastValue
from langgraph.graph import START, StateGraph
from langgraph.types import Send
from tests.course.rules.trying import Setting, rule

SAVING = Setting("checkpointer")


class Trip(TypedDict):
    budget: int
    spent: Annotated[int, operator.add]
    log: Annotated[list[str], operator.add]


def trip(setting):
    return {"budget": int, "spent": setting.hint(int, operator.add), "log": setting.hint(list, operator.add)}


def coffee(state):
    return {"spent": 18, "log": ["coffee"]}


def plus_fee(left, right):
    return left + right + 1


@rule("You attach it to one field with `Annotated`", "Without a reducer, a write replaces the value")
def test_only_the_field_with_the_reducer_is_merged(setting):
    fields = {"merged": setting.hint(str, lambda left, right: left + right), "plain": setting.hint(str)}
    graph = setting.line(fields, lambda state: dict.fromkeys(fields, "b"))
    assert graph.invoke(dict.fromkeys(fields, "a"), setting.config) == {"merged": "ab", "plain": "b"}


@rule("A field that replaces is a `LastValue`, and a field with a reducer is a `BinaryOperatorAggregate`")
def test_each_field_is_a_channel():
    channels = StateGraph(Trip).channels
    assert (type(channels["budget"]), type(channels["spent"])) == (LastValue, BinaryOperatorAggregate)


@rule("A node receives the merged result of all earlier steps")
def test_a_node_reads_earlier_updates_and_not_its_own(setting):
    read = []

    def buy(state):
        read.append(state["spent"])
        return {"spent": 10}

    assert setting.line(trip(setting), buy, buy, buy).invoke({"spent": 1}, setting.config)["spent"] == 31
    assert read == [1, 11, 21]


@rule("`Send`, which gives a node other data instead")
def test_a_sent_node_does_not_receive_the_merged_value():
    builder = StateGraph(Trip).add_node(coffee).add_node("look", lambda state: {"budget": state["spent"]})
    builder.add_edge(START, "coffee").add_conditional_edges("coffee", lambda state: [Send("look", {"spent": -1})])
    assert builder.compile().invoke({})["budget"] == -1


@rule("starts at its type's empty value, if the type has one")
def test_the_starting_value(setting):
    result = setting.line(trip(setting), lambda state: {}).invoke({"budget": 1}, setting.config)
    assert result == ({"budget": 1} if setting.name == "optional" else {"budget": 1, "spent": 0, "log": []})


@rule("The input is merged into that value like any other update")
def test_the_input_is_merged_where_there_is_a_starting_value(setting):
    graph = setting.line({"spent": setting.hint(int, plus_fee)}, lambda state: {"spent": 18})
    assert graph.invoke({"spent": 10}, setting.config)["spent"] == (29 if setting.name == "optional" else 30)


@rule("starts its next run from the saved value", 'the input `{"spent": 0}` does not set `spent` to 0')
def test_a_second_run_merges_its_input_into_the_saved_value():
    graph = SAVING.line(Trip, coffee)
    assert [graph.invoke({"spent": 0}, SAVING.config)["spent"] for _ in range(2)] == [18, 36]


@rule("To add to a list with `operator.add`, return a list")
@pytest.mark.parametrize("not_a_list", ["ice cream", None])
def test_only_a_list_can_be_added_to_a_list(setting, not_a_list):
    assert setting.line(trip(setting), coffee, coffee).invoke({}, setting.config)["log"] == ["coffee", "coffee"]
    with pytest.raises(TypeError, match="concatenate list"):
        setting.line(trip(setting), coffee, lambda state: {"log": not_a_list}).invoke({}, setting.config)


@rule("To keep a field unchanged, leave its key out")
def test_a_key_that_is_left_out_is_not_merged(setting):
    fields = {"spent": setting.hint(int, plus_fee), "before": int}
    result = setting.line(fields, lambda state: {"before": state["spent"]}).invoke({"spent": 5}, setting.config)
    assert result["spent"] == result["before"]


@rule("the old value is counted twice")
@pytest.mark.parametrize(
    ("node", "total"), [(lambda state: {**state}, 36), (lambda state: {"spent": state["spent"] + 35}, 71)]
)
def test_an_old_value_that_is_returned_is_added_again(setting, node, total):
    assert setting.line(trip(setting), coffee, node).invoke({}, setting.config)["spent"] == total


@rule("When the reducer adds")
def test_a_reducer_that_ignores_repeats_does_not_count_twice(setting):
    graph = setting.line({"seen": setting.hint(set, operator.or_)}, lambda state: {**state})
    assert graph.invoke({"seen": {"park"}}, setting.config) == {"seen": {"park"}}


@rule("The checkpointer stored the whole update", "You cannot resume the failed run", "You can still start a new run")
def test_a_saved_update_that_cannot_be_merged_blocks_reading_and_resuming_until_a_new_input():
    def ice_cream(state):
        return {"spent": 4, "log": "ice cream"} if state["budget"] else {}

    graph = SAVING.line(Trip, coffee, ice_cream)
    with pytest.raises(TypeError):
        graph.invoke({"budget": 200}, SAVING.config)
    pending = graph.checkpointer.get_tuple(SAVING.config).pending_writes
    assert [(field, value) for _, field, value in pending] == [("spent", 4), ("log", "ice cream")]
    with pytest.raises(TypeError):
        graph.get_state(SAVING.config)
    with pytest.raises(TypeError):
        graph.invoke(None, SAVING.config)
    assert graph.invoke({"budget": 0}, SAVING.config) == {"budget": 0, "spent": 36, "log": ["coffee", "coffee"]}
