"""Read a run's own checkpoints and the user's as if they were in one checkpointer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langgraph.checkpoint.base import CheckpointTuple, get_checkpoint_id

from statelab.recording import versions
from statelab.recording.private_storage.formats import Format, Packed
from statelab.recording.private_storage.original import Original
from statelab.recording.private_storage.saved_parts import Reader
from statelab.recording.private_storage.tables import Place, StoredCheckpoint, StoredWrite, Tables, WriteKey, place_of


@dataclass
class Contents:
    """What a stand-in holds: the user's checkpoints, and over them what this run has written."""

    original: Original
    written: Tables = field(default_factory=Tables)
    hidden_threads: set[str] = field(default_factory=set)  # The user's checkpointer is not asked about these.

    def copy(self) -> "Contents":
        return Contents(self.original, self.written.copy(), set(self.hidden_threads))


class Overlay:
    """Answers questions about `contents`. Whatever has not been read from the user's checkpointer, `reader` reads."""

    def __init__(self, contents: Contents, form: Format, reader: Reader) -> None:
        self._contents, self._form, self._reader = contents, form, reader

    async def find(self, config: Any) -> StoredCheckpoint | None:
        """The checkpoint that a config names, or else the newest of its place."""
        place, checkpoint_id = place_of(config), get_checkpoint_id(config)
        written, original = self._contents.written, self._contents.original
        if stored := written.find(place, checkpoint_id or max(written.checkpoints.get(place, ()), default=None)):
            return stored
        if place.thread in self._contents.hidden_threads:
            return None
        if checkpoint_id:
            return await original.find(self._reader, place, checkpoint_id)
        if self._belongs_to_a_new_task(config["configurable"]):
            return None
        return await original.latest(self._reader, place)

    async def search(self, config: Any, metadata: Any, before: Any, limit: int | None) -> list[StoredCheckpoint]:
        """The checkpoints that `list` gives, newest first."""
        given = config["configurable"] if config else {}
        keys = ("thread_id", "checkpoint_ns", "checkpoint_id")
        address = {key: str(given[key]) for key in keys if given.get(key) is not None}
        before_id = get_checkpoint_id(before) if before else None
        hidden = self._contents.hidden_threads

        found = {}
        if address.get("thread_id") not in hidden and not self._belongs_to_a_new_task(given):
            for stored in await self._contents.original.search(self._reader, address, metadata, before_id, limit):
                if stored.place.thread not in hidden:
                    found[stored.place, stored.id] = stored
        for rows in self._contents.written.checkpoints.copy().values():
            for stored in rows.copy().values():
                is_in_time = before_id is None or stored.id < before_id
                if is_in_time and self._matches(stored, address, metadata):
                    found[stored.place, stored.id] = stored
        return sorted(found.values(), key=lambda stored: stored.id, reverse=True)[:limit]

    def _matches(self, stored: StoredCheckpoint, address: Mapping[str, str], metadata: Any) -> bool:
        own_address = stored.place.config(stored.id)["configurable"]
        if any(own_address[key] != value for key, value in address.items()):
            return False
        own_metadata = self._form.serde.loads_typed(stored.metadata) if metadata else {}
        return all(own_metadata.get(key) == value for key, value in (metadata or {}).items())

    def _belongs_to_a_new_task(self, address: Mapping[str, Any]) -> bool:
        """Whether a namespace is that of a task of this run, about which the user's checkpointer can know nothing."""
        before_task_id, colon, _ = (address.get("checkpoint_ns") or "").rpartition(":")
        parent_namespace = before_task_id.rpartition("|")[0]
        parent_checkpoint_id: str = (address.get("checkpoint_map") or {}).get(parent_namespace, "")
        return bool(colon) and parent_checkpoint_id > self._contents.original.began

    async def delta_histories(self, config: Any, channels: Sequence[str]) -> dict[str, Any]:
        """Walk back through this run's checkpoints. The user's checkpointer gives the rest in one call."""
        original, unpack = self._contents.original, self._form.serde.loads_typed
        histories: dict[str, Any] = {name: {"writes": []} for name in channels}
        unseeded = [*channels]
        stored = await self.find(config)
        while stored and stored.parent_id and unseeded:
            if original.tables.find(stored.place, stored.id):
                for name, earlier in (await original.delta_histories(self._reader, stored, unseeded)).items():
                    histories[name]["writes"][:0] = [(task, name, unpack(value)) for task, value in earlier.writes]
                    if earlier.seed:
                        histories[name]["seed"] = unpack(earlier.seed)
                break
            stored = await self.find(stored.place.config(stored.parent_id))
            if stored is None:
                break
            for task_id, row in reversed(self._ordered_writes(stored)):
                if row.channel in unseeded:
                    histories[row.channel]["writes"].insert(0, (task_id, row.channel, unpack(row.value)))
            for name, value in self._values(stored, unseeded).items():
                histories[name]["seed"] = value
                unseeded.remove(name)
        return histories

    async def transcript(self, place: Place, ref: Any) -> Any:
        packed = self._contents.written.transcripts.get((place, ref.transcript_id))
        if packed is None:
            packed = await self._contents.original.transcript(self._reader, place, ref)
        entries = [entry._replace(value=self._form.serde.loads_typed(entry.value)) for entry in packed[: ref.head]]
        # Told of later entries, LangGraph goes on in a new transcript. So two runs never add to the same one.
        return versions.Transcript(ref.transcript_id, entries, has_later_entries=True)

    def unpack(self, stored: StoredCheckpoint) -> CheckpointTuple:
        unpack = self._form.serde.loads_typed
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
                values[name] = self._form.unpack_inline(stored.inline[name])
            elif blob := self._blob(stored, name):
                values[name] = self._form.serde.loads_typed(blob)
        return values

    def _blob(self, stored: StoredCheckpoint, name: str) -> Packed | None:
        key = stored.place, name, stored.versions.get(name)
        return self._contents.written.blobs.get(key, self._contents.original.tables.blobs.get(key))

    def rows(self, place: Place, checkpoint_id: str) -> dict[WriteKey, StoredWrite]:
        owner = place, checkpoint_id
        return self._contents.original.tables.writes.get(owner, {}) | self._contents.written.writes.get(owner, {})

    def _ordered_writes(self, stored: StoredCheckpoint) -> list[tuple[str, StoredWrite]]:
        """A checkpoint's pending writes, each with its task's id, in the order in which LangGraph merges them."""
        rows = self.rows(stored.place, stored.id)
        return [(key[0], rows[key]) for key in sorted(rows, key=lambda key: (rows[key].task_path, key))]
