"""What an explorer is asked to run, and the runs that come of it: a first trace, then forks and answers in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langgraph.types import Command

from statelab.drawing.comparing import fields_that_differ
from statelab.model.records import Trace
from statelab.model.sameness import same
from statelab.recording.tracing import trace, with_memory


@dataclass(frozen=True, eq=False)
class TraceArguments:
    """The arguments of `trace`."""

    graph: Any
    inputs: tuple[Any, ...]
    config: Mapping[str, Any] | None
    context: Any
    reducers: Mapping[str, Any]
    max_steps: int
    lends_memory: bool = False


@dataclass(frozen=True, eq=False)
class Fork:
    step: int
    values: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Answer:
    """A reply to the interrupt at this position among those waiting. With no position, the run just goes on."""

    position: int | None
    value: Any
    question: Any  # From `question_at`. The reply is given to this question and to no other.


Move = Fork | Answer


@dataclass(frozen=True)
class Plan:
    """What to run. The source is a trace where the explorer was given one, and then it is never run again."""

    source: TraceArguments | Trace
    answers: tuple[Move, ...] = ()  # Those given to the original run.
    forked: tuple[Move, ...] = ()  # Every move from the first trace to the fork, or none.


@dataclass(frozen=True, eq=False)
class Stage:
    """A run, and the move that made it from the stage before."""

    run: Trace
    move: Move | None = None
    before: "Stage | None" = field(default=None, repr=False)
    reuses: bool = False  # A fork was allowed to reuse recorded replies.

    @property
    def history(self) -> list["Stage"]:
        """The stages from the first to this one."""
        return [*(self.before.history if self.before else []), self]

    @property
    def moves(self) -> tuple[Move, ...]:
        return tuple(stage.move for stage in self.history if stage.move)


@dataclass(frozen=True)
class Experiment:
    """What came of a plan. A move that does not apply stays in the plan, since the next edit may make it apply."""

    plan: Plan
    original: Stage
    fork: Stage | None = None

    @property
    def shown(self) -> Stage:
        return self.fork or self.original

    @property
    def unmade(self) -> tuple[Move, ...]:
        """The moves that the run on screen lacks, from the first that did not apply."""
        made = self.shown.moves
        return tuple(move for move in self.plan.forked or self.plan.answers if move not in made)


def carry_out(plan: Plan, earlier: Experiment | None = None, *, reuse: bool = False, anew: bool = False) -> Experiment:
    """Make the plan's runs. Those that `earlier` has made already are kept, unless they are wanted `anew`.

    With `reuse`, a model call whose request is unchanged gets the reply that `earlier` recorded.
    """
    if earlier and earlier.plan.source is plan.source and not anew:
        known = [*earlier.original.history, *earlier.shown.history]
    else:
        known = [Stage(_first_run(plan.source, earlier.original.run if earlier and reuse else None))]
    original = _follow(plan.answers, known, reuse)
    fork = _follow(plan.forked, [*known, *original.history], reuse)
    return Experiment(plan, original, fork if any(isinstance(move, Fork) for move in fork.moves) else None)


def question_at(run: Trace, position: int | None) -> Any:
    """Who asks, and what. A breakpoint asks nothing, so its question is which nodes would run, and on what."""
    if position is None:
        return run.steps[-1].waiting, dict(run.steps[-1].state)
    return askers(run)[position], run.interrupts[position].value


def askers(run: Trace) -> list[str]:
    """The node behind each of the run's interrupts."""
    return [task.node for step in run.steps[-1:] for task in step.tasks for _ in task.interrupts]


def is_paused(run: Trace) -> bool:
    return bool(run.steps and run.steps[-1].waiting and not run.error)


def needs_id(answer: Answer, run: Trace) -> bool:
    """LangGraph reads a bare None or empty dict as no answer at all, and wants ids where several questions wait."""
    return len(run.interrupts) > 1 or answer.value is None or answer.value == {}


def stage_to_fork(stage: Stage, step: int) -> Stage:
    """The stage that a fork at this step starts from. It undoes the forks from that step on, and later answers."""
    while stage.before:
        begins = stage.move.step if isinstance(stage.move, Fork) else len(stage.before.run.steps) - 1
        if begins < step:
            break
        stage = stage.before
    return stage


def _first_run(source: TraceArguments | Trace, recorded: Trace | None) -> Trace:
    if isinstance(source, Trace):
        return source
    return trace(
        with_memory(source.graph) if source.lends_memory else source.graph,
        *source.inputs,
        config=source.config,
        context=source.context,
        reducers=source.reducers,
        max_steps=source.max_steps,
        _reuse=recorded,
    )


def _follow(moves: Sequence[Move], known: Sequence[Stage], reuse: bool) -> Stage:
    """Start at the first known stage, and make the moves for as long as they apply."""
    stage = known[0]
    for move in moves:
        if not _applies(move, stage.run):
            break
        made = next((each for each in known if each.before is stage and each.move is move), None)
        stage = made or Stage(_make(move, stage.run, reuse), move, stage, reuse)
    return stage


def _make(move: Move, run: Trace, reuse: bool) -> Trace:
    if isinstance(move, Fork):
        return run.fork(move.step, move.values, reuse=reuse)
    if move.position is None:
        return run.then(None)
    reply = {run.interrupts[move.position].id: move.value} if needs_id(move, run) else move.value
    return run.then(Command(resume=reply))


def _applies(move: Move, run: Trace) -> bool:
    if isinstance(move, Fork):
        return move.step < len(run.steps) and run.steps[move.step].status != "failed"
    if not is_paused(run):
        return False
    if move.position is None:
        # Each run gives its messages new ids, which this comparison overlooks.
        waiting, state = move.question
        return waiting == run.steps[-1].waiting and not fields_that_differ(state, run.steps[-1].state)
    return move.position < len(run.interrupts) and same(question_at(run, move.position), move.question)
