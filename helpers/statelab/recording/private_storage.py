"""Private stand-ins for a graph's checkpointer and cache, so that a trace reads the user's and writes to neither."""

import asyncio
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from langgraph.cache.base import BaseCache
from langgraph.cache.memory import InMemoryCache
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.memory import InMemorySaver

from statelab.model.declarations import Field
from statelab.model.records import Checkpointer
from statelab.recording import versions


def kind_of(saver: BaseCheckpointSaver[Any]) -> Checkpointer:
    """What a trace says of a checkpointer. Of a private stand-in, it describes the user's."""
    if isinstance(saver, PrivateSaver):
        return saver.kind
    is_sqlite = any(kind.__module__.startswith("langgraph.checkpoint.sqlite") for kind in type(saver).__mro__)
    return Checkpointer(type(saver).__name__, saves_every_field=is_sqlite)


class PrivateSaver(InMemorySaver):
    """Holds one thread. It serialises and numbers versions as the user's checkpointer does."""

    def __init__(self, model: BaseCheckpointSaver[Any], thread: Any) -> None:
        super().__init__(serde=model.serde)
        self.model, self.thread, self.thread_as_given = model, str(thread), thread
        self.kind = kind_of(model)

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        if self.kind.saves_every_field:
            new_versions = new_versions | _versions_held(checkpoint)
        return super().put(config, checkpoint, metadata, new_versions)

    def get_next_version(self, current: Any, channel: None) -> Any:
        return self.model.get_next_version(current, channel)

    def fresh_copy(self) -> "PrivateSaver":
        """An independent copy. What is stored is bytes, so only the containers are copied."""
        made = PrivateSaver(self.model, self.thread_as_given)
        for space, checkpoints in self.storage[self.thread].items():
            made.storage[self.thread][space].update(checkpoints)
        made.writes.update({key: dict(writes) for key, writes in self.writes.items()})
        made.blobs.update(self.blobs)
        made._take_transcripts(self)
        return made

    def load(self) -> None:
        """Copy the thread from the user's checkpointer."""
        if self._is_new():
            return
        try:
            saved = list(self.model.list({"configurable": {"thread_id": self.thread}}))
        except (NotImplementedError, asyncio.InvalidStateError) as error:
            raise TypeError(
                f"{type(self.model).__name__} can only be read asynchronously. Use `await sl.atrace(...)`."
            ) from error
        for each in reversed(saved):
            for name, ref in _transcripts(each):
                _inline(each, name, self.model.get_transcript(config=each.config, ref=ref))
            self._keep(each)

    async def aload(self) -> None:
        """Copy the thread from the user's checkpointer, on the running loop."""
        if self._is_new():
            return
        try:
            saved = [each async for each in self.model.alist({"configurable": {"thread_id": self.thread}})]
        except NotImplementedError:
            return self.load()
        for each in reversed(saved):
            for name, ref in _transcripts(each):
                _inline(each, name, await self.model.aget_transcript(config=each.config, ref=ref))
            self._keep(each)

    def edit_latest(self, values: Mapping[str, Any], fields: Mapping[str, Field], *, over_nodes: bool) -> None:
        """Change fields in the newest checkpoint. It keeps its id, and so its pending tasks and interrupts.

        The values supersede an input's pending writes to those fields and, with `over_nodes`, those of nodes.
        """
        saved = self.get_tuple({"configurable": {"thread_id": self.thread, "checkpoint_ns": ""}})
        if saved is None:
            return
        checkpoint = saved.checkpoint
        numbers = checkpoint["channel_versions"]
        edited = {name: value for name, value in values.items() if fields[name].rule != "untracked"}
        for name, value in edited.items():
            checkpoint["channel_values"][name] = (
                versions.DeltaSnapshot(value) if fields[name].rule == "delta" else value
            )
            numbers.setdefault(name, max(numbers.values()))
        self.put(_parent(saved), checkpoint, saved.metadata, {name: numbers[name] for name in edited})
        pending = self.writes[self.thread, "", checkpoint["id"]]
        for key, (task, name, _, path) in pending.items():
            if name in values and (over_nodes or task == versions.NULL_TASK_ID):
                pending[key] = task, versions.NO_WRITES, self.serde.dumps_typed(None), path

    def rewrite(self, name: str, version: Any, value: Any) -> None:
        """Change what was saved when a field was written."""
        if (key := (self.thread, "", name, version)) in self.blobs and not self.kind.saves_every_field:
            self.blobs[key] = self.serde.dumps_typed(value)

    def take_subgraph_memory(self, later: "PrivateSaver", until: str) -> None:
        """Add the checkpoints that subgraphs with a memory of their own had made in `later` by the time `until`."""
        for space, checkpoints in later.storage[self.thread].items():
            if space and ":" not in space:
                self.storage[self.thread][space].update({key: v for key, v in checkpoints.items() if key <= until})
                self.blobs.update({key: blob for key, blob in later.blobs.items() if key[1] == space})
                self.writes.update({k: dict(v) for k, v in later.writes.items() if k[1] == space and k[2] <= until})
                self._take_transcripts(later, space)

    def name_task(self, place: Mapping[str, Any], task: Any) -> None:
        """Give copied writes their task's path. It orders a delta channel's writes, and `list` leaves it out."""
        pending = self.writes.get((self.thread, place["checkpoint_ns"], place["checkpoint_id"]), {})
        for key, write in list(pending.items()):
            if write[0] == task.id:
                pending[key] = (*write[:3], versions.task_path_str(task.path))

    def _take_transcripts(self, other: "PrivateSaver", space: str | None = None) -> None:
        for key in other.transcripts if versions.HAS_TRANSCRIPTS else ():
            if space in (None, key[1]):
                self.transcripts[key] = other.transcripts[key]
                self.transcript_entries[key] = dict(other.transcript_entries.get(key, {}))

    def _is_new(self) -> bool:
        # Merely asking an InMemorySaver about a thread would add that thread to it.
        return isinstance(self.model, InMemorySaver) and self.thread not in self.model.storage

    def _keep(self, saved: CheckpointTuple) -> None:
        place = {"thread_id": self.thread}
        parent = {"configurable": _parent(saved)["configurable"] | place}
        config = self.put(parent, saved.checkpoint, saved.metadata, _versions_held(saved.checkpoint))
        by_task: dict[str, list[tuple[str, Any]]] = {}
        for task, writes in groupby(saved.pending_writes or (), key=lambda write: write[0]):
            by_task.setdefault(task, []).extend(write[1:] for write in writes)
        for position, (task, pending) in enumerate(by_task.items()):
            self.put_writes(config, pending, task, f"{position:09}")


