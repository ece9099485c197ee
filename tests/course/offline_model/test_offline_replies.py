"""The stand-in's replies are proper messages: ids, metadata and chunks."""

import operator
import subprocess
import sys
from functools import reduce

from langchain_core.messages import HumanMessage, trim_messages
from langgraph.graph import add_messages

from statelab.course.models import chat_model

model = chat_model(offline=True)

TWO_TURNS = """
from langgraph.graph import START, MessagesState, StateGraph
from statelab.course.models import chat_model

def answer(state):
    return {"messages": [chat_model(offline=True).invoke(state["messages"][-1:])]}

graph = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile()
messages = []
for _ in range(2):
    messages = graph.invoke({"messages": [*messages, ("user", "Hello")]})["messages"]
for message in messages[1::2]:
    print(repr(message))
"""


def test_two_replies_to_one_prompt_stay_two_messages():
    replies = [chat_model(offline=True).invoke("Hello") for _ in range(2)]
    assert [message.text for message in add_messages(replies[:1], replies[1:])] == ["Hello.", "Hello."]


def test_a_fresh_process_repeats_the_replies_exactly():
    first, second = (subprocess.check_output([sys.executable, "-c", TWO_TURNS], text=True) for _ in range(2))
    assert first == second
    assert len(set(first.splitlines())) == 2


def test_usage_grows_with_the_history():
    short, long = (model.invoke([HumanMessage("Hello")] * count) for count in (1, 10))
    assert long.usage_metadata["input_tokens"] == 10 * short.usage_metadata["input_tokens"] > 0
    assert long.response_metadata["token_usage"]["total_tokens"] == long.usage_metadata["total_tokens"]


def test_chunks_add_up_to_the_reply():
    def add(a: int, b: int):
        """Add two numbers."""

    bound = model.bind_tools([add])
    for prompt in ("What is my name?", "add 1 and 2 and add 3 and 4"):
        whole, streamed = bound.invoke(prompt), reduce(operator.add, bound.stream(prompt))
        for part in ("content", "tool_calls", "usage_metadata", "response_metadata"):
            assert getattr(streamed, part) == getattr(whole, part)


def test_counts_tokens_without_a_tokenizer():
    messages = [HumanMessage("Hello")] * 10
    budget = model.get_num_tokens_from_messages(messages[:3])
    assert len(trim_messages(messages, max_tokens=budget, token_counter=model)) == 3


def test_stops_at_a_stop_sequence():
    assert model.invoke("What is my name?", stop=[" your"]).text == "I don't know"
