"""The stand-in calls the user's tools, in a real ToolNode and a real agent."""

import asyncio
from typing import Annotated, Literal

import pytest
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode, tools_condition
from pydantic import BaseModel

from statelab.course.models import chat_model

model = chat_model(offline=True)


@tool
def add(a: int, b: int):
    """Add two numbers."""
    return a + b


@tool
def multiply(a: int, b: int):
    """Multiply two numbers."""
    return a * b


@tool
def subtract(a: int, b: int):
    """Subtract b from a."""
    return a - b


@tool
def divide(a: float, b: float):
    """Divide a by b."""
    if not b:
        raise ValueError("b is zero")
    return a / b


@tool
def get_weather(city: str, unit: Literal["celsius", "fahrenheit"] = "celsius"):
    """Get the current weather for a city."""
    return f"Sunny in {city}"


@tool
def search(query: str):
    """Search the web."""
    return "Paris"


def send_email(to: str, subject: str, body: str):
    """Send an email."""


def book_flight(origin: str, destination: str, seats: int = 1, date: str | None = None, direct: bool = False):
    """Book a flight."""


def track(order_id: str):
    """Say where a parcel is."""


def mean(values: list[float]):
    """The average of some numbers."""


def read_file(path: str):
    """Read a file."""


def add_note(text: str):
    """Keep a note."""


def calculator(expression: str):
    """Evaluate arithmetic."""
    return {"3 + 4": 7, "7 * 5": 35, "(3 + 4) * 5": 35}[expression]


TOOLS = [
    add_note,
    add,
    multiply,
    subtract,
    divide,
    get_weather,
    search,
    send_email,
    book_flight,
    track,
    mean,
    read_file,
]


def converse(*turns, tools=TOOLS):
    bound = model.bind_tools(tools)
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [bound.invoke(state["messages"])]})
    builder.add_node("tools", ToolNode(tools, handle_tool_errors=True))
    builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    graph, messages = builder.compile(), []
    for turn in turns:
        messages = graph.invoke({"messages": [*messages, HumanMessage(turn)]}, {"recursion_limit": 12})["messages"]
    return messages


def rounds(messages):
    return [[(c["name"], *c["args"].values()) for c in m.tool_calls] for m in messages if getattr(m, "tool_calls", [])]


@pytest.mark.parametrize(
    ("request_text", "name", "args"),
    [
        ("Add 3 and -4", "add", {"a": 3, "b": -4}),
        ("add \N{MINUS SIGN}4 and 3", "add", {"a": -4, "b": 3}),
        ("add 3 and \N{EN DASH}4", "add", {"a": 3, "b": -4}),
        ("add a=\N{FULLWIDTH HYPHEN-MINUS}4 b=3", "add", {"a": -4, "b": 3}),
        ("What is 7 \N{MINUS SIGN} 2?", "subtract", {"a": 7, "b": 2}),
        ("The average of \N{MINUS SIGN}1.5 and 4", "mean", {"values": [-1.5, 4]}),
        ("Add a note: pages 3\N{EN DASH}5", "add_note", {"text": "pages 3\N{EN DASH}5"}),
        ("What is 1,200+4?", "add", {"a": 1200, "b": 4}),
        ("what's three times four", "multiply", {"a": 3, "b": 4}),
        ("Subtract 3 from 10", "subtract", {"a": 10, "b": 3}),
        ("Is it raining in são paulo today?", "get_weather", {"city": "são paulo"}),
        ("Weather in Oslo in Fahrenheit", "get_weather", {"city": "Oslo", "unit": "fahrenheit"}),
        ('get_weather city="Trinidad and Tobago"', "get_weather", {"city": "Trinidad and Tobago"}),
        ("Please search for salt and pepper", "search", {"query": "salt and pepper"}),
        ("Who wrote Emma?", "search", {"query": "Who wrote Emma"}),
        ("Where is parcel A-123?", "track", {"order_id": "A-123"}),
        ("The average of 1, 2.5 and 4", "mean", {"values": [1, 2.5, 4]}),
        ("Read src/app.py", "read_file", {"path": "src/app.py"}),
        ("Add a note: buy milk and eggs", "add_note", {"text": "buy milk and eggs"}),
        (
            "Email ada@example.org about lunch saying see you at noon",
            "send_email",
            {"to": "ada@example.org", "subject": "lunch", "body": "see you at noon"},
        ),
        (
            "Book a direct flight from Leeds to New York for 2 seats on Friday",
            "book_flight",
            {"origin": "Leeds", "destination": "New York", "seats": 2, "date": "Friday", "direct": True},
        ),
    ],
)
def test_chooses_the_tool_and_fills_its_arguments(request_text, name, args):
    calls = model.bind_tools(TOOLS).invoke(request_text).tool_calls
    assert calls == [{"name": name, "args": args, "id": "call_1", "type": "tool_call"}]


