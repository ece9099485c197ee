"""A checkpointer that shows what the user's holds, and keeps to itself all that is written."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple, get_checkpoint_id, get_checkpoint_metadata

from statelab.model.declarations import Field
from statelab.model.records import Checkpointer
from statelab.recording import versions
from statelab.recording.private_storage.formats import Format, Packed, format_of
from statelab.recording.private_storage.original import Original
from statelab.recording.private_storage.reading import Reader, finish
from statelab.recording.private_storage.tables import (
    Place,
    StoredCheckpoint,
    StoredWrite,
    Tables,
    WriteKey,
    pack_entries,
    place_of,
    write_key,
)

# Inside the class, the name `list` is the checkpointer's method.
_Checkpoints = list[StoredCheckpoint]
_Writes = list[tuple[str, StoredWrite]]


@dataclass
class Contents:
    """What a stand-in holds: the user's checkpoints, and over them what this run has written."""

    original: Original
    written: Tables = field(default_factory=Tables)
    hidden_threads: set[str] = field(default_factory=set)  # The user's checkpointer is not asked about these.

    def copy(self) -> "Contents":
        return Contents(self.original, self.written.copy(), set(self.hidden_threads))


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
        self._form = format_of(self._real)
        self._reader, self._async_reader = Reader(source, is_async=False), Reader(source, is_async=True)

    @property
    def form(self) -> Format:
        # LangGraph may copy a checkpointer and give the copy another serializer.
        return self._form(self.serde)

    # LangGraph calls the methods from here to `edit_latest`.

    def get_tuple(self, config: Any) -> CheckpointTuple | None:
        stored = finish(self._find(self._reader, config))
        return self._unpack(stored) if stored else None

    async def aget_tuple(self, config: Any) -> CheckpointTuple | None:
        if _is_never_async(self._real):
            await self._real.aget_tuple(config)  # It raises the error that `ainvoke` gives.
        stored = await self._find(self._async_reader, config)
        return self._unpack(stored) if stored else None

    def list(
        self, config: Any, *, filter: Any = None, before: Any = None, limit: int | None = None
    ) -> Iterator[CheckpointTuple]:
        for stored in finish(self._search(self._reader, config, filter, before, limit)):
            yield self._unpack(stored)

    async def alist(
        self, config: Any, *, filter: Any = None, before: Any = None, limit: int | None = None
    ) -> AsyncIterator[CheckpointTuple]:
        for stored in await self._search(self._async_reader, config, filter, before, limit):
            yield self._unpack(stored)

    def get_delta_channel_history(self, *, config: Any, channels: Sequence[str]) -> Any:
        return finish(self._delta_histories(self._reader, config, channels))

    async def aget_delta_channel_history(self, *, config: Any, channels: Sequence[str]) -> Any:
        return await self._delta_histories(self._async_reader, config, channels)

    def get_transcript(self, *, config: Any, ref: Any) -> Any:
        return finish(self._transcript(self._reader, place_of(config), ref))

    async def aget_transcript(self, *, config: Any, ref: Any) -> Any:
        return await self._transcript(self._async_reader, place_of(config), ref)

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        place, values = place_of(config), dict(checkpoint["channel_values"])
        for name, value in values.items():
            # For a checkpointer without transcripts the value is left as it is, and the serializer refuses it.
            if isinstance(value, versions.TranscriptWrite) and _overrides(self._real, "get_transcript"):
                values[name] = self._put_transcript(place, value)
        self.contents.written.add_checkpoint(
            self.form,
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
        for key, row in self._rows(self.home, checkpoint["id"]).items():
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

    async def _find(self, reader: Reader, config: Any) -> StoredCheckpoint | None:
        """The checkpoint that a config names, or else the newest of its place."""
        place, checkpoint_id = place_of(config), get_checkpoint_id(config)
        written, original = self.contents.written, self.contents.original
        if stored := written.find(place, checkpoint_id or max(written.checkpoints.get(place, ()), default=None)):
            return stored
        if place.thread in self.contents.hidden_threads:
            return None
        if checkpoint_id:
            return await original.find(reader, place, checkpoint_id)
        if self._belongs_to_a_new_task(config["configurable"]):
            return None
        return await original.latest(reader, place)

    async def _search(self, reader: Reader, config: Any, metadata: Any, before: Any, limit: int | None) -> _Checkpoints:
        """The checkpoints that `list` gives, newest first."""
        given = config["configurable"] if config else {}
        keys = ("thread_id", "checkpoint_ns", "checkpoint_id")
        address = {key: str(given[key]) for key in keys if given.get(key) is not None}
        before_id = get_checkpoint_id(before) if before else None
        hidden = self.contents.hidden_threads

        found = {}
        if address.get("thread_id") not in hidden and not self._belongs_to_a_new_task(given):
            for stored in await self.contents.original.search(reader, address, metadata, before_id, limit):
                if stored.place.thread not in hidden:
                    found[stored.place, stored.id] = stored
        for rows in self.contents.written.checkpoints.copy().values():
            for stored in rows.copy().values():
                is_in_time = before_id is None or stored.id < before_id
                if is_in_time and self._matches(stored, address, metadata):
                    found[stored.place, stored.id] = stored
        return sorted(found.values(), key=lambda stored: stored.id, reverse=True)[:limit]

    def _matches(self, stored: StoredCheckpoint, address: Mapping[str, str], metadata: Any) -> bool:
        own_address = stored.place.config(stored.id)["configurable"]
        if any(own_address[key] != value for key, value in address.items()):
            return False
        own_metadata = self.serde.loads_typed(stored.metadata) if metadata else {}
        return all(own_metadata.get(key) == value for key, value in (metadata or {}).items())

    def _belongs_to_a_new_task(self, address: Mapping[str, Any]) -> bool:
        """Whether a namespace is that of a task of this run, about which the user's checkpointer can know nothing."""
        before_task_id, colon, _ = (address.get("checkpoint_ns") or "").rpartition(":")
        parent_namespace = before_task_id.rpartition("|")[0]
        parent_checkpoint_id: str = (address.get("checkpoint_map") or {}).get(parent_namespace, "")
        return bool(colon) and parent_checkpoint_id > self.contents.original.began

    async def _delta_histories(self, reader: Reader, config: Any, channels: Sequence[str]) -> dict[str, Any]:
        """Walk back through this run's checkpoints. The user's checkpointer gives the rest in one call."""
        original, unpack = self.contents.original, self.serde.loads_typed
        histories: dict[str, Any] = {name: {"writes": []} for name in channels}
        unseeded = [*channels]
        stored = await self._find(reader, config)
        while stored and stored.parent_id and unseeded:
            if original.tables.find(stored.place, stored.id):
                for name, earlier in (await original.delta_histories(reader, stored, unseeded)).items():
                    histories[name]["writes"][:0] = [(task, name, unpack(value)) for task, value in earlier.writes]
                    if earlier.seed:
                        histories[name]["seed"] = unpack(earlier.seed)
                break
            stored = await self._find(reader, stored.place.config(stored.parent_id))
            if stored is None:
                break
            for task_id, row in reversed(self._ordered_writes(stored)):
                if row.channel in unseeded:
                    histories[row.channel]["writes"].insert(0, (task_id, row.channel, unpack(row.value)))
            for name, value in self._values(stored, unseeded).items():
                histories[name]["seed"] = value
                unseeded.remove(name)
        return histories

    async def _transcript(self, reader: Reader, place: Place, ref: Any) -> Any:
        packed = self.contents.written.transcripts.get((place, ref.transcript_id))
        if packed is None:
            packed = await self.contents.original.transcript(reader, place, ref)
        entries = [entry._replace(value=self.serde.loads_typed(entry.value)) for entry in packed[: ref.head]]
        # Told of later entries, LangGraph goes on in a new transcript. So two runs never add to the same one.
        return versions.Transcript(ref.transcript_id, entries, has_later_entries=True)

    def _put_transcript(self, place: Place, write: Any) -> Any:
        """Store a transcript's new entries, and return the pointer that the checkpoint holds in their place."""
        transcripts = self.contents.written.transcripts
        if write.entries or write.parent_transcript_id:
            continued = place, write.parent_transcript_id or write.transcript_id
            earlier = transcripts.get(continued) or self.contents.original.tables.transcripts.get(continued, ())
            transcripts[place, write.transcript_id] = earlier[: write.base] + pack_entries(self.form, write.entries)
        elif write.head == 0:
            transcripts.setdefault((place, write.transcript_id), ())
        return versions.TranscriptRef(write.transcript_id, write.head)

    def _unpack(self, stored: StoredCheckpoint) -> CheckpointTuple:
        unpack = self.serde.loads_typed
        names = [*dict.fromkeys([*stored.versions, *stored.inline])]
        return CheckpointTuple(
            config=stored.place.config(stored.id),
            checkpoint=unpack(stored.bookkeeping) | {"channel_values": self._values(stored, names)},
            metadata=unpack(stored.metadata),
            parent_config=stored.place.config(stored.parent_id) if stored.parent_id else None,
            pending_writes=[(task_id, row.channel, unpack(row.value)) for task_id, row in self._ordered_writes(stored)],
        )

    def _values(self, stored: StoredCheckpoint, names: Sequence[str]) -> dict[str, Any]:
        """The values of those of these channels that are not empty."""
        values = {}
        for name in names:
            if name in stored.inline:
                values[name] = self.form.unpack_inline(stored.inline[name])
            elif blob := self._blob(stored, name):
                values[name] = self.serde.loads_typed(blob)
        return values

    def _blob(self, stored: StoredCheckpoint, name: str) -> Packed | None:
        key = stored.place, name, stored.versions.get(name)
        return self.contents.written.blobs.get(key, self.contents.original.tables.blobs.get(key))

    def _rows(self, place: Place, checkpoint_id: str) -> dict[WriteKey, StoredWrite]:
        owner = place, checkpoint_id
        return self.contents.original.tables.writes.get(owner, {}) | self.contents.written.writes.get(owner, {})

    def _ordered_writes(self, stored: StoredCheckpoint) -> _Writes:
        """A checkpoint's pending writes, each with its task's id, in the order in which LangGraph merges them."""
        rows = self._rows(stored.place, stored.id)
        return [(key[0], rows[key]) for key in sorted(rows, key=lambda key: (rows[key].task_path, key))]


def _overrides(saver: BaseCheckpointSaver[Any], method: str) -> bool:
    return getattr(type(saver), method) is not getattr(BaseCheckpointSaver, method)


def _is_never_async(saver: BaseCheckpointSaver[Any]) -> bool:
    """Whether `ainvoke` fails on a checkpointer. `SqliteSaver` has async methods, but all that they do is raise."""
    is_sqlite_refusal = type(saver).aget_tuple.__module__ == "langgraph.checkpoint.sqlite"
    return is_sqlite_refusal or not _overrides(saver, "aget_tuple")
