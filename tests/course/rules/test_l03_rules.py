"""Lesson 03's rules: pure reducers, starting values, dicts and clearing a field."""

import operator
from typing import Annotated, TypedDict

import pytest
from langgraph.errors import InvalidUpdateError
from langgraph.graph import START, StateGraph
from langgraph.types import Overwrite
from tests.course.rules.trying import rule


def highest(left, right):
    return max(left, right)


def append(left, right):
    return [*left, right]


def extend(left, right):
    left += right
    return left


def writing(value):
    return lambda state: {"value": value}


def final_value(setting, hint, given, *writes):
    """The field's value after the input, and then one node for each write."""
    return setting.line({"value": hint}, *map(writing, writes)).invoke(given, setting.config)["value"]


def in_one_step(setting, hint, given, *writes):
    builder = StateGraph(TypedDict("State", {"value": hint}))
    for number, value in enumerate(writes):
        builder.add_node(f"before{number}", lambda state: {}).add_edge(START, f"before{number}")
        setting.connect(builder.add_node(f"n{number}", writing(value)), f"before{number}", f"n{number}")
    return setting.compile(builder).invoke(given, setting.config)["value"]


@rule("Write a reducer as a pure function", "`extend` then adds the items twice")
def test_a_reducer_that_mutates_adds_twice_before_a_router(setting):
    assert final_value(setting, setting.hint(list, operator.add), {}, ["a"], ["b"]) == ["a", "b"]
    has_router = setting.name in ("router", "send")
    assert final_value(setting, setting.hint(list, extend), {}, ["a"], ["b"]).count("a") == (2 if has_router else 1)


@rule("If the field has a starting value, `right` can have a different type")
def test_an_update_of_another_type_needs_a_starting_value(setting):
    expected = [*"ask", "mark"] if setting.name == "optional" else ["ask", "mark"]
    assert final_value(setting, setting.hint(list, append), {}, "ask", "mark") == expected


@rule("The input must then have the same type as `right`")
def test_the_input_has_the_type_of_an_update(setting):
    expected = ["ask"] if setting.name == "optional" else [[], "ask"]
    assert final_value(setting, setting.hint(list, append), {"value": []}, "ask") == expected


@rule("The starting value is the first `left`", "has no starting value")
def test_the_starting_value_takes_part_unless_the_type_is_optional(setting):
    assert final_value(setting, setting.hint(int, highest), {}, -5, -2) == (-2 if setting.name == "optional" else 0)


@rule("Its first write is stored without a call to the reducer")
def test_the_first_write_to_an_optional_field_skips_the_reducer(setting):
    hint = Annotated[list | None, lambda left, right: list(dict.fromkeys(left + right))]
    assert final_value(setting, hint, {}, ["pop", "pop"]) == ["pop", "pop"]
    with pytest.raises(TypeError):
        final_value(setting, Annotated[int | None, highest], {"value": None}, -5)


@rule("`|` merges the keys of two dicts, but it does not merge the inner dicts")
def test_or_is_a_shallow_merge(setting):
    writes = {"Ana": {"art": 3}, "Ben": {"art": 1}}, {"Ana": {"maps": 2}}
    assert final_value(setting, setting.hint(dict, operator.or_), {}, *writes) == {
        "Ana": {"maps": 2},
        "Ben": {"art": 1},
    }


@rule("Adding `[]` or `0` does not clear a field", "Use `Overwrite`, if the field has a reducer")
@pytest.mark.parametrize(("old", "empty"), [(12, 0), (["won"], [])])
def test_only_overwrite_clears(setting, old, empty):
    hint = setting.hint(type(old), operator.add)
    assert final_value(setting, hint, {"value": old}, empty) == old
    assert final_value(setting, hint, {"value": old}, Overwrite(empty)) == empty
    assert final_value(setting, hint, {"value": old}, Overwrite(empty), old) == old


@rule("`Overwrite` works only when the field has a reducer and already has a value")
def test_overwrite_itself_is_stored_in_a_field_with_no_reducer_or_no_value(setting):
    assert final_value(setting, setting.hint(list), {"value": ["won"]}, Overwrite([])) == Overwrite([])
    optional = Annotated[list[str] | None, operator.add]
    assert final_value(setting, optional, {}, Overwrite([])) == Overwrite([])
    with pytest.raises(TypeError, match="Overwrite"):
        final_value(setting, optional, {}, Overwrite([]), ["start"])


@rule('`Overwrite(10) if "best" in state else 10`')
@pytest.mark.parametrize("given", [{}, {"best": 50}, {"best": None}])
def test_checking_for_a_value_first_makes_overwrite_safe(setting, given):
    graph = setting.line(
        {"best": Annotated[int | None, highest]}, lambda state: {"best": Overwrite(10) if "best" in state else 10}
    )
    assert graph.invoke(given, setting.config) == {"best": 10}


@rule("A current value needs no reducer, if only one node writes it in each step", "A history or a total needs")
def test_a_current_value_takes_one_write_a_step_and_a_total_takes_many(setting):
    assert final_value(setting, setting.hint(int), {"value": 1}, 2, 3) == 3
    assert in_one_step(setting, setting.hint(int, operator.add), {"value": 1}, 2, 3) == 6
    with pytest.raises(InvalidUpdateError):
        in_one_step(setting, setting.hint(int), {"value": 1}, 2, 3)


@rule("The reducer must be the last item in `Annotated`")
def test_a_note_after_the_reducer_hides_it(setting):
    type = setting.hint(list)
    assert final_value(setting, Annotated[type, operator.add, "a note"], {}, ["a"], ["b"]) == ["b"]
    assert final_value(setting, Annotated[type, "a note", operator.add], {}, ["a"], ["b"]) == ["a", "b"]


@rule("`max` and `min` have no signature that LangGraph can read")
@pytest.mark.parametrize("builtin", [max, min])
def test_max_and_min_cannot_be_reducers(builtin):
    with pytest.raises(ValueError, match="no signature found"):
        StateGraph(TypedDict("State", {"value": Annotated[int, builtin]}))
