"""The checkpoints of one thread, and how they follow from each other."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from langgraph.checkpoint.base import CheckpointTuple

from statelab.recording import versions

# A namespace such as "plan:<task id>|search:<task id>" has a part for each level of subgraph.
LEVEL_SEPARATOR = "|"
_TASK_SEPARATOR = ":"


@dataclass(eq=False)
class Saved:
    """One checkpoint. Its `writes` were made after it, by the tasks that started from it."""

    id: str
    namespace: str
    checkpoint: Any
    metadata: dict[str, Any]
    writes: list[tuple[str, str, Any]]  # The task's id, the channel and the value.
    parent_id: str | None
    parent: "Saved | None" = None
    children: list["Saved"] = field(default_factory=list)  # Oldest first.

    @property
    def source(self) -> str | None:
        """What made it: "input", "loop", "update" or "fork". An empty one that only carries writes has None."""
        return self.metadata.get("source")

    @property
    def step(self) -> int:
        """LangGraph's number for the step that made it."""
        return int(self.metadata.get("step", -1))

    @property
    def previous(self) -> "Saved | None":
        """The checkpoint whose history this one continues.

        `update_state(as_node="__copy__")` saves its copy beside the original, and not after it.
        """
        if self.source == "fork" and self.parent:
            for other in self.parent.children:
                is_original = other.checkpoint["channel_versions"] == self.checkpoint["channel_versions"]
                if is_original and other.step == self.step - 1:
                    return other
        return self.parent if self.parent and self.parent.source else None

    @property
    def ran_on(self) -> bool:
        """Whether the tasks that were due here completed their step, on any branch."""
        return any(child.source == "loop" for child in self.children)

    @property
    def ran_on_after_resume(self) -> bool:
        """Whether they did so only after the run had stopped here."""
        return any(child.source == "loop" and self.was_resumed_before(child) for child in self.children)

    def was_resumed_before(self, following: "Saved") -> bool:
        """Whether an `invoke` resumed between the two. LangGraph notes the versions at which it last resumed."""
        seen, seen_later = self.checkpoint["versions_seen"], following.checkpoint["versions_seen"]
        return bool(seen.get(versions.INTERRUPT, {}) != seen_later.get(versions.INTERRUPT, {}))

    def written_before(self, following: "Saved") -> set[str]:
        """The channels that got a new version between the two."""
        earlier, later = self.checkpoint["channel_versions"], following.checkpoint["channel_versions"]
        return {name for name, version in later.items() if version != earlier.get(name)}

    def arrived_at(self, join: str) -> set[str]:
        """The nodes that have reached a join."""
        kept = self.checkpoint["channel_values"].get(join, set())
        # The join of a deferred node holds a pair: who has arrived, and whether the other nodes have finished.
        return set(kept[0] if isinstance(kept, list | tuple) else kept)

    def lineage(self) -> list["Saved"]:
        """The checkpoints that lead to this one, oldest first, and this one."""
        line = [self]
        while earlier := line[-1].previous:
            line.append(earlier)
        return line[::-1]


class SavedThread:
    """Every checkpoint of a thread: the graph's own, and those of its subgraphs."""

    def __init__(self, listed: Iterable[CheckpointTuple]) -> None:
        everything = sorted(map(_as_saved, listed), key=lambda saved: saved.id)
        by_place = {(saved.namespace, saved.id): saved for saved in everything}
        self.own = [saved for saved in everything if not saved.namespace and saved.source]
        self._calls: dict[tuple[str, ...], dict[int, list[Saved]]] = {}
        for saved in everything:
            if saved.parent_id and saved.parent_id < saved.id:
                saved.parent = by_place.get((saved.namespace, saved.parent_id))
            if saved.parent:
                saved.parent.children.append(saved)
            if saved.namespace and saved.source:
                caller, number = _caller_of(saved)
                self._calls.setdefault(caller, {}).setdefault(number, []).append(saved)
        _remove_early_arrivals(everything)

    def heads(self) -> list[Saved]:
        """The last checkpoint of each branch, newest first."""
        continued = {saved.previous for saved in self.own}
        return [saved for saved in reversed(self.own) if saved not in continued]

    def subgraph_runs(self, start: Saved, task_id: str, node: str, until: str | None) -> Iterator[list[Saved]]:
        """The checkpoints of each graph that a task called, in the order of the calls.

        Checkpoints that are newer than `until` belong to another branch, which ran the same task again.
        """
        calls = [*self._calls.get((task_id,), {}).items(), *self._calls.get((start.id, node), {}).items()]
        for _, checkpoints in sorted(calls, key=lambda call: call[0]):
            in_time = [saved for saved in checkpoints if until is None or saved.id < until]
            if in_time:
                yield _lineage_within(in_time)


