"""What an explorer has been asked to run: a graph and its inputs, then forks and answers in the order given."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from langgraph.types import Command

from statelab.model.records import Trace
from statelab.phrasing import show_error
from statelab.recording.blueprints import require_graph, swap_rules
from statelab.recording.tracing import DEFAULT_MAX_STEPS, trace, with_memory
from statelab.widgets.values_as_code import Writer

_ONE_LINE = 80  # Longer arguments get a line each.


@dataclass(frozen=True)
class Fork:
    step: int
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Answer:
    """A reply to the interrupt at this position among those waiting. With no position, the run just goes on."""

    position: int | None
    value: Any = None
    asker: str = ""


@dataclass(frozen=True)
class TraceArguments:
    """The arguments of `trace`."""

    graph: Any
    inputs: tuple[Any, ...]
    config: Mapping[str, Any] | None
    context: Any
    reducers: Mapping[str, Any]
    max_steps: int
    lends_memory: bool = False


@dataclass(frozen=True)
class Experiment:
    """A run, and the fork that stands beside it. Each comes from the one `before` by one `move`."""

    plan: TraceArguments
    run: Trace
    fork: Trace | None = None
    move: Fork | Answer | None = None
    before: "Experiment | None" = field(default=None, repr=False)
    has_run: bool = True

    @property
    def shown(self) -> Trace:
        """The run that is being scrubbed."""
        return self.fork or self.run

    @property
    def history(self) -> list["Experiment"]:
        """The experiments from the first to this one."""
        return [*(self.before.history if self.before else []), self]


def prepare(plan: TraceArguments) -> Experiment:
    """Hold the plan without running it. The trace has the graph's fields, and no steps."""
    blueprint, _ = swap_rules(require_graph(plan.graph), plan.reducers)
    empty = Trace(steps=(), output=None, error=None, blueprint=blueprint, checkpointer=None, origin="trace")
    return Experiment(plan, empty, has_run=False)


def start(plan: TraceArguments) -> Experiment:
    """Run the plan."""
    graph = with_memory(plan.graph) if plan.lends_memory else plan.graph
    run = trace(
        graph, *plan.inputs, config=plan.config, context=plan.context, reducers=plan.reducers, max_steps=plan.max_steps
    )
    return Experiment(plan, run)


def restart(old: Experiment, plan: TraceArguments) -> Experiment:
    """Run a new plan, and make the same moves for as long as they still apply."""
    new = start(replace(plan, lends_memory=old.plan.lends_memory))
    for move in (each.move for each in old.history):
        if move and not _applies(move, new.shown):
            break
        new = make(new, move) if move else new
    return new


def make(old: Experiment, move: Fork | Answer) -> Experiment:
    """One move further."""
    if isinstance(move, Fork):
        old = _without_later_forks(old, move)
        return Experiment(old.plan, old.run, old.shown.fork(move.step, move.values), move, old)
    if old.run.checkpointer is None and not old.plan.lends_memory:
        old = restart(replace(old, plan=replace(old.plan, lends_memory=True)), old.plan)
        if not _applies(move, old.shown):
            why = f"raised {show_error(old.shown.error)}" if old.shown.error else "did not pause in the same place."
            raise ValueError(f"Resuming needs a checkpointer, and with one the run {why}")
    reply: Command[Any] | None = None
    if move.position is not None:
        waiting = old.shown.interrupts
        reply = Command(resume={waiting[move.position].id: move.value} if _by_id(move, old.shown) else move.value)
    after = old.shown.then(reply)
    return Experiment(old.plan, old.run if old.fork else after, after if old.fork else None, move, old)


def intend(old: Experiment, move: Fork) -> Experiment:
    """With a fork noted but not yet made, for `restart` to make."""
    old = _without_later_forks(old, move)
    return replace(old, move=move, before=old)


def askers(run: Trace) -> list[str]:
    """The node behind each of the run's interrupts."""
    return [task.node for step in run.steps[-1:] for task in step.tasks for _ in task.interrupts]


def without_forks(experiment: Experiment) -> Experiment:
    """As things were before the first fork."""
    return next(each for each in reversed(experiment.history) if each.fork is None)


def as_code(experiment: Experiment, namespace: dict[str, Any], drawing: Mapping[str, Any]) -> str:
    """A script that makes the same runs and draws them."""
    plan, writer = experiment.plan, Writer(namespace, reserved=frozenset({"run", "fork", "sl"}))
    graph = writer.name(plan.graph)
    if plan.lends_memory:
        writer.imports.add("from langgraph.checkpoint.memory import InMemorySaver")
        graph += ".copy({'checkpointer': InMemorySaver()})"
    options = {"config": plan.config, "context": plan.context, "reducers": dict(plan.reducers) or None}
    arguments = [graph, *map(writer.write, plan.inputs)]
    arguments += [f"{name}={writer.write(value)}" for name, value in options.items() if value is not None]
    if plan.max_steps != DEFAULT_MAX_STEPS:
        arguments.append(f"max_steps={plan.max_steps}")
    call = ", ".join(arguments)
    call = call if len(call) < _ONE_LINE else "".join(f"\n    {each}," for each in arguments) + "\n"
    lines = [f"run = sl.trace({call})"]
    for before, after in zip(experiment.history, experiment.history[1:], strict=False):
        name, move = "fork" if before.fork else "run", after.move
        if isinstance(move, Fork):
            lines.append(f"fork = {name}.fork({move.step}, {writer.write(dict(move.values))})")
        elif move and move.position is not None:
            writer.imports.add("from langgraph.types import Command")
            reply = writer.write(move.value)
            reply = f"{{{name}.interrupts[{move.position}].id: {reply}}}" if _by_id(move, before.shown) else reply
            lines.append(f"{name} = {name}.then(Command(resume={reply}))")
        else:
            lines.append(f"{name} = {name}.then(None)")
    drawn = ["run", "fork"] if experiment.fork else ["run"]
    drawn += [f"{name}={value!r}" for name, value in drawing.items()]
    lines.append(f"sl.timeline({', '.join(drawn)})")
    imports = sorted({"import statelab as sl", *writer.imports}, key=lambda line: (line.startswith("from"), line))
    return "\n".join([*imports, "", *writer.comments.values(), *lines])


def _without_later_forks(old: Experiment, move: Fork) -> Experiment:
    """A fork at an earlier step undoes them, so no replay should make them again."""
    while isinstance(old.move, Fork) and old.move.step > move.step and old.before:
        old = old.before
    return old


def _by_id(answer: Answer, run: Trace) -> bool:
    """LangGraph reads a bare None or empty dict as no answer at all, and wants ids where several questions wait."""
    return len(run.interrupts) > 1 or answer.value is None or answer.value == {}


def _applies(move: Fork | Answer, run: Trace) -> bool:
    if isinstance(move, Fork):
        return move.step < len(run.steps) and run.steps[move.step].status != "failed"
    if move.position is None:
        return bool(run.steps[-1].waiting) and not run.interrupts
    waiting = askers(run)
    return move.position < len(waiting) and waiting[move.position] == move.asker
