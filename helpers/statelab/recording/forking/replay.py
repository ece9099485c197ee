"""Bring a new run to the step of a fork without running the nodes before it.

LangGraph is handed each earlier step's recorded signals (edges taken, joins filled, Sends), so its own bookkeeping
ends up as it was. At the fork's step the routers run again and see the edits. Then the fields are set, and it runs on.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig

from statelab.model.copying import freeze, same
from statelab.model.declarations import Field
from statelab.model.records import Step, Task
from statelab.model.values import ABSENT, Values
from statelab.recording import versions
from statelab.recording.blueprints import branch_of, value_of
from statelab.recording.private_storage import PrivateSaver
from statelab.recording.recorder import ApplyWrites, Recorder
from statelab.recording.taps import Tap, with_steps

_FLEETING = ("ephemeral", "topic")


@dataclass
class Replay:
    """The recorded steps of one turn, up to that of the fork."""

    steps: Sequence[Step]
    edits: Mapping[str, Any]
    saver_after: PrivateSaver | None  # The thread as the original turn left it.
    is_finished: bool = False  # The fork's step has been passed, and the nodes run for real.
    _version: Any = None  # Under which the fields were set.

    def prepare(self, saver: PrivateSaver) -> None:
        """Give the new thread what the skipped nodes would have put there."""
        schedule = self.steps[-1]._schedule
        if self.saver_after and schedule:
            saver.take_subgraph_memory(self.saver_after, schedule.ended)

    def settle(self, saver: PrivateSaver, recorder: Recorder) -> None:
        """Once the turn is over, make the thread hold what it would if the skipped steps had run."""
        fields, written = recorder.blueprint.fields, dict(self.steps[0].before)
        for step in self.steps:
            written |= {merge.field: merge.result for merge in step.merges} | dict(step.edits)
        for name, value in (written | dict(self.edits)).items():
            # A change made in place is not saved until the field is next written.
            if fields[name].rule in ("replace", "reducer"):
                saver.rewrite(name, self._version, value)
        # Edits at a resuming input are saved with the next step, which may never have finished.
        first, *later = recorder.steps[self.steps[0].index :]
        if first.edits and not first._schedule and not any(step.status == "done" for step in later):
            saver.edit_latest(first.edits, fields, over_nodes=False)

    def entering(self, loop: Any) -> None:
        """Skipped steps leave the fields stale, so until the fork nothing that belongs to a node may see them."""
        self._nodes = loop.nodes
        bare: dict[str, Any] = dict.fromkeys(versions.NODE_BEHAVIOURS)
        bare["channels"] = []  # Or a node whose whole state is one value, as in StateGraph(dict), would wait for it.
        loop.nodes = {name: node.copy(bare) for name, node in loop.nodes.items()}

    def resumed(self, recorder: Recorder) -> None:
        """Pass the input step of a turn that resumes a thread, which has no task."""
        step = self._current(recorder)
        if step is not self.steps[-1]:
            recorder.adopt(step)
            return
        self._set(recorder, step)
        # Or the new versions would count as progress, and a breakpoint that was just passed would stop the run again.
        checkpoint = recorder.loop.checkpoint
        checkpoint["versions_seen"][versions.INTERRUPT] = dict(checkpoint["channel_versions"])
        self._finish(recorder, step)

    def starting(self, recorder: Recorder, tasks: list[Any]) -> list[Any]:
        """Mark the step's tasks as finished. Return those whose routers are to run again."""
        step = self._current(recorder)
        assert step._schedule is not None
        recorded = self._recorded = dict(zip(step._schedule.paths, step.tasks, strict=True))
        again = []
        for task in tasks:
            if task.path not in recorded:
                raise versions.unsupported(f"step {step.index} could not be replayed for the fork")
            task.writes.clear()
            if step is self.steps[-1] and any(map(branch_of, task.writers)) and self._decides(recorded[task.path]):
                again.append(task)
                steps = [_Returning(_returned(recorded[task.path])), *task.writers]
                object.__setattr__(task, "proc", with_steps(task.proc, steps))
            else:
                task.writes.append((versions.NO_WRITES, None))
        return again

    def read(self, tap: Tap, reader: Any, config: RunnableConfig) -> Any:
        """What the task's next router read the first time, with the edits. A cached router read nothing."""
        step, routes, select = self.steps[-1], self._recorded[tap.task.path].routes, reader.keywords["select"]
        route = routes[len(tap.routes)] if routes else None
        seen = step.state if route is None else route.read if route._stored is ABSENT else route._stored
        if isinstance(select, str):
            return freeze(self.edits.get(select, seen if route else seen[select]))
        fields = tap.recorder.blueprint.fields
        managed = reader(config, select=[name for name in select if name not in fields], fresh=False, mapper=None)
        values = managed | dict(seen) | dict(self.edits)
        return freeze({name: values[name] for name in select if name in values})

    def apply(self, recorder: Recorder, tasks: list[Any], apply_writes: ApplyWrites) -> set[str]:
        """Apply the step's signals alone. At the fork's step, set the fields too."""
        step, loop = self._current(recorder), recorder.loop
        assert step._schedule is not None
        taps = {tap.task.path: tap for tap in recorder.taps.values()}
        for tap in taps.values():
            if tap.paused:
                return set()
            if tap.error:
                raise tap.error  # LangGraph keeps quiet about it if the node has an error handler.
        triggers = {task.path: task.triggers for task in tasks}
        signals = tuple(
            recorder.signals(taps[path].task) if path in taps else recorded
            for path, recorded in zip(step._schedule.paths, step._schedule.signals, strict=True)
        )
        stand_ins = [
            versions.PregelTaskWrites(path, task.node, freeze(writes), triggers.get(path, ()))
            for path, task, writes in zip(step._schedule.paths, step.tasks, signals, strict=True)
        ]
        updated = apply_writes(dict(loop.channels), stand_ins)
        if step is not self.steps[-1]:
            recorder.adopt(step)
            return updated
        self._set(recorder, step)
        routed = tuple(
            replace(task, routes=tuple(taps[path].routes)) if path in taps else task
            for path, task in zip(step._schedule.paths, step.tasks, strict=True)
        )
        self._finish(recorder, replace(step, tasks=routed, _schedule=replace(step._schedule, signals=signals)))
        return updated | recorder.blueprint.fields.keys()

    def failed(self, recorder: Recorder, error: BaseException) -> None:
        """A router, or the schema that it reads by, refused the edited state."""
        step = self._current(recorder)
        errors = {tap.task.path: tap.error for tap in recorder.taps.values()}
        paths = step._schedule.paths if step._schedule else [None] * len(step.tasks)
        tasks = tuple(replace(task, error=errors.get(path)) for path, task in zip(paths, step.tasks, strict=True))
        merges = tuple(replace(merge, provisional=True) for merge in step.merges)
        failed = replace(step, tasks=tasks, merges=merges, state=step.before, status="failed", error=error)
        recorder.adopt(replace(failed, edits=Values(self.edits), waiting=()))

    def _current(self, recorder: Recorder) -> Step:
        return self.steps[len(recorder.steps) - self.steps[0].index]

    def _decides(self, task: Task) -> bool:
        """Whether a task's routers run again. A choice that came from a cache or a thread stands, unless edited."""
        return not task.error and bool(task.routes or self.edits)

    def _set(self, recorder: Recorder, step: Step) -> None:
        """Make the fields hold what they held after the step, with the edits."""
        loop, values = recorder.loop, {**step.state, **self.edits}
        numbers = loop.checkpoint["channel_versions"]
        version = self._version = loop.checkpointer_get_next_version(max(numbers.values(), default=None), None)
        for name, field in recorder.blueprint.fields.items():
            value = values.get(name, ABSENT)
            if field.rule == "custom" and same(value_of(loop.channels[name]), value):
                continue
            loop.channels[name], numbers[name] = holding(loop.specs[name], field, value), version
            if field.rule == "delta":
                versions.snapshot_delta_channel(loop, name)
        recorder.live.changes()

    def _finish(self, recorder: Recorder, step: Step) -> None:
        recorder.loop.nodes, self.is_finished = self._nodes, True
        recorder.adopt(
            replace(step, state=recorder.live.values(), edits=Values({**step.edits, **self.edits}), waiting=())
        )
        self._emit_output(recorder)

    def _emit_output(self, recorder: Recorder) -> None:
        """`invoke` returns the output fields as they stood when one of them was last written."""
        loop, keys, fields = recorder.loop, recorder.loop.output_keys, recorder.blueprint.fields
        shown = {keys} if isinstance(keys, str) else set(keys)
        for each in reversed(recorder.steps[self.steps[0].index :]):
            if not each._schedule or shown & {*each.edits, *(merge.field for merge in each.merges)}:
                state = {name: value_of(loop.channels[name]) for name in shown if name in each.state}
                state |= {name: freeze(each.state[name]) for name in state if fields[name].rule in _FLEETING}
                output = state[keys] if isinstance(keys, str) else {key: state[key] for key in keys if key in state}
                loop._emit("values", iter, [output])
                return