def _remove_early_arrivals(checkpoints: list[Saved]) -> None:
    """Take out of each join the nodes that reached it only after the checkpoint. These are given oldest first.

    LangGraph saves a checkpoint while the next steps run, and those add to the very set that is being saved.
    """
    last_arrival = {
        (saved.namespace, channel, node): saved.id
        for saved in checkpoints
        for _, channel, node in saved.writes
        if channel.startswith(versions.JOIN)
    }
    if not last_arrival:
        return
    for saved in checkpoints:
        parent = saved.parent
        if parent is None or saved.source not in ("loop", "input") or saved.step != parent.step + 1:
            continue
        values = dict(saved.checkpoint["channel_values"])
        for join in [name for name in values if name.startswith(versions.JOIN)]:
            arrived = saved.arrived_at(join)
            unexplained = arrived - _arrivals_between(parent, saved, join)
            arrived -= {node for node in unexplained if last_arrival.get((saved.namespace, join, node), "") >= saved.id}
            values[join] = (arrived, values[join][1]) if isinstance(values[join], list | tuple) else arrived
        saved.checkpoint = {**saved.checkpoint, "channel_values": values}


def _arrivals_between(earlier: Saved, later: Saved, join: str) -> set[str]:
    """The nodes that reached a join in the step between two checkpoints, and those that it still held from before."""
    new = {node for _, channel, node in earlier.writes if channel == join}
    target = join.rpartition(":")[2]
    seen, seen_later = (saved.checkpoint["versions_seen"].get(target, {}).get(join) for saved in (earlier, later))
    held = earlier.arrived_at(join)
    # A full join is emptied when its node runs. The name of its channel lists every node that it needs.
    needed = join.removeprefix(versions.JOIN).rpartition(":")[0].split("+")
    was_emptied = seen != seen_later and set(needed) <= set("+".join(held).split("+"))
    return new if was_emptied else held | new


def _lineage_within(checkpoints: list[Saved]) -> list[Saved]:
    """The line to the newest of these checkpoints, without those that earlier calls of the same subgraph made."""
    members = set(checkpoints)
    line = [checkpoints[-1]]
    while (earlier := line[-1].previous) and earlier in members:
        line.append(earlier)
    return line[::-1]


def _as_saved(listed: CheckpointTuple) -> Saved:
    place = listed.config["configurable"]
    return Saved(
        id=place["checkpoint_id"],
        namespace=place.get("checkpoint_ns", ""),
        checkpoint=listed.checkpoint,
        metadata=dict(listed.metadata or {}),
        writes=list(listed.pending_writes or ()),
        parent_id=listed.parent_config["configurable"].get("checkpoint_id") if listed.parent_config else None,
    )


def _caller_of(saved: Saved) -> tuple[tuple[str, ...], int]:
    """Which task called the subgraph that made this checkpoint, and how many it had called before.

    The namespace of a subgraph with `checkpointer=True` has no task id. Its caller is known by the node's name and
    the checkpoint from which that node started.
    """
    parts = saved.namespace.split(LEVEL_SEPARATOR)
    number = int(parts.pop()) if len(parts) > 1 and parts[-1].isdecimal() else 0
    node, _, task_id = parts[-1].partition(_TASK_SEPARATOR)
    if task_id:
        return (task_id,), number
    parents = {name: place for name, place in saved.metadata.get("parents", {}).items() if name != saved.namespace}
    nearest = max(parents, key=lambda name: (name.count(LEVEL_SEPARATOR), len(name)), default="")
    return (parents.get(nearest, ""), node), number
