"""The joins that are waiting at a checkpoint, or at a pause after it."""

from langgraph.channels.named_barrier_value import NamedBarrierValue

from statelab.model.records import Join
from statelab.recording.joins import waiting_joins
from statelab.recording.threads.layouts import Layout
from statelab.recording.threads.rounds import Round
from statelab.recording.threads.saved_checkpoints import Saved


def joins_at(saved: Saved, layout: Layout, pause: Round | None = None) -> tuple[Join, ...]:
    """A checkpoint holds the nodes that have arrived at each join. At a pause, so have the tasks that finished."""
    barriers = {}
    for name in layout.names.joins:
        needed, arrived = layout.needed_by(name), saved.arrived_at(name)
        if pause:
            has_started = arrived == needed and any(task.node == name.rpartition(":")[2] for task in pause.tasks)
            finished = needed.intersection(pause.nodes("done"))
            arrived = finished if has_started else arrived | finished
        barriers[name] = NamedBarrierValue(str, needed).from_checkpoint(arrived)
    return waiting_joins(barriers, list(barriers), layout.blueprint.nodes)
