"""What a trace keeps so that it can be forked or continued."""

from dataclasses import dataclass
from typing import Any

from statelab.model.declarations import Blueprint
from statelab.model.records import Checkpointer
from statelab.recording.blueprints import Graph
from statelab.recording.private_storage import PrivateStorage


@dataclass(frozen=True)
class Setup:
    """Everything about a run but its inputs."""

    graph: Graph
    blueprint: Blueprint
    channels: dict[str, Any]
    config: dict[str, Any]
    thread_id: str | None  # The user's thread, if the config names one.
    context: Any
    options: dict[str, Any]  # The other keywords of `invoke`.
    max_steps: int
    checkpointer: Checkpointer | None
    is_async: bool


@dataclass(frozen=True)
class Turn:
    """An input, and the ids of the interrupts that were waiting when it was given."""

    input: Any
    interrupt_ids: tuple[str, ...] = ()
    follows_error: bool = False  # It was given after a turn that failed, so a failure does not keep it from running.


@dataclass(frozen=True)
class RunPlan:
    """How a trace came about. `storages[n]` holds the threads before turn n, and the last holds them at the end."""

    setup: Setup
    turns: tuple[Turn, ...]  # These include any that an error kept from running.
    storages: tuple[PrivateStorage, ...]
    is_stuck: bool = False  # A router refused a fork's values, which left nothing to go on from.