def _versions_held(checkpoint: Any) -> dict[str, Any]:
    return {name: v for name, v in checkpoint["channel_versions"].items() if name in checkpoint["channel_values"]}


def _parent(saved: CheckpointTuple) -> Any:
    before = saved.parent_config["configurable"]["checkpoint_id"] if saved.parent_config else None
    return {"configurable": {"checkpoint_ns": "", **saved.config["configurable"], "checkpoint_id": before}}


def _transcripts(saved: CheckpointTuple) -> list[tuple[str, Any]]:
    values = saved.checkpoint["channel_values"]
    return [(name, value) for name, value in values.items() if isinstance(value, versions.TranscriptRef)]


def _inline(saved: CheckpointTuple, name: str, transcript: Any) -> None:
    saved.checkpoint["channel_values"][name] = [entry.value for entry in transcript.entries]


class PrivateStorage:
    """A stand-in for each cache that a run meets: subgraphs may have their own."""

    def __init__(self) -> None:
        self._made: dict[int, _PrivateCache] = {}

    def options_for(self, options: dict[str, Any]) -> dict[str, Any]:
        """The options of one of LangGraph's loops, with stand-ins for what it would write to."""
        cache = options["cache"]
        return options | {"cache": None if cache is None else self._made.setdefault(id(cache), _PrivateCache(cache))}


class _PrivateCache(InMemoryCache[Any]):
    """Finds what the user's cache holds, and keeps new entries to itself."""

    def __init__(self, model: BaseCache[Any]) -> None:
        super().__init__(serde=model.serde)
        self.model = model

    def get(self, keys: Sequence[Any]) -> dict[Any, Any]:
        return self.model.get(keys) | super().get(keys)

    async def aget(self, keys: Sequence[Any]) -> dict[Any, Any]:
        return await self.model.aget(keys) | super().get(keys)
