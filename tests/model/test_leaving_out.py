"""The context, untracked values and redacted fields stay out of a file."""

import ast
import json
import operator
import re
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple, TypedDict

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.channels import UntrackedValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph, add_messages
from langgraph.types import Command, Send, interrupt
from pydantic import BaseModel
from tests.catalogue import CASES, variant
from tests.model.round_trip import Box, in_a_row, reloaded, writing

import statelab as sl
from statelab.model.values import ABSENT, Placeholder


class Account(TypedDict):
    pin: Any
    city: str


class Chat(Account):
    messages: Annotated[list, add_messages]


class Session(TypedDict):
    token: Annotated[str, UntrackedValue]
    item: Any


@dataclass
class Card:
    pin: str


class CardModel(BaseModel):
    pin: int


class CardTuple(NamedTuple):
    pin: str


class CardObject:
    def __init__(self, pin):
        self.pin = pin

    def __repr__(self):
        return f"CardObject({self.pin[:6]}...)"


def file_text(folder):
    return (folder / "run.json").read_text(encoding="utf-8")


def is_redacted(value):
    return isinstance(value, Placeholder) and value.reason == "redacted"


def test_the_context_is_left_out_unless_asked_for(tmp_path):
    run = replace(writing(1), context={"user": "quill-1"})
    assert reloaded(run, tmp_path).context == Placeholder("context")
    assert "quill" not in file_text(tmp_path)
    assert reloaded(run, tmp_path, context=True).context == {"user": "quill-1"}
    assert reloaded(writing(1), tmp_path).context is None


def test_the_context_does_not_get_in_on_an_error(tmp_path):
    graph = in_a_row(Box, ("look", lambda state, runtime: runtime.context.user))
    loaded = reloaded(sl.trace(graph, {}, context={"user": "quill-1"}), tmp_path)
    assert isinstance(loaded.error, AttributeError)
    assert "quill" not in file_text(tmp_path)


def test_untracked_values_are_left_out_unless_asked_for(tmp_path):
    inner = in_a_row(Session, ("renew", lambda state: Command(update={"token": state["token"] + "-2"})))
    graph = in_a_row(Session, ("inner", inner), ("count", lambda _: {"item": {"token": "a word"}}))
    run = sl.trace(graph, {"token": "quill-1"})

    loaded = reloaded(run, tmp_path)

    assert "quill" not in file_text(tmp_path)
    assert loaded.steps[-1].state["token"].reason == "untracked"
    assert loaded.steps[-1].state["item"] == {"token": "a word"}
    assert "<untracked, left out>" in repr(sl.timeline(loaded))
    assert reloaded(run, tmp_path, untracked=True).steps[-1].state == run.steps[-1].state


def test_a_redacted_field_is_a_placeholder_in_every_record(tmp_path):
    def change(state):
        state["pin"].append("q1")
        return {"pin": ["q2"], "city": "Oslo"}

    loaded = reloaded(sl.trace(in_a_row(Account, change), {"pin": ["q0"]}), tmp_path, redact=["pin"])

    first, step = loaded.steps
    [task], merge = step.tasks, step.merges[0]
    holders = [first.input, step.before, step.state, task.read, task.returned, dict(task.writes), loaded.output]
    assert all(is_redacted(holder["pin"]) for holder in holders)
    assert all(map(is_redacted, [merge.left, merge.right, merge.result, task.mutations[0].after]))
    assert first.merges[0].left is ABSENT
    assert step.state["city"] == "Oslo"
    assert not [text for text in ('"q0"', '"q1"', '"q2"') if text in file_text(tmp_path)]


def test_a_redacted_field_still_shows_whether_it_changed(tmp_path):
    steps = reloaded(writing(["a"], ["a"], ["b"]), tmp_path, redact="item").steps
    assert steps[1].state == steps[2].state != steps[3].state


def test_commands_sends_interrupts_and_subgraphs(tmp_path):
    def ask(state):
        return {"city": interrupt({"pin": "q1"})["city"]}

    builder = StateGraph(Account).add_node("inner", in_a_row(Account, ask))
    builder.add_node("send", lambda _: Command(update=[("pin", "q2")], goto=Send("inner", {"pin": "q3"})))
    graph = builder.add_edge(START, "send").compile(checkpointer=InMemorySaver())
    run = sl.trace(graph, {"pin": "q4"}, Command(resume={"pin": "q5", "city": "Oslo"}))

    loaded = reloaded(run, tmp_path, redact=["pin"])

    assert loaded.output["city"] == "Oslo"
    assert not [number for number in range(1, 6) if f'"q{number}"' in file_text(tmp_path)]


@pytest.mark.parametrize(
    "holder",
    [
        {"cards": [{"pin": "quill-1"}]},
        Card("quill-1"),
        CardModel.model_construct(pin="quill-1"),
        CardTuple("quill-1"),
        CardObject("quill-1"),
        AIMessage("", tool_calls=[{"name": "pay", "args": {"pin": "quill-1"}, "id": "1"}]),
    ],
    ids=lambda holder: type(holder).__name__,
)
def test_a_nested_key_or_attribute(holder, tmp_path):
    reloaded(writing(holder), tmp_path, redact=["pin"])
    assert "quill" not in file_text(tmp_path)


