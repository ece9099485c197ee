"""What a user's checkpointer held when a trace began.

Each part is read when a run first needs it, and is then kept for every later turn and fork. A checkpoint's id tells
when it was made, so those that the user adds later are left out.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.types import TASKS
from langgraph.types import Send

from statelab.recording import versions
from statelab.recording.private_storage.formats import Format, Packed
from statelab.recording.private_storage.saved_parts import Reader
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

_TASK_ID = re.compile(r":[^|]*")  # In a namespace, such as "outer:<task id>|inner:<task id>".


class DeltaHistory(NamedTuple):
    """What a `DeltaChannel` is rebuilt from: its last snapshot, if it has one, and each task's write since."""

    seed: Packed | None
    writes: list[tuple[str, Packed]]


class Original:
    """The parts of one checkpointer that have been read. `began` is a time, in the form of a checkpoint's id."""

    def __init__(self, form: type[Format], began: str) -> None:
        self.tables = Tables()
        self.began = began
        self._form = form
        self._latest: dict[Place, StoredCheckpoint | None] = {}
        self._listings: dict[str, list[StoredCheckpoint]] = {}
        self._delta_histories: dict[tuple[Place, str, str], DeltaHistory] = {}

    async def pin(self, reader: Reader, place: Place) -> bool:
        """Read the newest checkpoint at once, with those of its stopped subgraphs. Return whether there is one.

        When the user resumes the thread, writes are added to these checkpoints, and a write does not tell its time.
        """
        saved = await self._read(reader, place)
        self._latest[place] = self._keep(reader, saved) if saved else None
        if saved is None:
            return False
        # The machine that wrote the thread may have a clock that is ahead of this one.
        self.began = max(self.began, saved.checkpoint["id"])
        for namespace in _namespaces_of_stopped_tasks(place, saved):
            await self.pin(reader, Place(place.thread, namespace))
        return True

    async def latest(self, reader: Reader, place: Place) -> StoredCheckpoint | None:
        """The newest checkpoint of a place."""
        if place not in self._latest:
            saved = await self._read(reader, place)
            if saved and saved.checkpoint["id"] > self.began:
                earlier = await reader.call("list", place.config(), before=place.config(self.began), limit=1)
                saved = earlier[0] if earlier else None
            self._latest.setdefault(place, self._keep(reader, saved) if saved else None)
        return self._latest[place]

    async def find(self, reader: Reader, place: Place, checkpoint_id: str) -> StoredCheckpoint | None:
        """The checkpoint that has this id."""
        stored = self.tables.find(place, checkpoint_id)
        if stored or checkpoint_id > self.began:
            return stored
        saved = await self._read(reader, place, checkpoint_id)
        return self._keep(reader, saved) if saved else None

    async def search(
        self, reader: Reader, address: dict[str, str], metadata: Any, before: str | None, limit: int | None
    ) -> list[StoredCheckpoint]:
        """The checkpoints that `list` gives."""
        if _is_absent_from_memory(reader, address.get("thread_id"), address.get("checkpoint_ns")):
            return []
        # `before` leaves out the id that it names, and `began` may be the id of the newest checkpoint.
        just_after_beginning = self.began + "0"
        before = min(before or just_after_beginning, just_after_beginning)
        query = repr((address, metadata, before, limit))
        if query not in self._listings:
            config = {"configurable": address} if address else None
            bound = {"configurable": {"checkpoint_id": before}}
            found = await reader.call("list", config, filter=metadata, before=bound, limit=limit)
            self._listings[query] = [self._keep(reader, saved) for saved in found]
        return self._listings[query]

    async def delta_histories(
        self, reader: Reader, stored: StoredCheckpoint, channels: Sequence[str]
    ) -> dict[str, DeltaHistory]:
        """The history of each of these delta channels before a checkpoint."""
        known, pack = self._delta_histories, reader.saver.serde.dumps_typed
        if unread := [name for name in channels if (stored.place, stored.id, name) not in known]:
            config = stored.place.config(stored.id)
            found = await reader.call("get_delta_channel_history", config=config, channels=unread)
            for name in unread:
                history = found[name]
                seed = pack(history["seed"]) if "seed" in history else None
                writes = [(task_id, pack(value)) for task_id, _, value in history["writes"]]
                known[stored.place, stored.id, name] = DeltaHistory(seed, writes)
        return {name: known[stored.place, stored.id, name] for name in channels}

    async def transcript(self, reader: Reader, place: Place, ref: Any) -> tuple[Any, ...]:
        """The entries of a transcript, at least as far as `ref` points."""
        key = place, ref.transcript_id
        if key not in self.tables.transcripts or len(self.tables.transcripts[key]) < ref.head:
            found = await reader.call("get_transcript", config=place.config(), ref=ref)
            self.tables.transcripts[key] = pack_entries(self._form(reader.saver.serde), found.entries)
        return self.tables.transcripts[key]

    async def _read(self, reader: Reader, place: Place, checkpoint_id: str | None = None) -> CheckpointTuple | None:
        if _is_absent_from_memory(reader, place.thread, place.namespace):
            return None
        saved: CheckpointTuple | None = await reader.call("get_tuple", place.config(checkpoint_id))
        return saved

    def _keep(self, reader: Reader, saved: CheckpointTuple) -> StoredCheckpoint:
        """Store a checkpoint that has been read. One that was read before stays as it was then."""
        place, checkpoint = place_of(saved.config), saved.checkpoint
        if stored := self.tables.find(place, checkpoint["id"]):
            return stored
        form = self._form(reader.saver.serde)
        self.tables.writes[place, checkpoint["id"]] = _pack_writes(form, saved)
        parent_id = saved.parent_config["configurable"]["checkpoint_id"] if saved.parent_config else None
        unread = {
            name: version
            for name, version in checkpoint["channel_versions"].items()
            if (place, name, version) not in self.tables.blobs
        }
        return self.tables.add_checkpoint(form, place, parent_id, checkpoint, saved.metadata, unread)


