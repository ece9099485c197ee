"""What an explorer shows, as a script that makes the same runs and draws them."""

from collections.abc import Mapping
from typing import Any

from statelab.model.records import Trace
from statelab.recording.tracing import DEFAULT_MAX_STEPS
from statelab.widgets.experiments import Experiment, Fork, Stage, TraceArguments, needs_id
from statelab.widgets.values_as_code import Writer

_ONE_LINE = 80  # Longer arguments get a line each.


def script_of(
    source: TraceArguments | Trace, experiment: Experiment | None, namespace: dict[str, Any], drawing: Mapping[str, Any]
) -> str:
    """`experiment` is None where nothing has run yet. `drawing` holds options for `timeline`."""
    # A trace that the user gave is often called `run`, and the script must leave it as it is.
    variable = "resumed" if isinstance(source, Trace) else "run"
    writer = Writer(namespace, reserved=frozenset({variable, "fork", "sl"}))
    if isinstance(source, Trace):
        name, lines = writer.name(source), []
    else:
        name, lines = variable, [f"{variable} = {_trace_call(source, writer)}"]
    originals = experiment.original.history if experiment else []
    forks = [stage for stage in experiment.shown.history if stage not in originals] if experiment else []
    for stage in originals:
        if stage.before:
            lines.append(f"{variable} = {_move_call(name, stage, writer)}")
            name = variable
        if forks and forks[0].before is stage:
            lines.append(f"fork = {_move_call(name, forks[0], writer)}")
            lines += [f"fork = {_move_call('fork', later, writer)}" for later in forks[1:]]
    drawn = [name, "fork"] if forks else [name]
    drawn += [f"{option}={value!r}" for option, value in drawing.items()]
    lines.append(f"sl.timeline({', '.join(drawn)})")
    imports = sorted({"import statelab as sl", *writer.imports}, key=lambda line: (line.startswith("from"), line))
    return "\n".join([*imports, "", *writer.comments.values(), *lines])


def _trace_call(source: TraceArguments, writer: Writer) -> str:
    graph = writer.name(source.graph)
    if source.lends_memory:
        writer.imports.add("from langgraph.checkpoint.memory import InMemorySaver")
        graph += ".copy({'checkpointer': InMemorySaver()})"
    options = {"config": source.config, "context": source.context, "reducers": dict(source.reducers) or None}
    arguments = [graph, *map(writer.write, source.inputs)]
    arguments += [f"{name}={writer.write(value)}" for name, value in options.items() if value is not None]
    if source.max_steps != DEFAULT_MAX_STEPS:
        arguments.append(f"max_steps={source.max_steps}")
    listed = ", ".join(arguments)
    if len(listed) >= _ONE_LINE:
        listed = "".join(f"\n    {each}," for each in arguments) + "\n"
    return f"sl.trace({listed})"


def _move_call(name: str, stage: Stage, writer: Writer) -> str:
    """The call that makes a stage from the one before it, whose run has this name."""
    move, before = stage.move, stage.before
    assert move and before
    if isinstance(move, Fork):
        reuse = ", reuse=True" if stage.reuses else ""
        return f"{name}.fork({move.step}, {writer.write(dict(move.values))}{reuse})"
    if move.position is None:
        return f"{name}.then(None)"
    writer.imports.add("from langgraph.types import Command")
    reply = writer.write(move.value)
    if needs_id(move, before.run):
        reply = f"{{{name}.interrupts[{move.position}].id: {reply}}}"
    return f"{name}.then(Command(resume={reply}))"
