"""New runs that begin as an old one did."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from statelab.model.copying import freeze
from statelab.model.declarations import require_fields
from statelab.model.records import ModelCall, Step, Trace
from statelab.model.values import Values
from statelab.recording.forking.replay import Replay, channel_holding
from statelab.recording.forking.reuse import calls_in, is_by_router
from statelab.recording.invoke_options import edited_output
from statelab.recording.run_plan import RunPlan, Turn
from statelab.recording.turns import Played, Player

_STUCK = "A router failed on the values of this fork, so there is nothing to go on from. Fork the original run."


def forkable(played: Played) -> Trace:
    """The run, with what it needs for `fork` and `then`."""
    return replace(played.run, live=_Live(played.plan))


@dataclass(frozen=True)
class _Live:
    plan: RunPlan

    def fork(self, run: Trace, step: int, values: Mapping[str, Any], *, reuse: bool) -> Trace:
        return forkable(_fork(run, self.plan, step, values, reuse))

    def then(self, run: Trace, inputs: Sequence[Any]) -> Trace:
        return forkable(_then(run, self.plan, inputs))


def _fork(run: Trace, plan: RunPlan, index: int, values: Mapping[str, Any], reuse: bool) -> Played:
    step = _step_numbered(run, index)
    edits = _checked_edits(run, plan, values)
    if plan.is_stuck and step is run.steps[-1]:
        raise ValueError(_STUCK)
    if step.status == "failed":
        if step.is_input:
            raise ValueError(f"Step {step.index} is an input that was refused. Trace the graph with another input.")
        step = run.steps[step.index - 1]  # A failed step saves nothing, so the state after it is the one before.
    reusable = _calls_made_again(run, step) if reuse else []
    if step.status == "paused":
        return _fork_at_pause(run, plan, step, edits, reusable)
    return _fork_by_replay(run, plan, step, edits, reusable)


def _calls_made_again(run: Trace, step: Step) -> list[ModelCall]:
    """The model calls that a fork after `step` may repeat: those of the step's routers, and all the later ones.

    The replies of earlier calls are in the state already. Given again, they would replace themselves by their ids.
    """
    by_routers = [call for task in step.tasks for call in task.calls if is_by_router(call)]
    return [*by_routers, *calls_in(run.steps[step.index + 1 :])]


def _fork_by_replay(run: Trace, plan: RunPlan, step: Step, edits: dict[str, Any], reusable: list[ModelCall]) -> Played:
    """The step's turn starts again, and passes through its recorded steps up to this one."""
    start = next(each.index for each in run.steps if each.turn == step.turn)
    replay = Replay(run.steps[start : step.index + 1], edits, plan.storages[step.turn + 1])
    before_turn = replace(plan, storages=plan.storages[: step.turn + 1])
    return Player(before_turn, run.steps[:start], replay=replay, reusable=reusable).play()


def _fork_at_pause(run: Trace, plan: RunPlan, step: Step, edits: dict[str, Any], reusable: list[ModelCall]) -> Played:
    """The turn is over and its state is in the checkpoint, so that is where the edits go."""
    storage = plan.storages[step.turn + 1].fresh_copy()
    if storage.saver:
        storage.saver.edit_latest(edits, run.fields, over_nodes=True)
    after_turn = replace(plan, storages=(*plan.storages[: step.turn + 1], storage))
    edited = replace(step, state=Values({**step.state, **edits}), edits=Values({**step.edits, **edits}))
    output = None  # A later turn gives its own.
    if step is run.steps[-1]:
        output = freeze(edited_output(run.output, edits, run.fields, plan.setup.options))
    return Player(after_turn, (*run.steps[: step.index], edited), output=output, reusable=reusable).play()


def _then(run: Trace, plan: RunPlan, inputs: Sequence[Any]) -> Played:
    if not inputs:
        raise TypeError("Give at least one further input: a dict, Command(resume=...) or None.")
    if plan.is_stuck:
        raise ValueError(_STUCK)
    first, *others = map(freeze, inputs)
    played = plan.turns[: len(plan.storages) - 1]
    turns = (*played, Turn(first, follows_error=run.error is not None), *map(Turn, others))
    return Player(replace(plan, turns=turns), run.steps).play()


def _step_numbered(run: Trace, index: Any) -> Step:
    span = f"This run has steps 0 to {len(run.steps) - 1}." if run.steps else "This run has no steps."
    if isinstance(index, bool) or not hasattr(index, "__index__"):
        raise TypeError(f"Give the step by its number, not as {index!r}. {span}")
    if not -len(run.steps) <= operator.index(index) < len(run.steps):
        raise IndexError(f"There is no step {index}. {span}")
    return run.steps[operator.index(index)]


def _checked_edits(run: Trace, plan: RunPlan, values: Any) -> dict[str, Any]:
    """A copy of the values, once it is known that each field can hold its own."""
    if not isinstance(values, Mapping):
        raise TypeError(f"Give the values as a dict, such as {{'spent': 0}}, not as a {type(values).__name__}.")
    require_fields(values, run.fields)
    edits: dict[str, Any] = freeze(dict(values))
    for name, value in edits.items():
        channel_holding(plan.setup.channels[name], run.fields[name], value)
    return edits
