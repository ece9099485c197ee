"""The joins that are waiting at a checkpoint."""

from langgraph.channels.named_barrier_value import NamedBarrierValue

from statelab.model.records import Join
from statelab.recording.joins import join_channels, waiting_joins
from statelab.recording.threads.layouts import Layout
from statelab.recording.threads.saved_checkpoints import Saved


def joins_at(saved: Saved, layout: Layout) -> tuple[Join, ...]:
    """A checkpoint holds the nodes that have arrived at each join. The graph tells which are needed."""
    values = saved.checkpoint["channel_values"]
    barriers = {}
    for name in join_channels(values, layout.fields):
        kept = values[name]
        # The join of a deferred node holds a pair: who has arrived, and whether the other nodes have finished.
        arrived = kept[0] if isinstance(kept, list | tuple) else kept
        barriers[name] = NamedBarrierValue(str, layout.needed_by(name)).from_checkpoint(arrived)
    return waiting_joins(barriers, list(barriers), layout.blueprint.nodes)
