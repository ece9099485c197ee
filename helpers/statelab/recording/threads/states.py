"""The state that a checkpoint holds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from statelab.model.copying import freeze
from statelab.model.values import ABSENT, Values
from statelab.recording import versions
from statelab.recording.blueprints import value_of
from statelab.recording.threads.layouts import Layout
from statelab.recording.threads.saved_checkpoints import Saved
from statelab.recording.threads.sharing import shared


class State(NamedTuple):
    """The fields as a node would see them, and as their channels store them. The two differ for a custom channel."""

    values: Mapping[str, Any]
    stored: Mapping[str, Any]


class States:
    """Reads the states of one graph's checkpoints. Each shares what it can with the state before it."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        starts = {name: each.start for name, each in layout.fields.items() if each.start is not ABSENT}
        self.empty = State(Values(starts), {})
        self._known: dict[Saved, State] = {}

    def of(self, saved: Saved) -> State:
        """The state in a checkpoint. A `DeltaChannel` is rebuilt from the writes since its last snapshot."""
        unread = []
        earlier: Saved | None = saved
        while earlier and earlier not in self._known:
            unread.append(earlier)
            earlier = earlier.parent
        for each in reversed(unread):
            self._known[each] = self._read(each)
        return self._known[saved]

    def _read(self, saved: Saved) -> State:
        before = self._known[saved.parent] if saved.parent else self.empty
        values, stored = {}, {}
        for name in self._layout.fields:
            kept = self._stored(name, saved, before)
            if kept is ABSENT:
                is_lost = self._layout.fields[name].has_reducer and name in saved.checkpoint["channel_versions"]
                value = ABSENT if is_lost else self.empty.values.get(name, ABSENT)
            else:
                stored[name] = shared(kept, before.stored.get(name, before.values.get(name, ABSENT)))
                value = self._value(name, stored[name], before)
            if value is not ABSENT:
                values[name] = value
        return State(Values(values), stored)

    def _value(self, name: str, kept: Any, before: State) -> Any:
        if self._layout.fields[name].rule not in ("topic", "custom"):
            return kept
        value = value_of(self._layout.channels[name].from_checkpoint(kept))
        return shared(value, before.values.get(name, ABSENT))

    def _stored(self, name: str, saved: Saved, before: State) -> Any:
        if name in self._layout.unknown and name in self._layout.names.deltas:
            return ABSENT  # Between its snapshots, a DeltaChannel cannot be rebuilt without its reducer.
        kept = saved.checkpoint["channel_values"].get(name, ABSENT)
        if isinstance(kept, versions.DeltaSnapshot):
            return kept.value
        if kept is ABSENT and self._layout.fields[name].has_reducer and name in saved.checkpoint["channel_versions"]:
            return self._rebuilt(name, saved, before)
        return kept

    def _rebuilt(self, name: str, saved: Saved, before: State) -> Any:
        """A value from the one before it and the writes between. It is ABSENT if either has been deleted."""
        parent = saved.parent
        if parent is None or name not in before.values:
            return ABSENT
        if parent.checkpoint["channel_versions"].get(name) == saved.checkpoint["channel_versions"][name]:
            return before.values[name]
        writes = freeze([write for write in parent.writes if write[1] == name])
        channel = self._layout.channels[name].from_checkpoint(freeze(before.values[name]))
        if isinstance(channel, versions.DeltaChannel):
            channel.replay_writes(writes)
        else:
            # The field was a DeltaChannel when the thread ran, and has an ordinary reducer in this graph.
            for _, _, value in writes:
                channel.update([value])
        return value_of(channel)
