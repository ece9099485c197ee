"""What lesson 06 says about schemas."""

import operator
from dataclasses import make_dataclass

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from pydantic import BaseModel, Field, ValidationError, create_model
from tests.course.rules.trying import rule


def hire_model(setting):
    return create_model(
        "Hire",
        bikes=(setting.hint(int), Field(gt=0)),
        hours=(setting.hint(int), 1),
        total=(setting.hint(int), Field(default=0, ge=0)),
    )


def hire_dataclass(setting):
    return make_dataclass("Hire", [("bikes", setting.hint(int)), ("hours", setting.hint(int), 1)])


def overdraw(state):
    return {"total": -2}


def idle(state):
    return {}


@rule("It makes a new instance for each node", "By default, `invoke` returns a dict")
@pytest.mark.parametrize("make_schema", [hire_model, hire_dataclass])
def test_each_node_gets_its_own_instance_and_the_caller_gets_a_dict(setting, make_schema):
    schema, seen = make_schema(setting), []

    def assign(state):
        seen.append(state)
        state.hours = 5

    assert setting.line(schema, assign, seen.append).invoke({"bikes": 2}, setting.config) == {"bikes": 2}
    assert [(type(each), each.hours) for each in seen] == [(schema, 5), (schema, 1)]


@rule("A `TypedDict` does not check types", "A dataclass does not check types")
def test_only_pydantic_converts(setting):
    seen = []
    for schema in ({"bikes": setting.hint(int)}, hire_dataclass(setting), hire_model(setting)):
        setting.line(schema, seen.append).invoke({"bikes": "2"}, setting.config)
    assert (seen[0]["bikes"], seen[1].bikes, seen[2].bikes) == ("2", "2", 2)


@rule("they are not stored until something writes them")
def test_defaults_and_converted_values_are_stored_only_by_a_write(setting):
    schema = hire_model(setting)
    assert setting.line(schema, idle).invoke({"bikes": "2"}, setting.config) == {"bikes": "2"}
    writing = setting.line(schema, lambda state: {"bikes": state.bikes, "hours": state.hours})
    assert writing.invoke({"bikes": "2"}, setting.config) == {"bikes": 2, "hours": 1}


@rule("If nothing reads the state after the last node, the last update is not validated")
def test_a_bad_update_raises_only_when_it_is_read(setting):
    schema, seen = hire_model(setting), []
    assert setting.line(schema, overdraw).invoke({"bikes": 2}, setting.config)["total"] == -2
    with pytest.raises(ValidationError, match="total"):
        setting.line(schema, overdraw, seen.append).invoke({"bikes": 2}, setting.config)
    assert seen == []


@rule("Pydantic validates when a node or a router reads the state")
def test_a_router_after_the_last_node_validates_its_update(setting):
    builder = setting.connect(StateGraph(hire_model(setting)).add_node(overdraw), START, "overdraw")
    builder.add_conditional_edges("overdraw", lambda state: END)
    with pytest.raises(ValidationError, match="total"):
        setting.compile(builder).invoke({"bikes": 2}, setting.config)


@rule('`invoke(..., version="v2")` makes the instance for you')
def test_version_two_validates_the_result(setting):
    schema = hire_model(setting)
    assert setting.line(schema, idle).invoke({"bikes": "2"}, setting.config, version="v2").value == schema(bikes=2)
    with pytest.raises(ValidationError, match="total"):
        setting.line(schema, overdraw).invoke({"bikes": 2}, setting.config, version="v2")


@rule("receives the `Send`'s value as it is")
def test_a_sent_value_is_not_validated(setting):
    seen = []
    builder = StateGraph(hire_model(setting)).add_node("show", lambda state: seen.append(state))
    builder.add_conditional_edges(START, lambda state: Send("show", {"bikes": -1}))
    setting.compile(builder).invoke({"bikes": 2}, setting.config)
    assert seen == [{"bikes": -1}]


@rule("The bad value is saved without an error")
def test_a_saved_bad_value_breaks_the_next_run(setting):
    graph = setting.line(hire_model(setting), overdraw, checkpointer=InMemorySaver())
    assert graph.invoke({"bikes": 2}, setting.config)["total"] == -2
    with pytest.raises(ValidationError, match="total"):
        graph.invoke({"bikes": 3}, setting.config)


@rule("A reducer never receives a field's default as its starting value", "so the node does read 100")
@pytest.mark.parametrize("kind", ["pydantic", "dataclass"])
def test_a_default_is_not_the_start_of_a_total(setting, kind):
    hint, read = setting.hint(int, operator.add), []
    if kind == "pydantic":
        schema = create_model("Secured", bikes=(int, 1), deposit=(hint, 100))
    else:
        schema = make_dataclass("Secured", [("bikes", int, 1), ("deposit", hint, 100)])

    def add_lock(state):
        read.append(state.deposit)
        return {"deposit": 20}

    inputs = ({"bikes": 1}, {"deposit": 100}, schema())
    assert [setting.line(schema, add_lock).invoke(each, setting.config)["deposit"] for each in inputs] == [20, 120, 120]
    assert read[0] == (100 if setting.name == "optional" else 0)


@rule("It validates the whole state for every node")
def test_a_field_that_nobody_changes_is_validated_for_every_node(setting):
    validated = []

    class Log(BaseModel):
        rides: list

        def model_post_init(self, context):
            validated.append(self.rides)

    setting.line(Log, idle, idle, idle).invoke({"rides": [1]}, setting.config)
    assert validated.count([1]) >= 3


@rule("`get_input_jsonschema` also works for a dataclass")
def test_a_dataclass_has_a_json_schema(setting):
    assert setting.line(hire_dataclass(setting), idle).get_input_jsonschema()["properties"]["hours"]["default"] == 1