def _is_absent_from_memory(reader: Reader, thread: str | None, namespace: str | None) -> bool:
    """Merely asking an `InMemorySaver` about a thread or a namespace would add an empty one to it."""
    saver = reader.saver
    if thread is None or not isinstance(saver, InMemorySaver) or type(saver).get_tuple is not InMemorySaver.get_tuple:
        return False
    namespaces = saver.storage.get(thread)
    return namespaces is None or (namespace is not None and namespace not in namespaces)


def _pack_writes(form: Format, saved: CheckpointTuple) -> dict[WriteKey, StoredWrite]:
    """A checkpointer does not give the tasks' paths, which order the writes. A number stands in for each path."""
    rows = {}
    task_numbers: dict[str, int] = {}
    positions: Counter[str] = Counter()
    for task_id, channel, value in saved.pending_writes or ():
        number = task_numbers.setdefault(task_id, len(task_numbers))
        key = write_key(task_id, channel, positions[task_id])
        rows[key] = StoredWrite(channel, form.serde.dumps_typed(value), f"{number:09}", saved_at="")
        if key[1] >= 0:
            positions[task_id] += 1
    return rows


def _namespaces_of_stopped_tasks(place: Place, saved: CheckpointTuple) -> list[str]:
    """Where a subgraph would have its checkpoints, for each task that paused or failed.

    A namespace is made of a node's name and a task's id. A write gives only the id, so each waiting node is tried.
    """
    writes = saved.pending_writes or ()
    task_ids = {task_id for task_id, channel, _ in writes if channel in (versions.INTERRUPT, versions.ERROR)}
    nodes = set()
    for name, value in saved.checkpoint["channel_values"].items():
        if name.startswith(versions.GO_TO):
            nodes.add(name.removeprefix(versions.GO_TO))
        elif name.startswith(versions.JOIN):
            nodes.add(name.rpartition(":")[2])
        elif name == TASKS:
            nodes.update(send.node for send in value if isinstance(send, Send))
    prefix = f"{place.namespace}|" if place.namespace else ""
    namespaces = [f"{prefix}{node}:{task_id}" for node in nodes for task_id in task_ids]
    # A subgraph with a memory of its own has no task ids in its namespace.
    return [*namespaces, *{_TASK_ID.sub("", namespace) for namespace in namespaces}]
