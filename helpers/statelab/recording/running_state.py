"""The state of a running graph, and the views of it that nodes and routers are handed."""

import operator
import threading
from collections.abc import Container, Iterator, Mapping
from typing import Any

from statelab.model.copying import freeze, same
from statelab.model.declarations import Field
from statelab.model.updates import entries
from statelab.model.values import ABSENT, Values
from statelab.recording.blueprints import value_of
from statelab.recording.channel_watch import is_pure
from statelab.recording.field_snapshots import FieldSnapshot, alike

_NO_FIELD = FieldSnapshot()


class RunningState:
    """Keeps a snapshot of each field beside its channel."""

    def __init__(self, channels: dict[str, Any], fields: Mapping[str, Field]) -> None:
        self.channels = channels
        self.snapshots = {name: FieldSnapshot() for name in fields}
        self.has_own_reducers = not all(is_pure(field.reducer) for field in fields.values())
        self._lock = threading.Lock()  # Parallel nodes run on threads.

    def changes(self, skip: Container[str] = ()) -> dict[str, tuple[Any, Any]]:
        """Bring the snapshots up to date. Return (old, new) for each field that was different."""
        found = {}
        with self._lock:
            for name, snapshot in self.snapshots.items():
                if name not in skip:
                    old = snapshot.frozen
                    if (new := snapshot.look(value_of(self.channels[name]))) is not old:
                        found[name] = old, new
        return found

    def values(self) -> Values:
        """The fields that have a value, as last seen."""
        return Values(
            {name: snapshot.frozen for name, snapshot in self.snapshots.items() if snapshot.frozen is not ABSENT}
        )

    def borrow(self, values: Mapping[Any, Any]) -> dict[Any, tuple[Any, int]]:
        """`FieldSnapshot.borrow` for each value given under a field's name."""
        with self._lock:
            return {name: self.snapshots.get(name, _NO_FIELD).borrow(value) for name, value in values.items()}

    def snapshot(self, name: str, value: Any) -> Any:
        """A snapshot of a value written to a field, sharing what it can with that of the field."""
        with self._lock:
            return self.snapshots[name].borrow(value)[0]

    def snapshot_of_update(self, update: Any) -> Any:
        """A snapshot of what a node returned."""
        if type(update) is dict:
            return {name: frozen for name, (frozen, _) in self.borrow(update).items()}
        return freeze(update)


class View:
    """What a node or router was handed, remembered so that its changes to it can be found afterwards."""

    def __init__(self, live: RunningState, given: Any) -> None:
        self._live, self._given, self._handed = live, given, entries(given)
        if self._handed is None:
            self.read = freeze(given)
            return
        borrowed = live.borrow(self._handed)
        self.read = Values({name: frozen for name, (frozen, _) in borrowed.items()})
        # A list that begins with the state's own items, as a router's does. Edits inside those are found in the state.
        self._starts = {name: self._handed[name][:count] for name, (_, count) in borrowed.items() if count}

    def changes(self) -> Iterator[tuple[Any, Any, Any]]:
        """(name, snapshot before, live value now) for each entry changed in the view alone."""
        if self._handed is None:
            return
        now, snapshots = entries(self._given) or {}, self._live.snapshots
        for name in self._handed | now:
            value = now.get(name, ABSENT)
            if value is self._handed.get(name, ABSENT) and value is snapshots.get(name, _NO_FIELD).live:
                continue
            if not self._is_unchanged(name, value):
                yield name, self.read.get(name, ABSENT), value

    def _is_unchanged(self, name: Any, value: Any) -> bool:
        before, start = self.read.get(name, ABSENT), self._starts.get(name, ())
        if type(value) is list and type(before) is list and len(value) == len(before):
            count = len(start) if all(map(operator.is_, start, value)) else 0
            return alike(value[count:], before[count:])
        if type(value) is dict and type(before) is dict:
            return list(value) == list(before) and alike(list(value.values()), list(before.values()))
        return same(value, before)
