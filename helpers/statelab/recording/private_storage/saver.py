"""A checkpointer that shows what the user's holds, and keeps to itself all that is written."""

import sqlite3
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple, get_checkpoint_id, get_checkpoint_metadata

from statelab.model.declarations import Field
from statelab.model.records import Checkpointer
from statelab.recording import versions
from statelab.recording.private_storage.formats import Format, format_of
from statelab.recording.private_storage.overlay import Contents, Overlay
from statelab.recording.private_storage.saved_parts import Reader, finish
from statelab.recording.private_storage.tables import (
    Place,
    StoredWrite,
    pack_entries,
    place_of,
    write_key,
)


def kind_of(saver: BaseCheckpointSaver[Any]) -> Checkpointer:
    """What a trace says of a checkpointer. Of a private stand-in, it describes the user's."""
    real = real_saver(saver)
    form = format_of(real)
    return Checkpointer(type(real).__name__, form.saves_every_field, form.saves_every_scalar)


def real_saver(saver: BaseCheckpointSaver[Any]) -> BaseCheckpointSaver[Any]:
    """The user's own checkpointer. A trace that a traced node starts has a stand-in for a stand-in."""
    while isinstance(saver, PrivateSaver):
        saver = saver.source
    return saver


class PrivateSaver(BaseCheckpointSaver[Any]):
    """Stands in for `source`, on every thread. It serialises, refuses and numbers versions as `source` does.

    `thread` is that of the traced graph, which is the one that forks edit.
    """

    def __init__(self, source: BaseCheckpointSaver[Any], thread: Any, contents: Contents) -> None:
        super().__init__(serde=source.serde)
        self.source, self.contents = source, contents
        self.thread_as_given = thread
        self.home = Place(str(thread), "")
        self.kind = kind_of(source)
        self._real = real_saver(source)

    @property
    def _format(self) -> Format:
        # LangGraph may copy a checkpointer and give the copy another serializer.
        return format_of(self._real)(self.serde)

    def get_tuple(self, config: Any) -> CheckpointTuple | None:
        overlay = self._overlay(is_async=False)
        stored = finish(overlay.find(config))
        return overlay.unpack(stored) if stored else None

    async def aget_tuple(self, config: Any) -> CheckpointTuple | None:
        if _is_never_async(self._real):
            await self._real.aget_tuple(config)  # It raises the error that `ainvoke` gives.
        overlay = self._overlay(is_async=True)
        stored = await overlay.find(config)
        return overlay.unpack(stored) if stored else None

    def list(
        self, config: Any, *, filter: Any = None, before: Any = None, limit: int | None = None
    ) -> Iterator[CheckpointTuple]:
        overlay = self._overlay(is_async=False)
        for stored in finish(overlay.search(config, filter, before, limit)):
            yield overlay.unpack(stored)

    async def alist(
        self, config: Any, *, filter: Any = None, before: Any = None, limit: int | None = None
    ) -> AsyncIterator[CheckpointTuple]:
        overlay = self._overlay(is_async=True)
        for stored in await overlay.search(config, filter, before, limit):
            yield overlay.unpack(stored)

    def get_delta_channel_history(self, *, config: Any, channels: Sequence[str]) -> Any:
        return finish(self._overlay(is_async=False).delta_histories(config, channels))

    async def aget_delta_channel_history(self, *, config: Any, channels: Sequence[str]) -> Any:
        return await self._overlay(is_async=True).delta_histories(config, channels)

    def get_transcript(self, *, config: Any, ref: Any) -> Any:
        return finish(self._overlay(is_async=False).transcript(place_of(config), ref))

    async def aget_transcript(self, *, config: Any, ref: Any) -> Any:
        return await self._overlay(is_async=True).transcript(place_of(config), ref)

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        _require_usable_connection(self._real)
        place, values = place_of(config), dict(checkpoint["channel_values"])
        for name, value in values.items():
            # For a checkpointer without transcripts the value is left as it is, and the serializer refuses it.
            if isinstance(value, versions.TranscriptWrite) and _overrides(self._real, "get_transcript"):
                values[name] = self._put_transcript(place, value)
        self.contents.written.add_checkpoint(
            self._format,
            place,
            get_checkpoint_id(config),
            {**checkpoint, "channel_values": values},
            get_checkpoint_metadata(config, metadata),
            new_versions,
        )
        return place.config(checkpoint["id"])

    async def aput(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        return self.put(config, checkpoint, metadata, new_versions)

    def put_writes(self, config: Any, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = "") -> None:
        owner = place_of(config), config["configurable"]["checkpoint_id"]
        original_rows = self.contents.original.tables.writes.get(owner, {})
        rows = self.contents.written.writes.setdefault(owner, {})
        now = str(versions.uuid6())
        for position, (channel, value) in enumerate(writes):
            key = write_key(task_id, channel, position)
            is_replaceable = key[1] < 0
            if is_replaceable or (key not in rows and key not in original_rows):
                rows[key] = StoredWrite(channel, self.serde.dumps_typed(value), task_path, now)

    async def aput_writes(
        self, config: Any, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        self.put_writes(config, writes, task_id, task_path)

    def delete_thread(self, thread_id: str) -> None:
        self.contents.hidden_threads.add(str(thread_id))
        checkpoints = self.contents.written.checkpoints
        for place in checkpoints.copy():
            if place.thread == str(thread_id):
                del checkpoints[place]

    async def adelete_thread(self, thread_id: str) -> None:
        self.delete_thread(thread_id)

    def get_next_version(self, current: Any, channel: None) -> Any:
        return self.source.get_next_version(current, channel)

    def edit_latest(self, values: Mapping[str, Any], fields: Mapping[str, Field], *, over_nodes: bool) -> None:
        """Change fields in the newest checkpoint. It keeps its id, and so its pending tasks and interrupts.

        The values supersede an input's pending writes to those fields and, with `over_nodes`, those of nodes.
        """
        saved = self.get_tuple(self.home.config())
        if saved is None:
            return
        checkpoint = saved.checkpoint
        numbers = checkpoint["channel_versions"]
        edited = {name: value for name, value in values.items() if fields[name].rule != "untracked"}
        for name, value in edited.items():
            is_delta = fields[name].rule == "delta"
            checkpoint["channel_values"][name] = versions.DeltaSnapshot(value) if is_delta else value
            numbers.setdefault(name, max(numbers.values()))
        parent = saved.parent_config or self.home.config()
        self.put(parent, checkpoint, saved.metadata, {name: numbers[name] for name in edited})

        rows = self.contents.written.writes.setdefault((self.home, checkpoint["id"]), {})
        for key, row in self._overlay(is_async=False).rows(self.home, checkpoint["id"]).items():
            if row.channel in values and (over_nodes or key[0] == versions.NULL_TASK_ID):
                rows[key] = row._replace(channel=versions.NO_WRITES, value=self.serde.dumps_typed(None))

    def rewrite(self, name: str, version: Any, value: Any) -> None:
        """Change what was saved when a field was written. A value that is saved at every step has no such record."""
        blobs = self.contents.written.blobs
        if (self.home, name, version) in blobs:
            blobs[self.home, name, version] = self.serde.dumps_typed(value)

    def name_task(self, address: Mapping[str, Any], task: Any) -> None:
        """Give the writes that the user's thread held for a task its path, which orders a delta channel's writes."""
        owner = place_of({"configurable": address}), address["checkpoint_id"]
        for key, row in self.contents.original.tables.writes.get(owner, {}).items():
            if key[0] == task.id:
                rows = self.contents.written.writes.setdefault(owner, {})
                rows[key] = rows.get(key, row)._replace(task_path=versions.task_path_str(task.path))

    def _overlay(self, *, is_async: bool) -> Overlay:
        return Overlay(self.contents, self._format, Reader(self.source, is_async))

    def _put_transcript(self, place: Place, write: Any) -> Any:
        """Store a transcript's new entries, and return the pointer that the checkpoint holds in their place."""
        transcripts = self.contents.written.transcripts
        if write.entries or write.parent_transcript_id:
            continued = place, write.parent_transcript_id or write.transcript_id
            earlier = transcripts.get(continued) or self.contents.original.tables.transcripts.get(continued, ())
            transcripts[place, write.transcript_id] = earlier[: write.base] + pack_entries(self._format, write.entries)
        elif write.head == 0:
            transcripts.setdefault((place, write.transcript_id), ())
        return versions.TranscriptRef(write.transcript_id, write.head)


def _overrides(saver: BaseCheckpointSaver[Any], method: str) -> bool:
    return getattr(type(saver), method) is not getattr(BaseCheckpointSaver, method)


def _require_usable_connection(saver: BaseCheckpointSaver[Any]) -> None:
    """LangGraph saves from a background thread, which SQLite refuses unless `check_same_thread=False` was given."""
    connection = getattr(saver, "conn", None)
    if not isinstance(connection, sqlite3.Connection):
        return
    try:
        connection.cursor().close()
    except sqlite3.ProgrammingError as error:
        # The other such error is for a closed connection, which must not keep a recorded run from being forked.
        if "thread" in str(error):
            raise


def _is_never_async(saver: BaseCheckpointSaver[Any]) -> bool:
    """Whether `ainvoke` fails on a checkpointer. `SqliteSaver` has async methods, but all that they do is raise."""
    is_sqlite_refusal = type(saver).aget_tuple.__module__ == "langgraph.checkpoint.sqlite"
    return is_sqlite_refusal or not _overrides(saver, "aget_tuple")
