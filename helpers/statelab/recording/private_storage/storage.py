"""All the stand-ins of one turn of a trace, and the two ways in which LangGraph is led to use them."""

import asyncio
import copy
import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from langgraph.cache.base import BaseCache
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.pregel import Pregel

from statelab.recording import versions
from statelab.recording.patches import Patch
from statelab.recording.private_storage.cache import PrivateCache
from statelab.recording.private_storage.formats import format_of
from statelab.recording.private_storage.original import Original
from statelab.recording.private_storage.overlay import Contents
from statelab.recording.private_storage.saved_parts import Reader, finish
from statelab.recording.private_storage.saver import PrivateSaver, real_saver
from statelab.recording.private_storage.tables import Place

# The thread of a trace whose config names none. It always starts empty.
_UNNAMED_THREAD = "statelab"

_IN_USE: ContextVar["PrivateStorage | None"] = ContextVar("statelab_private_storage", default=None)


class PrivateStorage:
    """A stand-in for each checkpointer and cache that a trace of `graph` meets, in any graph that its nodes call.

    `saver` stands in for the checkpointer of `graph` itself, and `thread` is the one that the config names, if any.
    """

    def __init__(self, graph: Any, thread: Any) -> None:
        self._began = str(versions.uuid6())
        self._outer = _IN_USE.get()  # A traced node may start a trace of its own.
        self._thread = _UNNAMED_THREAD if thread is None else thread
        # These three are by `id`, and are shared with every copy. `_owners` keeps each id from being used again.
        self._owners: dict[int, object] = {}
        self._originals: dict[int, Original] = {}
        self._caches: dict[int, PrivateCache] = {}
        self._contents: dict[int, Contents] = {}
        self._graph = graph
        self.saver = self._stand_in_for_graph(graph)
        if self.saver and thread is None:
            self.saver.contents.hidden_threads.add(_UNNAMED_THREAD)

    @property
    def has_checkpointers(self) -> bool:
        """Whether the run has met any checkpointer so far."""
        return bool(self._contents)

    def load(self) -> None:
        """Note where the traced graph's thread stands. The rest of it is read when a run needs it."""
        try:
            finish(self._load(is_async=False))
        except (NotImplementedError, asyncio.InvalidStateError) as error:
            name = type(self._graph.checkpointer).__name__
            raise TypeError(f"{name} can only be read asynchronously. Use `await sl.atrace(...)`.") from error

    async def aload(self) -> None:
        """As `load`, on the running loop."""
        await self._load(is_async=True)

    def fresh_copy(self) -> "PrivateStorage":
        """A copy whose checkpoints are independent of these. The caches are shared, as they are between threads."""
        made = copy.copy(self)
        made._contents = {key: contents.copy() for key, contents in self._contents.copy().items()}
        made.saver = made._stand_in_for_graph(self._graph)
        return made

    def take_memory(self, later: "PrivateStorage", until: str) -> None:
        """Add what the nodes that a fork skips had saved in `later` by the time `until`.

        That is the checkpoints of other threads, and those of subgraphs with a memory of their own.
        """
        for key, theirs in later._contents.items():
            places = [*theirs.written.checkpoints]
            if later.saver and theirs is later.saver.contents:
                places = [place for place in places if not _is_remade_by_a_fork(place, later.saver.home)]
            ours = self._contents.setdefault(key, Contents(theirs.original))
            ours.written.take(theirs.written, places, until)

    def options_for(self, options: dict[str, Any]) -> dict[str, Any]:
        """The options of one of LangGraph's loops, with stand-ins for its checkpointer and its cache."""
        private = dict(options)
        if isinstance(cache := options.get("cache"), BaseCache) and not isinstance(cache, PrivateCache):
            private["cache"] = self._caches.setdefault(id(cache), PrivateCache(cache))
        if isinstance(saver := options.get("checkpointer"), BaseCheckpointSaver):
            private["checkpointer"] = self._stand_in(saver)
        return private

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Make `get_state`, `update_state` and the like, on any graph, use the stand-ins when this run calls them."""
        with ExitStack() as stack:
            stack.callback(_IN_USE.reset, _IN_USE.set(self))
            for patch in _STATE_METHOD_PATCHES:
                stack.enter_context(patch)
            yield

    async def _load(self, *, is_async: bool) -> None:
        saver = self.saver
        if saver is None or saver.home.thread in saver.contents.hidden_threads:
            return
        if not await saver.contents.original.pin(Reader(saver.source, is_async), saver.home):
            saver.contents.hidden_threads.add(saver.home.thread)

    def _stand_in_for_graph(self, graph: Any) -> PrivateSaver | None:
        if not isinstance(graph.checkpointer, BaseCheckpointSaver):
            return None
        return self._stand_in(versions.checkpointer_of(graph))

    def _stand_in(self, saver: BaseCheckpointSaver[Any]) -> PrivateSaver:
        if isinstance(saver, PrivateSaver) and any(saver.contents is own for own in self._contents.copy().values()):
            return saver
        real = real_saver(saver)
        owner = _owner_of_data(real)
        key = id(self._owners.setdefault(id(owner), owner))
        original = self._originals.setdefault(key, Original(format_of(real), self._began))
        source = self._outer._stand_in(real) if self._outer else real
        return PrivateSaver(source, self._thread, self._contents.setdefault(key, Contents(original)))


def private_options(options: dict[str, Any]) -> dict[str, Any]:
    """The options for a loop that is not recorded. If a traced node has started it, they name the stand-ins."""
    storage = _IN_USE.get()
    return storage.options_for(options) if storage else options


def _owner_of_data(saver: BaseCheckpointSaver[Any]) -> object:
    """What checkpointers that hold the same threads have in common.

    A node may make a new checkpointer on one connection at each call, and so does LangGraph under strict msgpack.
    """
    if isinstance(saver, InMemorySaver):
        return saver.storage
    connection = getattr(saver, "conn", None)
    return saver if connection is None else connection


def _is_remade_by_a_fork(place: Place, home: Place) -> bool:
    """Whether a place is that of the traced graph, or of a subgraph that starts afresh in each of its tasks."""
    return place == home or (place.thread == home.thread and ":" in place.namespace)


def _on_private_storage(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a graph's method so that, inside a trace, it runs on a copy of the graph that has the stand-in."""

    @functools.wraps(method)
    def redirected(graph: Any, *args: Any, **options: Any) -> Any:
        storage = _IN_USE.get()
        if storage and (saver := storage._stand_in_for_graph(graph)):
            graph = copy.copy(graph)
            graph.checkpointer = saver
        return method(graph, *args, **options)

    return redirected


# These use a checkpointer without starting a loop. `update_state` calls `bulk_update_state`.
_STATE_METHOD_PATCHES = [
    Patch(Pregel, prefix + name, _on_private_storage)
    for name in ("get_state", "get_state_history", "bulk_update_state")
    for prefix in ("", "a")
]