def test_text_that_was_copied_into_messages_model_calls_errors_and_source(tmp_path):
    def ask(state):
        model = GenericFakeChatModel(messages=iter([f"I heard {state['pin']}."]))
        return {"messages": [model.invoke(f"My PIN is {state['pin']}")]}

    def check(state):
        if state["pin"] == "quill-1":
            raise ValueError(f"{state['pin']!r} is too easy")

    loaded = reloaded(sl.trace(in_a_row(Chat, ask, check), {"pin": "quill-1"}), tmp_path, redact=["pin"])

    assert "quill" not in file_text(tmp_path)
    assert loaded.steps[1].state["messages"][0].content == "I heard [redacted]."
    assert str(loaded.error) == "'[redacted]' is too easy"
    [source] = [row for row in json.loads(file_text(tmp_path))["values"] if str(row).startswith("def check")]
    assert '== "[redacted]"' in source
    assert ast.parse(source)


@pytest.mark.parametrize(
    ("secret", "copy", "expected"),
    [
        (4821, "PIN4821, not 148210", "PIN[redacted], not 148210"),
        (4821, 4821, Placeholder("redacted")),
        ("Ann", "Ann and Anna", "[redacted] and Anna"),
        ('é"\nquill', json.dumps(['é"\nquill']), '["[redacted]"]'),
        (["one two", "two three"], "one two three!", "[redacted]!"),
        ("quill-1", b"key=quill-1", b"key=[redacted]"),
        (["quill-1", "quill-2"], {"quill-1": 1, "quill-2": 2}, {"[redacted]": 1, "[redacted] 2": 2}),
        (7, "7 days", "7 days"),
    ],
)
def test_the_forms_that_a_copy_takes(secret, copy, expected, tmp_path):
    assert reloaded(writing({"pin": secret}, copy), tmp_path, redact=["pin"]).output["item"] == expected


def test_a_long_value_that_pydantic_quotes_in_part(tmp_path):
    graph = in_a_row(Account, ("check", lambda state: CardModel(pin=state["pin"])))
    run = sl.trace(graph, {"pin": "quill" + "-" * 100 + "quill"})
    loaded = reloaded(run, tmp_path, redact=["pin"])
    assert "quill" in str(run.error)
    assert "quill" not in file_text(tmp_path)
    assert is_redacted(loaded.error.errors()[0]["input"])


def test_many_writes_in_one_step(tmp_path):
    class Notes(TypedDict):
        pin: Annotated[list, operator.add]
        log: Annotated[str, operator.add]

    builder = StateGraph(Notes).add_node("note", lambda number: {"pin": [f"quill-{number}"], "log": f"quill-{number};"})
    builder.add_conditional_edges(START, lambda _: [Send("note", number) for number in range(40)])
    merges = reloaded(sl.trace(builder.compile(), {}), tmp_path, redact=["pin"]).steps[1].merges
    assert not re.findall(r"quill-\d", file_text(tmp_path))
    assert [merge.result for merge in merges if merge.field == "log"] == ["[redacted];" * n for n in range(1, 41)]


def test_a_secret_that_is_also_a_word_of_the_trace_does_not_break_it(tmp_path):
    graph = in_a_row(Account, ("check", lambda _: {"pin": ["done", "replace", "check", "city"]}))
    step = reloaded(sl.trace(graph, {"city": "Oslo"}), tmp_path, redact=["pin"]).steps[1]
    assert (step.status, step.nodes, step.merges[0].field, step.state["city"]) == ("done", ("check",), "pin", "Oslo")


def test_a_field_named_like_a_part_of_a_message_leaves_messages_whole(tmp_path):
    call = AIMessage("Looking", name="clerk", tool_calls=[{"name": "look", "args": {}, "id": "1"}])
    run = writing({"name": "Ada", "content": "Diary", "user": "Bo"}, [call, ("user", "Hello")])
    loaded = reloaded(run, tmp_path, redact=["name", "content", "user"])
    assert loaded.output["item"] == [call, ("user", "Hello")]


@pytest.mark.parametrize("name", CASES)
def test_a_trace_with_every_field_redacted_can_be_drawn(name, tmp_path):
    build, inputs = variant(name, mended=False)
    run = sl.trace(build(), *inputs)
    loaded = reloaded(run, tmp_path, redact=list(run.fields))
    assert all(is_redacted(value) for step in loaded.steps for value in step.state.values())
    assert [field.label for field in loaded.fields.values()] == [field.label for field in run.fields.values()]
    assert repr(sl.timeline(loaded))
    assert repr(sl.draw_boundaries(loaded))


def test_a_misspelt_name_saves_nothing(tmp_path):
    with pytest.raises(ValueError, match="no field or key 'itme' to redact. Did you mean 'item'"):
        writing(1).save(tmp_path / "run.json", redact=["itme"])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("redact", [True, None, [1]])
def test_redact_takes_names(redact, tmp_path):
    with pytest.raises(TypeError, match="names of fields"):
        writing(1).save(tmp_path / "run.json", redact=redact)
