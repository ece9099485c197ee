"""What `sl.trace` costs beside plain `invoke` of the same graph."""

import operator
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Send
from timing import Measured, least_seconds, report

import statelab as sl


def chat(steps: int) -> tuple[Any, Callable[[], Any]]:
    """A node adds one message a step, and a router reads the list to decide whether to go on."""
    builder = StateGraph(MessagesState)
    builder.add_node("reply", lambda state: {"messages": [AIMessage(f"Reply number {len(state['messages'])}")]})
    builder.add_edge(START, "reply")
    builder.add_conditional_edges("reply", lambda state: END if len(state["messages"]) > steps else "reply")
    return builder.compile(), lambda: {"messages": [HumanMessage("Hello")]}


def fan_out(sends: int) -> tuple[Any, Callable[[], Any]]:
    """One step of many Sends, all writing to one list."""

    class Squares(TypedDict):
        numbers: list[int]
        squares: Annotated[list[int], operator.add]

    builder = StateGraph(Squares).add_node("square", lambda job: {"squares": [job["number"] ** 2]})
    builder.add_conditional_edges(START, lambda state: [Send("square", {"number": n}) for n in state["numbers"]])
    return builder.compile(), lambda: {"numbers": list(range(sends))}


def wide(fields: int) -> tuple[Any, Callable[[], Any]]:
    """A chain of as many nodes as fields, each adding to a list of its own."""
    names = [f"field_{number}" for number in range(fields)]
    builder = StateGraph(TypedDict("Wide", dict.fromkeys(names, Annotated[list[str], operator.add])))
    builder.add_sequence([(f"add_{name}", lambda state, name=name: {name: ["more"]}) for name in names])
    return builder.add_edge(START, f"add_{names[0]}").compile(), lambda: {name: ["one", "two"] for name in names}


def finished(run: sl.Trace) -> sl.Trace:
    """Raise the error of a run that failed, which would otherwise be measured as a quick one."""
    if run.error:
        raise run.error
    return run


def compare(graph: Any, make_input: Callable[[], Any], repeats: int) -> list[float]:
    """The seconds of `trace`, and those of `invoke`."""

    def traced() -> sl.Trace:
        return finished(sl.trace(graph, make_input(), max_steps=2000))

    traced()  # The first trace of a graph also reads its declarations.
    return least_seconds(traced, lambda: graph.invoke(make_input()), repeats=repeats)


def measure() -> list[Measured]:
    return [
        Measured("trace, growing message list, 5 steps", *compare(*chat(5), 9), 1.5),
        Measured("trace, growing message list, 100 steps", *compare(*chat(100), 9), 2),
        Measured("trace, growing message list, 1,000 steps", *compare(*chat(1000), 3), 3),
        Measured("trace, 200 Sends", *compare(*fan_out(200), 5), 3),
        Measured("trace, 40 fields, 40 steps", *compare(*wide(40), 5), 3),
    ]


if __name__ == "__main__":
    raise SystemExit(report(measure()))
