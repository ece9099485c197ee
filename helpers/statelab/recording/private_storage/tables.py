"""Checkpoints, pending writes and transcripts, kept as bytes so that no run can change what another will read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from langgraph.checkpoint.base import WRITES_IDX_MAP

from statelab.recording.private_storage.formats import Format, Packed


class Place(NamedTuple):
    """Where one graph keeps its checkpoints. The namespace is empty for the outermost graph."""

    thread: str
    namespace: str

    def config(self, checkpoint_id: str | None = None) -> Any:
        """The config that names this place, or one checkpoint in it."""
        address = {"thread_id": self.thread, "checkpoint_ns": self.namespace}
        if checkpoint_id:
            address["checkpoint_id"] = checkpoint_id
        return {"configurable": address}


def place_of(config: Any) -> Place:
    """The place that a config names."""
    address = config["configurable"]
    return Place(str(address["thread_id"]), address.get("checkpoint_ns") or "")


class StoredCheckpoint(NamedTuple):
    """A checkpoint. Its values are those in `inline`, and the blobs of its `versions`."""

    place: Place
    id: str
    parent_id: str | None
    versions: Mapping[str, Any]
    inline: Mapping[str, Packed]
    bookkeeping: Packed  # All of the checkpoint but its values.
    metadata: Packed


class StoredWrite(NamedTuple):
    """A pending write."""

    channel: str
    value: Packed
    task_path: str
    saved_at: str  # A time, in the form of a checkpoint's id. It is empty for a write that the user's thread held.


WriteKey = tuple[str, int]  # The task's id, and the write's position among those of the task.


@dataclass
class Tables:
    """What a checkpointer holds. Other threads may add rows at any time, so a loop goes over a copy of a table."""

    checkpoints: dict[Place, dict[str, StoredCheckpoint]] = field(default_factory=dict)
    # By channel and version. None stands for a channel that was empty.
    blobs: dict[tuple[Place, str, Any], Packed | None] = field(default_factory=dict)
    writes: dict[tuple[Place, str], dict[WriteKey, StoredWrite]] = field(default_factory=dict)
    # By the transcript's id. Each entry's value is packed.
    transcripts: dict[tuple[Place, str], tuple[Any, ...]] = field(default_factory=dict)

    def copy(self) -> "Tables":
        """An independent copy, which shares the bytes."""
        return Tables(
            {place: rows.copy() for place, rows in self.checkpoints.copy().items()},
            self.blobs.copy(),
            {key: rows.copy() for key, rows in self.writes.copy().items()},
            self.transcripts.copy(),
        )

    def find(self, place: Place, checkpoint_id: str | None) -> StoredCheckpoint | None:
        return self.checkpoints.get(place, {}).get(checkpoint_id or "")

    def add_checkpoint(
        self,
        form: Format,
        place: Place,
        parent_id: str | None,
        checkpoint: Mapping[str, Any],
        metadata: Mapping[str, Any],
        new_versions: Mapping[str, Any],
    ) -> StoredCheckpoint:
        """Store a checkpoint, with a blob for each of `new_versions`. If a value is refused, nothing is stored."""
        bookkeeping = dict(checkpoint)
        values = bookkeeping.pop("channel_values")
        inline = {name: form.pack_inline(name, value) for name, value in values.items() if form.is_inline(value)}
        if parent := self.find(place, parent_id):
            # Sharing what has not changed keeps memory from growing with the steps times the size of the state.
            inline |= {name: packed for name, packed in parent.inline.items() if inline.get(name) == packed}
        blobs = {
            (place, name, version): form.serde.dumps_typed(values[name]) if name in values else None
            for name, version in new_versions.items()
            if name not in inline and not form.saves_every_field
        }
        stored = StoredCheckpoint(
            place=place,
            id=checkpoint["id"],
            parent_id=parent_id,
            versions=dict(checkpoint["channel_versions"]),
            inline=inline,
            bookkeeping=form.serde.dumps_typed(bookkeeping),
            metadata=form.pack_metadata(metadata),
        )
        self.blobs.update(blobs)
        self.checkpoints.setdefault(place, {})[stored.id] = stored
        return stored

    def take(self, later: "Tables", places: Iterable[Place], until: str) -> None:
        """Add what `later` held in these places at the time `until`."""
        wanted = set(places)
        for place in wanted:
            for stored in later.checkpoints[place].values():
                if stored.id <= until:
                    self.checkpoints.setdefault(place, {})[stored.id] = stored
                    keys = [(place, name, version) for name, version in stored.versions.items()]
                    self.blobs.update({key: later.blobs[key] for key in keys if key in later.blobs})
        for (place, checkpoint_id), rows in later.writes.items():
            if place in wanted:
                self.writes[place, checkpoint_id] = {key: row for key, row in rows.items() if row.saved_at <= until}
        self.transcripts.update({key: entries for key, entries in later.transcripts.items() if key[0] in wanted})


def write_key(task_id: str, channel: str, position: int) -> WriteKey:
    """Errors, interrupts and answers have fixed, negative positions, so that a later one replaces an earlier one."""
    return task_id, WRITES_IDX_MAP.get(channel, position)


def pack_entries(form: Format, entries: Iterable[Any]) -> tuple[Any, ...]:
    """A transcript's entries, each with its value packed."""
    return tuple(entry._replace(value=form.serde.dumps_typed(entry.value)) for entry in entries)
