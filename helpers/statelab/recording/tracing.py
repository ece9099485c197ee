"""Run a real graph and return its trace."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver

from statelab.model.copying import freeze
from statelab.model.records import Trace
from statelab.recording.blueprints import Reducers, needs_loop, require_graph, swap_rules
from statelab.recording.forking.forks import forkable
from statelab.recording.private_storage import PrivateSaver, PrivateStorage, kind_of
from statelab.recording.probe import require_fit
from statelab.recording.run_plan import RunPlan, Setup, Turn
from statelab.recording.turns import Player

_OWN_THREAD = "statelab"


def trace(
    graph: Any,
    *inputs: Any,
    config: Mapping[str, Any] | None = None,
    context: Any = None,
    reducers: Reducers | None = None,
    max_steps: int = 500,
) -> Trace:
    """Run `graph` as `invoke` would, and record every step.

    Several inputs are turns on one thread, in order: dicts, `Command(resume=...)` or None. If `config` names a
    thread, the run starts from a copy of it. `reducers={"log": operator.add, "n": None}` swaps merge rules for this run
    alone. A turn that is still going after `max_steps` steps is stopped. If the graph raises, the exception is the
    trace's `error`. Your graph, inputs and checkpointer are left as they were.
    """
    require_fit(_record)
    return _record(graph, inputs, config, context, reducers, max_steps)


async def atrace(
    graph: Any,
    *inputs: Any,
    config: Mapping[str, Any] | None = None,
    context: Any = None,
    reducers: Reducers | None = None,
    max_steps: int = 500,
) -> Trace:
    """As `trace`, but by `ainvoke` on the caller's loop: for nodes, tools or checkpointers that are tied to it."""
    require_fit(_record)
    plan, has_thread = _plan(graph, inputs, config, context, reducers, max_steps)
    if has_thread and (saver := plan.savers[0]):
        await saver.aload()
    return forkable(await Player(replace(plan, setup=replace(plan.setup, is_async=True))).aplay())


def with_memory(graph: Any) -> Any:
    """A copy of a graph that has a checkpointer, so that its interrupts can be answered."""
    return require_graph(graph).copy({"checkpointer": InMemorySaver()})


def _record(graph: Any, inputs: tuple[Any, ...], *options: Any) -> Trace:
    plan, has_thread = _plan(graph, inputs, *options)
    if has_thread and (saver := plan.savers[0]):
        saver.load()
    return forkable(Player(plan).play())


def _plan(
    graph: Any,
    inputs: tuple[Any, ...],
    config: Mapping[str, Any] | None = None,
    context: Any = None,
    reducers: Reducers | None = None,
    max_steps: int = 500,
) -> tuple[RunPlan, bool]:
    """The run to be made, and whether it names one of the user's threads."""
    graph = require_graph(graph)
    if not inputs:
        raise TypeError("Give the graph an input, as you would give `invoke`: sl.trace(graph, {}).")
    if type(max_steps) is not int or max_steps < 1:
        raise ValueError(f"max_steps must be a whole number of at least 1, not {max_steps!r}.")
    if config is not None and not (isinstance(config, Mapping) and isinstance(config.get("configurable", {}), Mapping)):
        raise TypeError("config must be a dict, such as {'configurable': {'thread_id': 'one'}}.")
    blueprint, channels = swap_rules(graph, {} if reducers is None else reducers)
    config = dict(config or {})
    places = (config.get("configurable", {}), config, (graph.config or {}).get("configurable", {}))
    thread = next((place["thread_id"] for place in places if "thread_id" in place), None)
    model = graph.checkpointer if isinstance(graph.checkpointer, BaseCheckpointSaver) else None
    saver = PrivateSaver(model, _OWN_THREAD if thread is None else thread) if model else None
    setup = Setup(
        graph=graph,
        blueprint=blueprint,
        channels=channels,
        config=config,
        context=context,
        max_steps=max_steps,
        checkpointer=kind_of(model) if model else None,
        storage=PrivateStorage(),
        is_async=needs_loop(graph),
    )
    return RunPlan(setup, tuple(Turn(freeze(given)) for given in inputs), (saver,)), thread is not None
