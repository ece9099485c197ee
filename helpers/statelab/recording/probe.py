"""On a LangGraph that statelab was not tested with, record a known graph first, and refuse if the record is wrong."""

import operator
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Send, interrupt

from statelab.model.errors import UnsupportedError
from statelab.model.records import Trace
from statelab.recording import versions

_CHECKPOINT_VERSION = version("langgraph-checkpoint")
_fitting = {(versions.TESTED_VERSION, "4.4.2")}


class _State(MessagesState):
    total: Annotated[int, operator.add]
    deltas: Annotated[list[int], operator.add]


def require_fit(record: Callable[[Any, tuple[Any, ...]], Trace]) -> None:
    """Raise UnsupportedError unless `record` tells the truth on the installed LangGraph. Checked once."""
    installed = versions.INSTALLED_VERSION, _CHECKPOINT_VERSION
    if installed in _fitting:
        return
    try:
        fits = all(_is_true(record(_graph(b), ({"total": 1}, Command(resume=5)))) for b in (_b, _async_b))
    except UnsupportedError:
        raise
    except Exception as error:
        raise versions.unsupported(f"a trial run raised {type(error).__name__}: {error}") from error
    if not fits:
        raise versions.unsupported("a trial run was not recorded as it happened")
    _fitting.add(installed)


def _b(payload: Any) -> dict[str, Any]:
    return {"total": payload}


async def _async_b(payload: Any) -> dict[str, Any]:
    return _b(payload)


def _graph(b: Any) -> Any:
    inner: Any = StateGraph(MessagesState)
    inner = inner.add_node("say", lambda state: {"messages": ["hi"]}).add_edge(START, "say").compile()
    builder: Any = StateGraph(_State)
    builder.add_node("b", b).add_node("a", lambda state: {"total": 2, "stray": 0, **inner.invoke({})})
    builder.add_node("ask", lambda state: {"deltas": [interrupt("?")]}).add_edge(["a", "b"], "ask")
    builder.add_conditional_edges(START, lambda state: ["a", Send("b", 4 * state["total"])])
    return builder.compile(checkpointer=InMemorySaver())


def _is_true(run: Trace) -> bool:
    if run.error:
        raise run.error
    step, forks = run.steps[1], [run.fork(index, {"total": 2, "deltas": [1]}) for index in range(4)]
    return (
        [(each.nodes, each.status) for each in run.steps]
        == [((), "done"), (("a", "b"), "done"), (("ask",), "paused"), ((), "done"), (("ask",), "done")]
        and [route.read["total"] for route in run.steps[0].tasks[0].routes] == [1]
        and [(m.writer, m.left, m.right, m.result) for m in step.merges if m.field == "total"]
        == [("a", 1, 2, 3), ("b", 3, 4, 7)]
        and [(m.left, len(m.result), m.how) for m in step.merges if m.field == "messages"] == [([], 1, "reduce")]
        and [(task.dropped, task.sent, len(task.subgraphs)) for task in step.tasks]
        == [({"stray": 0}, False, 1), ({}, True, 0)]
        and run.steps[-1].state == run.output
        and [(fork.output["total"], fork.output["deltas"]) for fork in forks] == [(12, [1, 5]), *[(2, [1, 5])] * 3]
    )
