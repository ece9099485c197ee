"""Time `from_thread` against `get_state_history` of the same thread. Run: python benchmarks/threads.py"""

import operator
import sys
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Send
from timing import Measured, least_seconds, report

import statelab as sl

CONFIG: Any = {"configurable": {"thread_id": "one"}, "recursion_limit": 1000}
TARGET = 2.0


class Log(TypedDict):
    log: Annotated[list[str], operator.add]


def chat(turns: int) -> Any:
    builder = StateGraph(MessagesState).add_node("reply", lambda state: {"messages": [AIMessage("Hello")]})
    graph = builder.add_edge(START, "reply").compile(InMemorySaver())
    for _ in range(turns):
        graph.invoke({"messages": [AIMessage("Hi")]}, CONFIG)
    return graph


def loop(steps: int) -> Any:
    builder = StateGraph(Log).add_node("note", lambda state: {"log": ["more"]}).add_edge(START, "note")
    builder.add_conditional_edges("note", lambda state: "note" if len(state["log"]) < steps else END)
    graph = builder.compile(InMemorySaver())
    graph.invoke({"log": []}, CONFIG)
    return graph


def fan_out(sends: int) -> Any:
    builder = StateGraph(Log).add_node("note", lambda state: {"log": ["more"]})
    builder.add_conditional_edges(START, lambda state: [Send("note", {"log": []})] * sends)
    graph = builder.compile(InMemorySaver())
    graph.invoke({"log": []}, CONFIG)
    return graph


def compare(what: str, graph: Any) -> Measured:
    ours, baseline = least_seconds(
        lambda: sl.from_thread(graph, CONFIG), lambda: list(graph.get_state_history(CONFIG)), repeats=3
    )
    return Measured(what, ours, baseline, TARGET)


def measure() -> list[Measured]:
    return [
        compare("from_thread, a chat of 25 turns", chat(25)),
        compare("from_thread, a loop of 200 steps", loop(200)),
        compare("from_thread, 200 Sends", fan_out(200)),
    ]


if __name__ == "__main__":
    sys.exit(report(measure()))
