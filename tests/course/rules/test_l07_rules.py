"""The rules of lesson 07, and the cases in which they do not hold."""

from dataclasses import dataclass
from typing import Annotated, TypedDict

import pytest
from langgraph.channels import EphemeralValue, Topic, UntrackedValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command
from tests.course.rules.trying import rule

KEY = "not-a-real-key"
TRICK = {"question": "refund", "staff": True}


class Question(TypedDict):
    question: str


class Answer(TypedDict):
    answer: str


class Remark(TypedDict):
    remark: str


@dataclass
class Caller:
    staff: bool = False
    api_key: str = ""


def desk(setting, *nodes, fields=None, **schemas):
    """A builder that runs `begin`, which writes nothing, and then these functions as n1, n2 and so on."""
    types = {"question": str, "staff": bool, "draft": str, "answer": str}
    hints = {name: setting.hint(each) for name, each in types.items()}
    builder = StateGraph(TypedDict("Desk", hints | (fields or {})), **schemas)
    builder.add_node("begin", lambda state: {}).add_edge(START, "begin")
    source = "begin"
    for number, node in enumerate(nodes, 1):
        setting.connect(builder.add_node(f"n{number}", node), source, f"n{number}")
        source = f"n{number}"
    return builder


def write_both(state):
    return {"draft": "private", "answer": "public"}


@pytest.fixture
def key_is_saved(setting, tmp_path):
    """Runs a graph with a SQLite checkpointer, and says whether the key is anywhere in the file."""

    def run(builder, given, config=None, context=None):
        file = tmp_path / "desk.sqlite"
        file.unlink(missing_ok=True)
        with SqliteSaver.from_conn_string(str(file)) as saver:
            builder.compile(checkpointer=saver).invoke(given, config or setting.config, context=context)
        return KEY.encode() in file.read_bytes()

    return run


@rule("Other keys do not reach the state")
def test_the_input_schema_drops_other_keys_of_a_dict(setting):
    graph = setting.compile(desk(setting, lambda state: {"answer": list(state)}, input_schema=Question))
    assert graph.invoke(TRICK, setting.config) == {"question": "refund", "answer": ["question"]}


@rule("It does not filter a `Command`")
@pytest.mark.parametrize("goto", [(), "begin"])
def test_a_command_passes_the_input_schema(setting, goto):
    graph = setting.compile(desk(setting, write_both, input_schema=Question))
    assert graph.invoke(Command(update=TRICK, goto=goto), setting.config)["staff"] is True


@rule("a router on `START` can still receive that key, if the router has no type hint")
def test_only_a_router_without_a_hint_sees_a_dropped_key(setting):
    seen = {}

    def without_hint(state):
        seen["without"] = state
        return "begin"

    def with_hint(state: Question):
        seen["with"] = state
        return "begin"

    builder = desk(setting, input_schema=Question)
    builder.add_conditional_edges(START, without_hint).add_conditional_edges(START, with_hint)
    setting.compile(builder).invoke(TRICK, setting.config)
    assert seen == {"without": TRICK, "with": {"question": "refund"}}


@rule("keep a user's permissions in the context", "An update cannot change the context")
def test_a_command_cannot_change_the_context(setting):
    builder = desk(setting, lambda state, runtime: {"answer": runtime.context.staff}, context_schema=Caller)
    assert setting.compile(builder).invoke(Command(update=TRICK), setting.config, context=Caller())["answer"] is False


@rule("filters what `invoke` returns")
def test_the_output_schema_filters_the_result(setting):
    graph = setting.compile(desk(setting, write_both, output_schema=Answer))
    assert graph.invoke(TRICK, setting.config) == {"answer": "public"}


@rule("A stream or a checkpointer can still show the other fields")
def test_a_checkpointer_shows_the_other_fields(setting):
    graph = desk(setting, write_both, output_schema=Answer).compile(checkpointer=InMemorySaver())
    graph.invoke(TRICK, setting.config)
    assert graph.get_state(setting.config).values["draft"] == "private"


