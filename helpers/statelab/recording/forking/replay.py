"""What a fork takes from the original run: the steps up to its own, and what those left in the thread."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from statelab.model.copying import freeze
from statelab.model.declarations import Field
from statelab.model.records import Step
from statelab.model.sameness import same
from statelab.model.values import ABSENT
from statelab.recording import versions
from statelab.recording.blueprints import value_of
from statelab.recording.private_storage import PrivateStorage

# A channel of these kinds may hold something other than what it is given.
_PARTICULAR_RULES = ("custom", "topic", "delta")


@dataclass(frozen=True)
class Replay:
    """The recorded steps of one turn, up to that of the fork, and the values that the fork sets."""

    steps: Sequence[Step]
    edits: Mapping[str, Any]
    storage_after: PrivateStorage  # The threads as the original turn left them.

    def prepare(self, storage: PrivateStorage) -> None:
        """Give the new threads what the skipped nodes would have put there."""
        schedule = self.steps[-1]._schedule
        if schedule:
            storage.take_memory(self.storage_after, schedule.ended)

    def last_written(self) -> dict[str, Any]:
        """Each field's value as it was last written or set. A change made in place since then is not in it."""
        written = dict(self.steps[0].before)
        for step in self.steps:
            last_merges = {merge.field: merge for merge in step.merges}
            written |= {name: merge.result for name, merge in last_merges.items()}
            written |= step.edits
        return written | dict(self.edits)


def channel_holding(spec: Any, field: Field, value: Any) -> Any:
    """A channel like `spec` that holds a copy of `value`, or a ValueError if it cannot."""
    refusal = f"{field.name!r} is kept by a {field.label}, which cannot be set to this {type(value).__name__}."
    stored = versions.MISSING if value is ABSENT else freeze(value)
    try:
        channel = spec.from_checkpoint(stored)
        if field.rule == "untracked":
            channel.value = stored  # It is never saved, so it takes nothing from a checkpoint.
        held = value_of(channel)
    except Exception as error:
        raise ValueError(refusal) from error
    is_empty_topic = held is ABSENT and same(value, [])
    if field.rule in _PARTICULAR_RULES and not same(held, value) and not is_empty_topic:
        raise ValueError(refusal)
    return channel
