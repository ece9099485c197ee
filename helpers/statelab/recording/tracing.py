"""Run a real graph and return its trace."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver

from statelab.model.copying import freeze
from statelab.model.records import ModelCall, Trace
from statelab.recording.blueprints import Graph, Reducers, needs_loop, require_graph, swap_rules
from statelab.recording.forking.forks import forkable
from statelab.recording.forking.reuse import calls_in
from statelab.recording.invoke_options import require_options
from statelab.recording.private_storage import PrivateStorage
from statelab.recording.probe import require_fit
from statelab.recording.run_plan import RunPlan, Setup, Turn
from statelab.recording.turns import Player

# Each hook of a middleware is a step of its own, so an agent with three middlewares can take six steps for one model
# call. This allows such an agent over 800 calls, and still stops an endless loop before LangGraph's own limit does.
DEFAULT_MAX_STEPS = 5_000


def trace(
    graph: Any,
    *inputs: Any,
    config: Mapping[str, Any] | None = None,
    context: Any = None,
    reducers: Reducers | None = None,
    max_steps: int = DEFAULT_MAX_STEPS,
    _reuse: Trace | None = None,
    **options: Any,
) -> Trace:
    """Run `graph` as `invoke` would, and record every step.

    Several inputs are turns on one thread, in order: dicts, `Command(resume=...)` or None. If `config` names a
    thread, the run starts from a copy of it. `reducers={"log": operator.add, "n": None}` swaps merge rules for this run
    alone. A turn that is still going after `max_steps` steps is stopped. Other options, such as `interrupt_before` and
    `durability`, go to `invoke` on every turn. If the graph raises, the exception is the trace's `error`. Your graph,
    inputs and checkpointer are left as they were.
    """
    require_fit(_trial_run)
    return _run(_plan(graph, inputs, config, context, reducers, max_steps, options), _reusable_calls(_reuse))


async def atrace(
    graph: Any,
    *inputs: Any,
    config: Mapping[str, Any] | None = None,
    context: Any = None,
    reducers: Reducers | None = None,
    max_steps: int = DEFAULT_MAX_STEPS,
    _reuse: Trace | None = None,
    **options: Any,
) -> Trace:
    """As `trace`, but by `ainvoke` on the caller's loop: for nodes, tools or checkpointers that are tied to it."""
    require_fit(_trial_run)
    plan = _plan(graph, inputs, config, context, reducers, max_steps, options)
    plan = replace(plan, setup=replace(plan.setup, is_async=True))
    await plan.storages[0].aload()
    return forkable(await Player(plan, reusable=_reusable_calls(_reuse)).aplay())


def with_memory(graph: Any) -> Any:
    """A copy of a graph that has a checkpointer, so that its interrupts can be answered."""
    return require_graph(graph).copy({"checkpointer": InMemorySaver()})


def _trial_run(graph: Any, inputs: tuple[Any, ...]) -> Trace:
    return _run(_plan(graph, inputs, None, None, None, DEFAULT_MAX_STEPS, {}))


def _reusable_calls(earlier: Trace | None) -> Iterable[ModelCall]:
    """`_reuse` is for the explorer. It is an earlier trace of the graph, whose replies answer unchanged requests."""
    return () if earlier is None else calls_in(earlier.steps)


def _run(plan: RunPlan, reusable: Iterable[ModelCall] = ()) -> Trace:
    plan.storages[0].load()
    return forkable(Player(plan, reusable=reusable).play())


def _plan(
    graph: Any,
    inputs: tuple[Any, ...],
    config: Mapping[str, Any] | None,
    context: Any,
    reducers: Reducers | None,
    max_steps: int,
    options: dict[str, Any],
) -> RunPlan:
    """The run to be made. Bad arguments are refused here, before anything runs."""
    graph = require_graph(graph)
    require_options(graph, options)
    if not inputs:
        raise TypeError("Give the graph an input, as you would give `invoke`: sl.trace(graph, {}).")
    if type(max_steps) is not int or max_steps < 1:
        raise ValueError(f"max_steps must be a whole number of at least 1, not {max_steps!r}.")
    config = _checked_config(config)
    blueprint, channels = swap_rules(graph, {} if reducers is None else reducers)
    thread = _named_thread(graph, config)
    storage = PrivateStorage(graph, thread)
    setup = Setup(
        graph=graph,
        blueprint=blueprint,
        channels=channels,
        config=config,
        thread_id=None if thread is None else str(thread),
        context=context,
        options={name: value.copy() if type(value) is list else value for name, value in options.items()},
        max_steps=max_steps,
        checkpointer=storage.saver.kind if storage.saver else None,
        is_async=needs_loop(graph),
    )
    return RunPlan(setup, tuple(Turn(freeze(given)) for given in inputs), (storage,))


def _checked_config(config: Any) -> dict[str, Any]:
    if config is None:
        return {}
    if not isinstance(config, Mapping) or not isinstance(config.get("configurable", {}), Mapping):
        raise TypeError("config must be a dict, such as {'configurable': {'thread_id': 'one'}}.")
    return dict(config)


def _named_thread(graph: Graph, config: Mapping[str, Any]) -> Any:
    """The id of the user's thread, from any of the places where LangGraph looks for it, or None."""
    bound = graph.config or {}
    for place in (config.get("configurable", {}), config, bound.get("configurable", {})):
        if "thread_id" in place:
            return place["thread_id"]
    return None
