"""Read the channels in which LangGraph counts who has reached an edge from a list of nodes."""

from collections.abc import Collection, Mapping
from typing import Any

from statelab.model.records import Join
from statelab.recording import versions


def join_channels(channels: Mapping[str, Any], fields: Collection[str]) -> list[str]:
    """The name of each such channel. It ends with a colon and the node that the edge leads to."""
    return [name for name in channels if name.startswith(versions.JOIN) and name not in fields]


def waiting_joins(channels: Mapping[str, Any], names: list[str], nodes: Collection[str]) -> tuple[Join, ...]:
    """The joins that have heard from some of their nodes, but not from all. Names are in the order of `nodes`."""
    joins = []
    for name in names:
        needed, seen = channels[name].names, channels[name].seen
        if seen and seen != needed:
            arrived = tuple(node for node in nodes if node in seen)
            missing = tuple(node for node in nodes if node in needed and node not in seen)
            joins.append(Join(name.rpartition(":")[2], arrived, missing))
    # LangGraph keeps these edges in a set, whose order changes from one start of Python to the next.
    return tuple(sorted(joins, key=lambda join: (join.node, join.arrived, join.missing)))
