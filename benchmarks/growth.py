"""Workloads whose cost could grow much faster than what they write."""

import operator
import sqlite3
from contextlib import closing
from typing import Annotated, Any, TypedDict

import numpy
import tracing
from langchain_core.documents import Document
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Send
from timing import Measured, least_seconds, peak_bytes, report

import statelab as sl


class Counted(TypedDict):
    rounds: int
    kept: Any


def repeating(node: Any, rounds: int) -> Any:
    """A graph that runs one node until it has counted this many rounds."""
    builder = StateGraph(Counted).add_node("work", node).add_edge(START, "work")
    return builder.add_conditional_edges("work", lambda state: "work" if state["rounds"] < rounds else END).compile()


def long_thread() -> Measured:
    """A chat has 400 messages saved in SQLite, and gets one more question."""
    builder = StateGraph(MessagesState).add_node("answer", lambda state: {"messages": [("ai", "answer " * 30)]})
    config, question = {"configurable": {"thread_id": "long"}}, {"messages": [("user", "question " * 10)]}
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as connection:
        graph = builder.add_edge(START, "answer").compile(SqliteSaver(connection))
        for _ in range(200):
            graph.invoke(question, config)
        # Every `invoke` starts from this checkpoint, or the thread would grow while it is measured.
        latest = graph.get_state(config).config
        (traced,) = least_seconds(lambda: tracing.finished(sl.trace(graph, question, config=config)), repeats=3)
        (plain,) = least_seconds(lambda: graph.invoke(question, latest), repeats=3)
    return Measured("trace, a turn on a thread of 400 messages", traced, plain, 3)


def documents() -> Measured:
    """The state holds 2,000 documents, and each goes to a Send of its own."""

    class Library(TypedDict):
        pages: list[Document]
        lengths: Annotated[list[int], operator.add]

    builder = StateGraph(Library).add_node("count", lambda job: {"lengths": [len(job["page"].page_content)]})
    builder.add_conditional_edges(START, lambda state: [Send("count", {"page": page}) for page in state["pages"]])
    pages = [Document("Some text", metadata={"page": number}) for number in range(2000)]
    times = tracing.compare(builder.compile(), lambda: {"pages": pages}, 3)
    return Measured("trace, a Send for each of 2,000 documents", *times, 2)


def list_in_a_dict() -> Measured:
    """A node rewrites a dict 450 times, each time with one more entry in the list inside it."""

    def note(state: Counted) -> Counted:
        entry = {"round": state["rounds"], "labels": []}
        return {"rounds": state["rounds"] + 1, "kept": {"entries": [*state["kept"]["entries"], entry]}}

    times = tracing.compare(repeating(note, 450), lambda: {"rounds": 0, "kept": {"entries": []}}, 3)
    return Measured("trace, a list inside a dict, 450 steps", *times, 5)


def large_array() -> Measured:
    """The state holds a 50 MB array through 10 steps that do not use it."""
    array = numpy.arange(6_250_000, dtype=numpy.float64)
    graph = repeating(lambda state: {"rounds": state["rounds"] + 1}, 10)
    peak = peak_bytes(lambda: tracing.finished(sl.trace(graph, {"rounds": 0, "kept": array})))
    return Measured("memory with an unused array, against its size", peak, array.nbytes, 3.5, "bytes")


def many_sends() -> Measured:
    """Ten times as many Sends append to one list."""

    def peak(sends: int) -> int:
        graph, make_input = tracing.fan_out(sends)
        return peak_bytes(lambda: tracing.finished(sl.trace(graph, make_input())))

    return Measured("memory of 5,000 Sends, against 500", peak(5000), peak(500), 12, "bytes")


def handovers() -> Measured:
    """Any agent can hand over to any other, so three times the agents have nine times the edges."""

    def draw(agents: int) -> str:
        builder, names = StateGraph(Counted), [f"agent_{number}" for number in range(agents)]
        for name in names:
            builder.add_node(name, lambda state: {})
            builder.add_conditional_edges(name, lambda state: END, [*names, END])
        return sl.draw_graph(builder.add_edge(START, names[0]).compile()).to_svg()

    times = least_seconds(lambda: draw(30), lambda: draw(10), repeats=3)
    return Measured("drawing 30 connected agents, against 10", *times, 10)


def measure() -> list[Measured]:
    return [long_thread(), documents(), list_in_a_dict(), large_array(), many_sends(), handovers()]


if __name__ == "__main__":
    raise SystemExit(report(measure()))
