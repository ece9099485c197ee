"""Put a recorder inside LangGraph's own loop.

While a trace runs, three names in LangGraph are replaced: its two loop classes and `apply_writes`. A graph that no
trace has started, on any thread, gets the originals. This reaches subgraphs however they are called, and leaves the
user's graph objects alone.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from langgraph.graph.state import CompiledStateGraph

from statelab.recording import versions
from statelab.recording.recorder import Recorder
from statelab.recording.taps import LISTENER


class _Channels(dict[str, Any]):
    """A recorded loop's channels, by which `apply_writes` finds its recorder."""

    recorder: Recorder | None


def _apply_writes(checkpoint: Any, channels: Any, *rest: Any) -> set[str]:
    if type(channels) is _Channels and channels.recorder:
        return channels.recorder.apply(checkpoint, channels, *rest)
    return versions.apply_writes(checkpoint, channels, *rest)


class _Recording(versions.PregelLoop):
    recorder: Recorder

    def _first(self, **options: Any) -> set[str] | None:
        self.channels = _Channels(self.channels)
        self.channels.recorder = self.recorder
        self.recorder.entering(self)
        try:
            updated = super()._first(**options)
        except BaseException as error:
            self.recorder.leaving(error)
            raise
        self.recorder.entered()
        return updated

    def tick(self) -> bool:
        if goes_on := super().tick():
            self.recorder.starting()
        return goes_on

    def output_writes(self, task_id: str, writes: Any, *, cached: bool = False) -> None:
        # Of the updates that it streams, a turn's `invoke` reads only interrupts. Building the rest is wasted time.
        if self.recorder.is_streamed or writes[0][0] == versions.INTERRUPT:
            super().output_writes(task_id, writes, cached=cached)

    def _tapped(self, task: Any) -> Any:
        if task is not None:
            self.recorder.tap(task)
        return task


class _SyncLoop(_Recording, versions.SyncPregelLoop):
    def schedule_error_handler(self, *args: Any, **options: Any) -> Any:
        return self._tapped(super().schedule_error_handler(*args, **options))

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool | None:
        try:
            return super().__exit__(kind, error, traceback)
        except BaseException as later:
            error = later
            raise
        finally:
            self.recorder.leaving(error)


class _AsyncLoop(_Recording, versions.AsyncPregelLoop):
    async def aschedule_error_handler(self, *args: Any, **options: Any) -> Any:
        return self._tapped(await super().aschedule_error_handler(*args, **options))

    async def __aexit__(self, kind: Any, error: Any, traceback: Any) -> bool | None:
        try:
            return await super().__aexit__(kind, error, traceback)
        except BaseException as later:
            error = later
            raise
        finally:
            self.recorder.leaving(error)


def _chooser(plain: Any, recording: Any) -> Callable[..., Any]:
    def make_loop(*args: Any, **options: Any) -> Any:
        listener = LISTENER.get()
        graph = getattr(options.get("migrate_checkpoint"), "__self__", None)
        recorder = listener.recorder_for(graph) if listener and isinstance(graph, CompiledStateGraph) else None
        if recorder is None:
            return plain(*args, **options)
        own = {"specs": recorder.specs or options["specs"], "cache": recorder.caches.stand_in(options["cache"])}
        loop = recording(*args, **(options | own))
        loop.recorder = recorder
        return loop

    return make_loop


_REPLACEMENTS = (
    (versions.main_module, "SyncPregelLoop", _chooser(versions.SyncPregelLoop, _SyncLoop)),
    (versions.main_module, "AsyncPregelLoop", _chooser(versions.AsyncPregelLoop, _AsyncLoop)),
    (versions.loop_module, "apply_writes", _apply_writes),
)
_lock = threading.Lock()
_users = 0


@contextmanager
def recording_loops() -> Iterator[None]:
    """Keep the replacements in place. Traces may overlap: the last to finish puts the originals back."""
    global _users
    with _lock:
        _users += 1
        for module, name, replacement in _REPLACEMENTS:
            setattr(module, name, replacement)
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                for module, name, _ in _REPLACEMENTS:
                    setattr(module, name, getattr(versions, name))
