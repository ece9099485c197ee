"""Run a graph's turns on one private thread, and keep what is needed to fork or continue them."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from langgraph.types import Command

from statelab.model.copying import freeze
from statelab.model.errors import UnsupportedError
from statelab.model.records import Step, Trace
from statelab.recording import versions
from statelab.recording.blueprints import Graph
from statelab.recording.channel_watch import call_reducer
from statelab.recording.event_loop import wait_for
from statelab.recording.forking.replay import ForkRecorder, Replay
from statelab.recording.loops import recording_loops
from statelab.recording.private_storage import PrivateSaver
from statelab.recording.recorder import Recorder
from statelab.recording.run_plan import RunPlan, Turn
from statelab.recording.taps import LISTENER


class Played(NamedTuple):
    """A run, and the plan from which it can be forked or continued."""

    run: Trace
    plan: RunPlan


class Player:
    """Plays the turns of `plan` that have no saver after them yet. `steps` are those of the turns before."""

    def __init__(self, plan: RunPlan, steps: Sequence[Step] = (), replay: Replay | None = None) -> None:
        self.setup, self.turns, self.savers = plan.setup, list(plan.turns), list(plan.savers)
        self.steps, self.replay = list(steps), replay
        self.output: Any = None
        self.error: BaseException | None = None
        self._expected: Recorder | None = None
        self._is_stuck = False

    def play(self) -> Played:
        """Run the turns, and wait for them."""
        if self.setup.is_async and self._has_more():
            return wait_for(self.aplay())
        while self._has_more():
            with self._turn() as (given, config):
                self.output = self.setup.graph.invoke(given, config, context=self.setup.context)
        return self._played()

    async def aplay(self) -> Played:
        """Run the turns on the running loop."""
        while self._has_more():
            with self._turn() as (given, config):
                self.output = await self.setup.graph.ainvoke(given, config, context=self.setup.context)
        return self._played()

    def recorder_for(self, graph: Graph) -> Recorder | None:
        if graph is not self.setup.graph:
            return None
        recorder, self._expected = self._expected, None
        return recorder

    def _has_more(self) -> bool:
        if self._is_stuck or len(self.savers) > len(self.turns):
            return False
        return self.error is None or self.turns[len(self.savers) - 1].follows_error

    def _played(self) -> Played:
        plan = RunPlan(self.setup, tuple(self.turns), tuple(self.savers), self._is_stuck)
        setup = self.setup
        return Played(
            Trace(tuple(self.steps), self.output, self.error, setup.blueprint, setup.checkpointer, "trace"), plan
        )

    @contextmanager
    def _turn(self) -> Iterator[tuple[Any, Any]]:
        setup, number = self.setup, len(self.savers) - 1
        saver = self.savers[-1].fresh_copy() if self.savers[-1] else None
        replay, self.replay = self.replay, None
        if replay and saver:
            replay.prepare(saver)
        arguments = setup.blueprint, setup.max_steps, setup.storage, self.steps, number, setup.channels
        recorder = self._expected = ForkRecorder(replay, *arguments) if replay else Recorder(*arguments)
        recorder.is_streamed = setup.graph.debug
        asked = tuple(each.id for step in self.steps[-1:] for task in step.tasks for each in task.interrupts)
        turn = self.turns[number] = _addressed(self.turns[number], asked)
        self.output = self.error = None
        token = LISTENER.set(self)
        try:
            with recording_loops():
                yield freeze(turn.input), self._config(number, saver)
            if self._expected or len(recorder.steps) == len(self.steps):
                raise versions.unsupported("the graph ran without passing through the loop that statelab watches")
        except UnsupportedError:
            raise
        except Exception as error:
            if _is_ours(error):
                raise versions.unsupported(f"{type(error).__name__}: {error}") from error
            self.error = error
        finally:
            LISTENER.reset(token)
        self._is_stuck = replay is not None and not replay.is_finished
        if self._is_stuck and self.error is None:
            raise ValueError("A router of this step calls interrupt(), so it cannot decide again. Fork another step.")
        if replay and saver:
            replay.settle(saver, recorder)
        self.steps = recorder.steps
        self.savers.append(saver)

    def _config(self, turn: int, saver: PrivateSaver | None) -> dict[str, Any]:
        own = dict(self.setup.config.get("configurable", {}))
        if saver:
            own |= {"thread_id": saver.thread_as_given, versions.CONFIG_KEY_CHECKPOINTER: saver}
        if turn:
            own.pop("checkpoint_id", None)  # Later turns follow the first, not the checkpoint that it began from.
        return self.setup.config | {"configurable": own}


def _addressed(turn: Turn, asked: tuple[str, ...]) -> Turn:
    """Interrupts get new ids in a fork. Answers given by id go to the interrupts in the same positions."""
    given = turn.input
    if turn.asked and isinstance(given, Command) and isinstance(given.resume, dict):
        new_ids = dict(zip(turn.asked, asked, strict=False))
        given = replace(given, resume={new_ids.get(key, key): answer for key, answer in given.resume.items()})
    return replace(turn, input=given, asked=asked)


def _is_ours(error: Exception) -> bool:
    """Whether the recording code raised, which must never pass for an error in the user's graph."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    # A StepLimitError is a RecursionError. The stack and the memory may run out in any frame.
    if isinstance(error, RecursionError | MemoryError) or frame.f_code is call_reducer.__code__:
        return False
    return Path(frame.f_code.co_filename).parent == Path(__file__).parent
