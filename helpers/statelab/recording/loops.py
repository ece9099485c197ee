"""Put a recorder inside LangGraph's own loop.

While anything is being recorded, three names in LangGraph are wrapped: its two loop classes and `apply_writes`. A graph
that nobody is listening to gets the originals. This reaches subgraphs however they are called, and leaves the user's
graph objects alone.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from typing import Any
from weakref import WeakValueDictionary

from statelab.recording import versions
from statelab.recording.patches import Patch, Patches
from statelab.recording.private_storage import private_options
from statelab.recording.recorder import Recorder
from statelab.recording.taps import LISTENER, Listener

# Each is asked about a graph that starts outside any trace and any recorded node, on whatever thread.
_LISTENERS_TO_ALL: list[Listener] = []


# By the id of the loop's channels, which is all that `apply_writes` is told about its loop.
_RECORDERS: WeakValueDictionary[int, Recorder] = WeakValueDictionary()


def _watched(apply_writes: Callable[..., set[str]]) -> Callable[..., set[str]]:
    def watched(checkpoint: Any, channels: Any, tasks: Any, *rest: Any, **options: Any) -> set[str]:
        def merge(into: Any, writers: Any) -> set[str]:
            return apply_writes(checkpoint, into, writers, *rest, **options)

        recorder = _RECORDERS.get(id(channels))
        if recorder is not None and recorder.loop is not None and recorder.loop.channels is channels:
            return recorder.apply(list(tasks), merge)
        return merge(channels, tasks)

    return watched


class _Recording(versions.PregelLoop):
    recorder: Recorder

    def _first(self, **options: Any) -> set[str] | None:
        _RECORDERS[id(self.channels)] = self.recorder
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

    def _emit(self, mode: Any, values: Any, *args: Any, **options: Any) -> None:
        if mode == "values" and self.recorder.keeps_output:
            outputs = list(values(*args, **options))
            self.recorder.emitting(outputs)
            super()._emit(mode, iter, outputs)
        else:
            super()._emit(mode, values, *args, **options)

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


@cache
def _on_top_of(plain: Any, recording: type) -> type:
    """The recording loop, with the behaviour of any subclass that another tool has put in LangGraph's place."""
    if isinstance(plain, type) and not issubclass(recording, plain):
        return type(recording.__name__, (recording, plain), {})
    return recording


def _choosing(recording: type, plain: Any) -> Callable[..., Any]:
    def make_loop(*args: Any, **options: Any) -> Any:
        listener = LISTENER.get() or next(iter(_LISTENERS_TO_ALL), None)
        graph = getattr(options.get("migrate_checkpoint"), "__self__", None)
        recorder = listener.recorder_for(graph) if listener else None
        if recorder is None:
            return plain(*args, **private_options(options))
        loop = _on_top_of(plain, recording)(*args, **recorder.options_for(options))
        loop.recorder = recorder
        return loop

    return make_loop


_PATCHES = Patches(
    Patch(versions.main_module, "SyncPregelLoop", partial(_choosing, _SyncLoop)),
    Patch(versions.main_module, "AsyncPregelLoop", partial(_choosing, _AsyncLoop)),
    Patch(versions.loop_module, "apply_writes", _watched),
)


def recording_loops() -> AbstractContextManager[None]:
    """Let the listener of the current context record the graphs that start."""
    return _PATCHES


@contextmanager
def listening_to_all(listener: Listener) -> Iterator[None]:
    """Let `listener` record the graphs that start on any thread, unless another listener is recording them."""
    _LISTENERS_TO_ALL.append(listener)
    try:
        yield
    finally:
        _LISTENERS_TO_ALL.remove(listener)
