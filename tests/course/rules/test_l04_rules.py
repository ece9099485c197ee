"""What lesson 04 says about messages."""

import operator

import pytest
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage, trim_messages
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, add_messages
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from tests.course.rules.trying import rule

from statelab.course.models import chat_model

model = chat_model(offline=True)


def history():
    return [HumanMessage("My name is Ada.", id="q1"), AIMessage("Hello.", id="a1"), HumanMessage("PIN 4417", id="q2")]


def chat_graph(setting, *nodes, reducer=add_messages, **options):
    return setting.line({"messages": setting.hint(list, reducer)}, *nodes, **options)


def after(setting, update, reducer=add_messages):
    """The messages that are left when a node returns this update to the history."""
    graph = chat_graph(setting, lambda state: {"messages": update}, reducer=reducer)
    return graph.invoke({"messages": history()}, setting.config)["messages"]


def ids(messages):
    return [message.id for message in messages]


@rule("A model remembers nothing between calls", "This graph keeps no state between runs")
def test_the_model_knows_only_the_history_that_it_receives(setting):
    graph = chat_graph(setting, lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.invoke({"messages": [HumanMessage("My name is Ada.")]}, setting.config)
    reply = graph.invoke({"messages": [HumanMessage("What is my name?")]}, setting.config)["messages"][-1]
    # A checkpointer carries the history for you. The model itself still remembers nothing.
    assert reply.text == ("Your name is Ada." if setting.name == "checkpointer" else "I don't know your name.")
    assert model.invoke("What is my name?").text == "I don't know your name."


@rule("A field called `messages` needs a reducer")
def test_the_name_messages_gives_no_reducer(setting):
    reply = [AIMessage("Noted.", id="a2")]
    assert ids(after(setting, reply, reducer=None)) == ["a2"]
    graph = setting.line(MessagesState, lambda state: {"messages": reply})
    assert ids(graph.invoke({"messages": history()}, setting.config)["messages"]) == ["q1", "a1", "q2", "a2"]


@rule("A message with a known id replaces the old message", "It never compares text")
def test_a_known_id_replaces_and_a_new_id_is_added(setting):
    messages = after(setting, [AIMessage("Hello.", id="a2"), HumanMessage("My name is Ava.", id="q1")])
    assert ids(messages) == ["q1", "a1", "q2", "a2"]
    assert messages[0].text == "My name is Ava."


@rule("A message that has no id gets a random one")
def test_a_message_without_an_id_is_added_with_a_new_id(setting):
    assert len(set(ids(after(setting, [HumanMessage("PIN 4417")]))) - {None}) == 4


@rule("A plain string becomes a human message", "also converts short forms into messages")
@pytest.mark.parametrize(("update", "type"), [("Hi", "human"), (("ai", "Hi"), "ai"), (AIMessage("Hi"), "ai")])
def test_short_forms_become_messages(setting, update, type):
    assert [(each.type, each.text) for each in after(setting, update)[3:]] == [(type, "Hi")]


@rule("With `list | None`, the first update is stored without calling `add_messages`")
def test_an_optional_history_stores_its_first_update_unmerged(setting):
    graph = chat_graph(setting, lambda state: {})
    twice = [HumanMessage("Ava", id="q1"), HumanMessage("Ada", id="q1")]
    stored = graph.invoke({"messages": twice}, setting.config)["messages"]
    assert [each.text for each in stored] == (["Ava", "Ada"] if setting.name == "optional" else ["Ada"])


@rule("leaving a message out of an update does not remove it", "The instruction itself is not stored")
def test_only_remove_message_removes(setting):
    assert ids(after(setting, history()[:2])) == ids(after(setting, [])) == ["q1", "a1", "q2"]
    assert ids(after(setting, [RemoveMessage("q1")])) == ["a1", "q2"]


@rule("Use only the ids of messages that are in the state now")
def test_an_unknown_id_raises(setting):
    with pytest.raises(ValueError, match="q9"):
        after(setting, [RemoveMessage("q9")])


@rule("If the update has more messages after this instruction, those messages are kept")
def test_remove_all_keeps_what_follows_it(setting):
    assert ids(after(setting, [RemoveMessage(REMOVE_ALL_MESSAGES), AIMessage("Summary", id="s")])) == ["s"]


@rule("`operator.add` does not understand the instruction")
def test_another_reducer_stores_the_instruction(setting):
    assert [each.type for each in after(setting, [RemoveMessage("q2")], operator.add)][2:] == ["human", "remove"]


@rule("Trim to change what the model sees. Remove to change what the state holds.")
def test_later_nodes_see_a_trimmed_message_but_not_a_removed_one(setting):
    seen = []

    def trim(state):
        seen.append(ids(trim_messages(state["messages"], max_tokens=1, token_counter=len)))

    def remove(state):
        seen.append(ids(state["messages"]))
        return {"messages": [RemoveMessage("q2")]}

    graph = chat_graph(setting, trim, remove, lambda state: seen.append(ids(state["messages"])))
    graph.invoke({"messages": history()}, setting.config)
    assert seen == [["q2"], ["q1", "a1", "q2"], ["q1", "a1"]]


@rule("Copies that a checkpointer saved earlier still hold a removed message")
def test_a_removed_message_stays_in_earlier_checkpoints(setting):
    graph = chat_graph(setting, lambda state: {"messages": [RemoveMessage("q2")]}, checkpointer=InMemorySaver())
    assert "q2" not in ids(graph.invoke({"messages": history()}, setting.config)["messages"])
    assert any("q2" in ids(saved.values.get("messages", [])) for saved in graph.get_state_history(setting.config))


@rule("If the latest turn does not fit, `trim_messages` returns an empty list")
def test_start_on_keeps_nothing_of_a_turn_that_is_too_long():
    call = AIMessage("", tool_calls=[{"name": "price", "args": {}, "id": "call_1"}])
    turn = [HumanMessage("Price?"), call, ToolMessage("8", tool_call_id="call_1"), AIMessage("It costs 8.")]
    assert trim_messages(turn, max_tokens=3, token_counter=len, start_on="human") == []
    assert trim_messages(turn, max_tokens=4, token_counter=len, start_on="human") == turn
