"""Check that a trace's records agree. Views look up steps, tasks and fields by what other records say of them."""

from collections.abc import Iterator
from typing import Any

from statelab.model.errors import TraceFileError


def with_subgraphs(run: Any) -> Iterator[Any]:
    """A trace and those of its subgraphs at any depth, each once."""
    waiting, seen = [run], set()
    while waiting:
        trace = waiting.pop()
        if id(trace) not in seen:
            seen.add(id(trace))
            yield trace
            waiting += [child for step in trace.steps for task in step.tasks for child in task.subgraphs]


def check_steps(run: Any) -> None:
    """Raise a TraceFileError if a record names a step, a task or a field that is not there."""
    for trace in with_subgraphs(run):
        if any(name != field.name for name, field in trace.fields.items()):
            raise TraceFileError("It is damaged: a field is listed under another name than its own.")
        for position, step in enumerate(trace.steps):
            if problem := _problem(step, position, trace.fields):
                raise TraceFileError(f"It is damaged: step {position} {problem}.")


def _problem(step: Any, position: int, fields: Any) -> str | None:
    if step.index != position:
        return "has another number"
    written = [name for task in step.tasks for name, _ in task.writes] + [merge.field for merge in step.merges]
    if not all(name in fields for name in (*written, *step.before, *step.state)):
        return "holds a field that the graph does not have"
    if not all(0 <= merge.task < max(len(step.tasks), 1) for merge in step.merges):
        return "merges the write of a task that it does not have"
    return None
