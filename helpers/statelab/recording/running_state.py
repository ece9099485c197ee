"""The state of a running graph, and the views of it that nodes and routers are handed."""

import operator
import threading
from collections.abc import Collection, Container, Iterator, Mapping
from typing import Any

from statelab.model.declarations import Field
from statelab.model.records import Uncopied
from statelab.model.sameness import same
from statelab.model.updates import entries
from statelab.model.values import ABSENT, Values
from statelab.recording.channel_watch import REPLACING, is_pure
from statelab.recording.field_snapshots import Borrowed, Copies, FieldSnapshot, alike

# After each node the whole state is compared with its snapshot. In a step of more tasks than this, that would take time
# in proportion to the tasks times the state. So Sends that leave their payload untouched share one comparison.
MANY_TASKS = 16

# The rules under which nothing but a write changes a field when a step ends.
_SETTLED = ("replace", "reducer", "delta")


class RunningState:
    """Keeps a snapshot of each field beside its channel."""

    def __init__(self, channels: dict[str, Any], fields: Mapping[str, Field]) -> None:
        self.channels = channels
        self._uncopied: dict[Uncopied, None] = {}  # Used as a set that keeps its order.
        self._reported = 0
        earlier: dict[int, Any] = {}
        self.snapshots = {name: FieldSnapshot(Copies(name, earlier, self._uncopied)) for name in fields}
        self._other_copies = Copies("", earlier, {})  # For values that belong to no field, which are not reported.
        self.has_own_reducers = not all(is_pure(field.reducer) for field in fields.values())
        self._settled = {name for name, field in fields.items() if field.rule in _SETTLED}
        self._replaced = {name for name, field in fields.items() if field.rule in REPLACING}
        self._lock = threading.Lock()  # Parallel nodes run on threads.

    def changes(self, skip: Container[str] = ()) -> dict[str, tuple[Any, Any]]:
        """Bring the snapshots up to date. Return (old, new) for each field that was different."""
        found = {}
        with self._lock:
            for name, snapshot in self.snapshots.items():
                if name in skip:
                    continue
                # This runs for every field after every node, so the commonest case makes no call of ours.
                channel, old = self.channels[name], snapshot.frozen
                live = channel.get() if channel.is_available() else ABSENT
                if live is old and live is snapshot.live:
                    continue
                new = snapshot.look(live)
                if new is not old:
                    found[name] = old, new
        return found

    def merged(self, written: Collection[str]) -> None:
        """Bring the snapshots up to date after a step's merges. The watches have done so for the `written` fields."""
        if self._replaced.issuperset(written):
            self.changes(skip=self._settled)
        else:
            # A reducer has run, and it may have edited an object that another field holds too.
            self.changes(skip=self._settled.intersection(written))

    def values(self) -> Values:
        """The fields that have a value, as last seen."""
        return Values(
            {name: snapshot.frozen for name, snapshot in self.snapshots.items() if snapshot.frozen is not ABSENT}
        )

    def newly_uncopied(self) -> tuple[Uncopied, ...]:
        """The values that could not be copied, but for those that an earlier call returned."""
        new = tuple(self._uncopied)[self._reported :]
        self._reported += len(new)
        return new

    def borrow(self, values: Mapping[Any, Any]) -> dict[Any, Borrowed]:
        """A snapshot of each value, sharing what it can with that of the field of the same name."""
        snapshots = self.snapshots
        with self._lock:
            return {
                name: snapshots[name].borrow(value) if name in snapshots else (self._other_copies.of(value), 0)
                for name, value in values.items()
            }

    def snapshot(self, name: str, value: Any) -> Any:
        """A snapshot of a value written to a field, sharing what it can with that of the field."""
        with self._lock:
            return self.snapshots[name].borrow(value)[0]

    def snapshot_of_update(self, update: Any) -> Any:
        """A snapshot of an input, or of what a node returned."""
        if type(update) is dict:
            return {name: frozen for name, (frozen, _) in self.borrow(update).items()}
        return self._other_copies.of(update)


class View:
    """What a node or router was handed, remembered so that its changes to it can be found afterwards."""

    def __init__(self, state: RunningState, given: Any) -> None:
        self._state, self._given, self._handed = state, given, entries(given)
        if self._handed is None:
            self.read = state.snapshot_of_update(given)
            return
        borrowed = state.borrow(self._handed)
        self.read = Values({name: frozen for name, (frozen, _) in borrowed.items()})
        # A router's list begins with the state's own items. Edits inside those are found in the state, not here.
        self._starts = {name: self._handed[name][:count] for name, (_, count) in borrowed.items() if count}

    def is_untouched(self) -> bool:
        """Whether all that was handed over is as it was, including the parts that belong to the state."""
        if self._handed is None:
            return same(self._given, self.read)
        return alike(entries(self._given), dict(self.read))

    def changes(self) -> Iterator[tuple[Any, Any, Any]]:
        """(name, snapshot before, live value now) for each entry changed in the view alone."""
        if self._handed is None:
            return
        now, snapshots = entries(self._given) or {}, self._state.snapshots
        for name in self._handed | now:
            value = now.get(name, ABSENT)
            is_the_states_own = name in snapshots and value is snapshots[name].live
            if is_the_states_own and value is self._handed.get(name, ABSENT):
                continue
            if not self._is_unchanged(name, value):
                yield name, self.read.get(name, ABSENT), value

    def _is_unchanged(self, name: Any, value: Any) -> bool:
        before, start = self.read.get(name, ABSENT), self._starts.get(name)
        if start and type(value) is list and len(value) == len(before) and all(map(operator.is_, start, value)):
            return alike(value[len(start) :], before[len(start) :])
        return alike(value, before)