class ForkRecorder(Recorder):
    """Replays until the fork's step, and from there records as any other recorder does."""

    def __init__(self, replay: Replay, *args: Any) -> None:
        super().__init__(*args)
        self._replay = replay

    def entering(self, loop: Any) -> None:
        super().entering(loop)
        self._replay.entering(loop)

    def read_for_router(self, tap: Tap, reader: Any, config: RunnableConfig) -> Any:
        if self._replay.is_finished:
            return super().read_for_router(tap, reader, config)
        return self._replay.read(tap, reader, config)

    def apply(self, tasks: list[Any], apply_writes: ApplyWrites) -> set[str]:
        if self._replay.is_finished or self._entering:
            return super().apply(tasks, apply_writes)
        return self._replay.apply(self, tasks, apply_writes)

    def _resumed(self) -> None:
        self._replay.resumed(self)

    def _tap_all(self, tasks: list[Any]) -> None:
        super()._tap_all(tasks if self._replay.is_finished else self._replay.starting(self, tasks))

    def _failed(self, error: BaseException) -> None:
        if self._replay.is_finished:
            super()._failed(error)
        else:
            self._replay.failed(self, error)


def holding(spec: Any, field: Field, value: Any) -> Any:
    """A channel like `spec` that holds a copy of `value`, or a ValueError if it cannot."""
    stored = versions.MISSING if value is ABSENT else freeze(value)
    with suppress(Exception):
        channel = spec.from_checkpoint(stored)
        if field.rule == "untracked":
            channel.value = stored
        held = value_of(channel)
        if field.rule not in ("custom", "topic", "delta") or same(held, value) or (held is ABSENT and value == []):
            return channel
    raise ValueError(f"{field.name!r} is kept by a {field.label}, which cannot be set to this {type(value).__name__}.")


class _Returning(Runnable[Any, Any]):
    """Stands in for a node that has run already."""

    def __init__(self, returned: Any) -> None:
        self.returned = returned

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return freeze(self.returned)


def _returned(task: Task) -> Any:
    """What the node returned. Of a cached node only the writes are known."""
    return dict(task.writes) if task.returned is ABSENT else task.returned
