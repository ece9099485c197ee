"""On a LangGraph that statelab was not tested with, record a known graph first, and refuse if the record is wrong."""

import contextvars
import operator
import random
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from langchain_core.callbacks import AsyncCallbackManager, CallbackManager
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Send, interrupt

from statelab.model.errors import UnsupportedError
from statelab.model.records import Trace
from statelab.recording import installation, versions
from statelab.recording.blueprints import blueprint_of, needs_loop
from statelab.recording.event_loop import wait_for
from statelab.recording.loops import recording_loops
from statelab.recording.patches import Patch
from statelab.recording.recorder import Recorder
from statelab.recording.taps import LISTENER

Record = Callable[[Any, tuple[Any, ...]], Trace]

_TESTED = (versions.TESTED_VERSION, installation.LESSON_VERSIONS["langgraph-checkpoint"])
_MAX_STEPS = 20  # Far more than the known graph takes.
_TURNS: tuple[Any, ...] = ({"total": 1}, None, Command(resume=5))
_IS_TRIAL = contextvars.ContextVar("statelab_trial", default=False)

_passed: set[Record | None] = set()
_lock = threading.Lock()


def require_fit(record: Record | None = None) -> None:
    """Raise UnsupportedError unless runs are recorded truthfully on the installed LangGraph. A pass is remembered.

    `record` takes a graph and its inputs, and returns a trace that can be forked. Without it, the trial listens to
    plain calls of `invoke`, and tries no forks.
    """
    if (versions.INSTALLED_VERSION, installation.version_of("langgraph-checkpoint")) == _TESTED:
        return
    with _lock:
        if record in _passed:
            return
        # LangGraph draws its ids from `random`. A program that has set a seed must get its usual numbers afterwards.
        random_state = random.getstate()
        try:
            # An empty context holds nothing of the caller's: no parent run, no callbacks and no recording.
            contextvars.Context().run(_try, record)
        finally:
            random.setstate(random_state)
        _passed.add(record)


def _without_handlers(manager_class: Any, get_manager: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Even in an empty context, LangChain adds the handlers that `set_debug` or the environment asks for."""

    def get_quiet_manager(config: Any) -> Any:
        return manager_class([]) if _IS_TRIAL.get() else get_manager(config)

    return get_quiet_manager


_NO_HANDLERS = Patch(
    versions.main_module, "get_callback_manager_for_config", partial(_without_handlers, CallbackManager)
)
_NO_ASYNC_HANDLERS = Patch(
    versions.main_module, "get_async_callback_manager_for_config", partial(_without_handlers, AsyncCallbackManager)
)


def _try(record: Record | None) -> None:
    _IS_TRIAL.set(True)
    try:
        with _NO_HANDLERS, _NO_ASYNC_HANDLERS:
            fits = all(_fits(_known_graph(is_async), record) for is_async in (False, True))
    except UnsupportedError:
        raise
    except Exception as error:
        raise versions.unsupported(f"a trial run raised {type(error).__name__}: {error}") from error
    if not fits:
        raise versions.unsupported("a trial run was not recorded as it happened")


def _fits(graph: Any, record: Record | None) -> bool:
    if record is None:
        return _has_true_steps(_listen(graph))
    run = record(graph, _TURNS)
    return _has_true_steps(run) and _has_true_forks(run)


def _extend(left: list[int], batches: Any) -> list[int]:
    return [*left, *(item for batch in batches for item in batch)]


_ANSWERS_RULE = versions.DeltaChannel(_extend) if "DeltaChannel" in versions.FEATURES else operator.add


class _State(MessagesState):
    total: Annotated[int, operator.add]
    answers: Annotated[list[int], _ANSWERS_RULE]


def _known_graph(is_async: bool) -> Any:
    """A router, a Send, a subgraph, a dropped key, a join, a breakpoint and an interrupt."""
    inner: Any = StateGraph(MessagesState)
    inner = inner.add_node("say", lambda state: {"messages": ["hi"]}).add_edge(START, "say").compile()

    def a(state: Any) -> dict[str, Any]:
        return {"total": 2, "stray": 0, **inner.invoke({})}

    async def async_a(state: Any) -> dict[str, Any]:
        return {"total": 2, "stray": 0, **await inner.ainvoke({})}

    def route(state: Any) -> list[Any]:
        return ["a", Send("b", 4 * state["total"])]

    builder: Any = StateGraph(_State)
    builder.add_node("b", lambda payload: {"total": payload})
    builder.add_node("a", async_a if is_async else a)
    builder.add_node("ask", lambda state: {"answers": [interrupt("?")]})
    builder.add_conditional_edges(START, route)
    builder.add_edge(["a", "b"], "ask")
    return builder.compile(checkpointer=InMemorySaver(), interrupt_after=["a"])


class _OneCall:
    """Gives its recorder to the graph that is invoked."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder

    def recorder_for(self, graph: Any) -> Recorder:
        return self.recorder


def _listen(graph: Any) -> Trace:
    """Record plain calls of the graph on its own checkpointer."""
    config = {"configurable": {"thread_id": "trial"}}
    steps: list[Any] = []
    with recording_loops():
        for turn, given in enumerate(_TURNS):
            recorder = Recorder(blueprint_of(graph), _MAX_STEPS, None, steps, turn)
            LISTENER.set(_OneCall(recorder))
            output = wait_for(graph.ainvoke(given, config)) if needs_loop(graph) else graph.invoke(given, config)
            steps = recorder.steps
    return replace(recorder.as_trace(), output=output)


def _has_true_steps(run: Trace) -> bool:
    if run.error:
        raise run.error
    outline = [(step.nodes, step.status, step.waiting) for step in run.steps]
    if outline != [
        ((), "done", ()),
        (("a", "b"), "done", ("ask",)),
        ((), "done", ()),
        (("ask",), "paused", ("ask",)),
        ((), "done", ()),
        (("ask",), "done", ()),
    ]:
        return False
    first, parallel, *_, last = run.steps
    totals = [(each.writer, each.left, each.right, each.result) for each in parallel.merges if each.field == "total"]
    messages = [(each.left, len(each.result), each.how) for each in parallel.merges if each.field == "messages"]
    tasks = [(task.dropped, task.sent, len(task.subgraphs)) for task in parallel.tasks]
    return (
        [route.read["total"] for route in first.tasks[0].routes] == [1]
        and totals == [("a", 1, 2, 3), ("b", 3, 4, 7)]
        and messages == [([], 1, "reduce")]
        and tasks == [({"stray": 0}, False, 1), ({}, True, 0)]
        and [(merge.field, merge.result) for merge in last.merges] == [("answers", [5])]
        and last.state == run.output
    )


def _has_true_forks(run: Trace) -> bool:
    # These steps are one of each kind: an input, a finished step, a paused step and a resume.
    forks = [run.fork(index, {"total": 2, "answers": [1]}) for index in (0, 1, 3, 4)]
    endings = [(fork.output["total"], fork.output["answers"]) for fork in forks]
    return endings == [(12, [1, 5]), (2, [1, 5]), (2, [1, 5]), (2, [1, 5])]