@rule("It does not filter a stream", "To filter these two kinds of stream")
@pytest.mark.parametrize(("mode", "can_be_filtered"), [("updates", True), ("values", True), ("tasks", False)])
def test_a_stream_shows_the_other_fields_unless_output_keys_filters_it(setting, mode, can_be_filtered):
    graph = setting.compile(desk(setting, write_both, output_schema=Answer))

    def shows_draft(**options):
        return "private" in str(list(graph.stream(TRICK, setting.config, stream_mode=mode, **options)))

    assert shows_draft()
    assert shows_draft(output_keys=["answer"]) is not can_be_filtered


@rule("decides which fields the node receives", "It does not limit what the node writes")
def test_a_hint_filters_the_state_but_not_a_payload_or_an_update(setting):
    def narrow(state: Question):
        return {"answer": sorted(state)}

    received = setting.compile(desk(setting, narrow)).invoke(TRICK, setting.config)["answer"]
    assert received == (["question", "staff"] if setting.name == "send" else ["question"])


@rule("if the hint is not a schema class")
@pytest.mark.parametrize("hint", [dict, Question | None])
def test_a_hint_that_is_not_a_schema_class_filters_nothing(setting, hint):
    def node(state: hint):
        return {"answer": sorted(state)}

    assert setting.compile(desk(setting, node)).invoke(TRICK, setting.config)["answer"] == ["question", "staff"]


@rule("The hint can also add **private state**")
def test_a_private_field_reaches_the_node_whose_hint_has_it(setting):
    def alert(state: Remark):
        return {"draft": state["remark"]}

    builder = desk(setting, lambda state: {"remark": "60"}, alert, lambda state: {"answer": "remark" in state})
    # A router with no hint reads what its own node reads. So a Send of its whole state passes the private field on.
    assert setting.compile(builder).invoke({}, setting.config) == {"draft": "60", "answer": setting.name == "send"}


@rule("so pass it on every call")
def test_the_context_is_not_remembered(setting):
    seen = []
    builder = desk(setting, lambda state, runtime: seen.append(runtime.context), context_schema=Caller)
    graph = setting.compile(builder)
    graph.invoke({}, setting.config, context={"staff": True})
    graph.invoke({}, setting.config)
    assert seen == [Caller(staff=True), None]


@rule("A checkpointer saves the whole input, but it does not save the context")
def test_a_key_is_saved_from_the_input_and_config_but_not_from_the_context(setting, key_is_saved):
    builder = desk(setting, write_both, input_schema=Question, context_schema=Caller)
    assert key_is_saved(builder, {"api_key": KEY})
    assert key_is_saved(builder, {}, config={"configurable": {"thread_id": "trial", "api_key": KEY}})
    assert not key_is_saved(builder, {}, context=Caller(api_key=KEY))


@rule("a node must never copy the key into its update")
def test_a_key_that_a_node_copies_from_the_context_is_saved(setting, key_is_saved):
    builder = desk(setting, lambda state, runtime: {"draft": runtime.context.api_key}, context_schema=Caller)
    assert key_is_saved(builder, {}, context=Caller(api_key=KEY))


@rule("A checkpointer saves the input even when the field is an `UntrackedValue`")
def test_an_untracked_value_is_saved_from_the_input_but_not_from_a_node(setting, key_is_saved):
    fields = {"api_key": setting.hint(str, UntrackedValue)}
    builder = desk(setting, lambda state: {"api_key": KEY}, write_both, fields=fields)
    assert key_is_saved(builder, {"api_key": KEY})
    assert not key_is_saved(builder, {})


@rule("keeps a value only for the next step", "A `Topic` also holds only the writes of the previous step")
def test_an_ephemeral_value_and_a_topic_last_for_one_step(setting):
    seen = []

    def look(state):
        seen.append((state.get("tone"), state.get("events")))

    fields = {"tone": setting.hint(str, EphemeralValue), "events": Annotated[list, Topic(str)]}
    builder = desk(setting, lambda state: {"tone": "firm", "events": "asked"}, look, look, fields=fields)
    setting.compile(builder).invoke({}, setting.config)
    assert seen[0] == ("firm", ["asked"])
    assert seen[1] == (None, None)