@pytest.mark.parametrize(
    ("request_text", "expected", "answer"),
    [
        ("add 3 and 4, then multiply by 5", [[("add", 3, 4)], [("multiply", 7, 5)]], "The result is 35."),
        ("Add 3 and 4 and subtract it from 9", [[("add", 3, 4)], [("subtract", 9, 7)]], "The result is 2."),
        ("add 1, 2 and 3", [[("add", 1, 2)], [("add", 3, 3)]], "The result is 6."),
        ("add 1 and 2 and multiply 3 by 4", [[("add", 1, 2), ("multiply", 3, 4)]], "The results are 3 and 12."),
        (
            "What's the weather in Paris and New York?",
            [[("get_weather", "Paris"), ("get_weather", "New York")]],
            "Sunny in Paris. Sunny in New York.",
        ),
        (
            "Look up the capital of France, then get the weather there",
            [[("search", "capital of France")], [("get_weather", "Paris")]],
            "Sunny in Paris.",
        ),
        ("Divide 1 by 0, then add 2", [[("divide", 1, 0)]], "divide failed: b is zero"),
        ("3 + 4 * 5", [], 'Give me one sum at a time, joined by "then".'),
        ("I like the weather in Rome", [], "Noted."),
        ("Hello", [], "Hello."),
    ],
)
def test_works_through_a_request(request_text, expected, answer):
    messages = converse(request_text)
    assert (rounds(messages), messages[-1].text) == (expected, answer)


def test_writes_expressions_for_a_calculator():
    messages = converse("add 3 and 4, then multiply by 5", "What is (3 + 4) * 5?", tools=[calculator])
    assert rounds(messages) == [[("calculator", text)] for text in ("3 + 4", "7 * 5", "(3 + 4) * 5")]


def test_asks_for_a_missing_argument_and_follows_up():
    messages = converse("What's the weather?", "Paris", "And in Rome?")
    assert messages[1].text == "I need city for get_weather."
    assert rounds(messages) == [[("get_weather", "Paris")], [("get_weather", "Rome")]]


def test_uses_earlier_turns_and_numbers_calls_through_the_conversation():
    messages = converse("I'm Ada and I live in Leeds", "weather?", "add 3 and 4", "Now double that", "Who am I?")
    assert rounds(messages) == [[("get_weather", "Leeds")], [("add", 3, 4)], [("multiply", 7, 2)]]
    assert [m.tool_call_id for m in messages if m.type == "tool"] == ["call_1", "call_2", "call_3"]
    assert messages[-1].text == "Your name is Ada."


def test_copes_with_a_broken_pair_of_call_and_result():
    bound = model.bind_tools([add])
    question = HumanMessage("add 3 and 4")
    assert bound.invoke([question, bound.invoke([question])]).text == "I have no result from add."
    assert bound.invoke([ToolMessage("7", tool_call_id="call_1")]).text == "The result is 7."


def test_says_which_tools_it_has_when_none_fits():
    assert model.bind_tools([add, multiply]).invoke("Sing a song").text == "I can use add and multiply."


def test_leaves_injected_arguments_to_the_tool_node():
    @tool
    def history_length(state: Annotated[dict, InjectedState]):
        """Measure the history."""
        return len(state["messages"])

    assert converse("Measure the history", tools=[history_length])[-1].text == "The result is 2."


def test_runs_in_a_prebuilt_agent_sync_async_and_streamed():
    agent = create_agent(model, [add, multiply], system_prompt="You are good at sums.")
    question = {"messages": [("user", "add 3 and 4, then multiply by 5")]}
    assert agent.invoke(question)["messages"][-1].text == "The result is 35."
    assert asyncio.run(agent.ainvoke(question))["messages"][-1].text == "The result is 35."
    chunks = [chunk.text for chunk, _ in agent.stream(question, stream_mode="messages") if chunk.text]
    assert chunks == ["7", "35", "The ", "result ", "is ", "35."]


def test_obeys_tool_choice():
    class Person(BaseModel):
        name: str
        city: str

    assert model.with_structured_output(Person).invoke("I'm Ada and I live in Leeds") == Person(
        name="Ada", city="Leeds"
    )
    assert not model.bind_tools([add], tool_choice="none").invoke("add 3 and 4").tool_calls
    assert rounds([model.bind_tools([add, multiply], tool_choice="multiply").invoke("3 and 4")]) == [
        [("multiply", 3, 4)]
    ]
    with pytest.raises(ValueError, match="'divide', but the tools are: add"):
        model.bind_tools([add], tool_choice="divide")
