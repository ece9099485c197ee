"""`sl.record`: listen for every graph that a program runs, on any thread."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, overload

from langgraph.graph.state import CompiledStateGraph

from statelab.model.records import Trace
from statelab.recording.loops import listening_to_all, recording_loops
from statelab.recording.probe import require_fit
from statelab.recording.programs.joining import traces_of
from statelab.recording.programs.observers import CallObserver


class Recording(Sequence[Trace]):
    """A trace for each thread, or for each call that has no thread, in the order in which they began.

    `not_recorded` has a sentence for each thing that ran and is missing from the traces.
    """

    def __init__(self) -> None:
        self.not_recorded: list[str] = []
        self._calls: list[CallObserver] = []
        self._traces: list[Trace] = []
        self._joined_at: object = None

    @overload
    def __getitem__(self, index: int) -> Trace: ...

    @overload
    def __getitem__(self, index: slice) -> list[Trace]: ...

    def __getitem__(self, index: int | slice) -> Trace | list[Trace]:
        traces = self._current()
        if not traces and isinstance(index, int):
            raise IndexError(" ".join(["No graph was recorded.", *self.not_recorded]))
        return traces[index]

    def __len__(self) -> int:
        return len(self._current())

    def __iter__(self) -> Iterator[Trace]:
        return iter(self._current())

    def __repr__(self) -> str:
        return "\n".join([repr(self._current()), *self.not_recorded])

    def _current(self) -> list[Trace]:
        """The calls are joined when they are asked for, and again only if they have moved on since."""
        calls = list(self._calls)
        progress = [(len(call.steps), call.loop is None, call.error is None) for call in calls]
        if progress != self._joined_at:
            self._traces, self._joined_at = traces_of(calls), progress
        return self._traces


class _AllRecordings:
    """Recordings can overlap, as when a test records inside `statelab record`. Each gets every call made meanwhile."""

    def __init__(self) -> None:
        self.open: list[Recording] = []

    def recorder_for(self, graph: Any) -> CallObserver | None:
        recordings = list(self.open)

        def report(sentence: str) -> None:
            for recording in recordings:
                if sentence not in recording.not_recorded:
                    recording.not_recorded.append(sentence)

        if not isinstance(graph, CompiledStateGraph):
            report("A functional-API entrypoint or a bare Pregel was not recorded: only a StateGraph has fields.")
            return None
        try:
            call = CallObserver(graph, report)
        except Exception as error:
            report(f"{graph.get_name()} was not recorded, because reading it raised {type(error).__name__}: {error}")
            return None
        for recording in recordings:
            recording._calls.append(call)
        return call


_ALL = _AllRecordings()


@contextmanager
def record() -> Iterator[Recording]:
    """Record every graph that your own code runs inside the `with` block, on any thread.

        with sl.record() as runs:
            main()
        run = runs[0]

    `invoke`, `stream` and their async forms are all recorded. Your program uses its real checkpointer, has no step
    limit, and behaves as it does without recording. The calls on one thread become the turns of one trace.
    """
    require_fit()
    recording = Recording()
    _ALL.open.append(recording)
    try:
        with recording_loops(), listening_to_all(_ALL):
            yield recording
    finally:
        _ALL.open = [each for each in _ALL.open if each is not recording]
