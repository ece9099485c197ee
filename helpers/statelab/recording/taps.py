"""Listen in on one task: what its node reads, returns and changes in place, and what its routers choose."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Literal, Protocol

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.errors import GraphInterrupt, GraphRecursionError, ParentCommand
from langgraph.graph.state import CompiledStateGraph

from statelab.model.copying import freeze, same
from statelab.model.records import ModelCall, Mutation, Route, Task
from statelab.model.updates import offered
from statelab.model.values import ABSENT, START, Values
from statelab.recording import versions
from statelab.recording.blueprints import branch_of
from statelab.recording.running_state import MANY_TASKS, View

if TYPE_CHECKING:
    from statelab.recording.recorder import Recorder


class Listener(Protocol):
    """Whoever is told when a graph starts: a turn for its own graph, a tap for a subgraph."""

    def recorder_for(self, graph: Any) -> "Recorder | None": ...


LISTENER: ContextVar[Listener | None] = ContextVar("statelab_listener", default=None)


class Tap:
    """Gathers one task's record while LangGraph runs it."""

    def __init__(self, task: Any, recorder: "Recorder") -> None:
        self.task, self.recorder, self.live = task, recorder, recorder.live
        self.name: str = task.name
        self.sent = task.path[0] == versions.PUSH and len(task.path) <= 3
        self.carried_over = bool(task.writes)
        self.running = self.paused = False
        self.is_unchecked = False  # It left its payload alone, so the state is compared once, when the step ends.
        self.attempts = 0
        self.returned: Any = ABSENT
        self.error: BaseException | None = None
        self.interrupts: tuple[Any, ...] = ()
        self.mutations: list[Mutation] = []
        self.routes: list[Route] = []
        self.calls: list[ModelCall] = []
        self.children: list[Recorder] = []
        self._view: View | None = None
        self.has_returned = False
        self._parts = task.proc, task.writers

    def attach(self) -> None:
        """Put the listening parts around the task's node and writers. The graph's own objects are not touched."""
        task = self.task
        first, *others = task.writers
        writers = [_Writing(first, self), *(_Routing(each, self) if branch_of(each) else each for each in others)]
        whole: Any = writers[0]
        if task.proc is not first:
            whole = with_steps(task.proc, [*task.proc.steps[: -len(writers)], *writers])
        object.__setattr__(task, "proc", _Running(whole, self))
        object.__setattr__(task, "writers", writers)

    def detach(self) -> None:
        """Undo `attach`. The task and its tap refer to each other, which would leave both to the garbage collector."""
        object.__setattr__(self.task, "proc", self._parts[0])
        object.__setattr__(self.task, "writers", self._parts[1])

    def recorder_for(self, graph: Any) -> "Recorder | None":
        child = self.recorder.child(graph) if isinstance(graph, CompiledStateGraph) else None
        if child:
            self.children.append(child)
        return child

    def record(self, writes: tuple[tuple[str, Any], ...]) -> Task:
        """The finished record, given the task's writes to the state."""
        fields = self.recorder.blueprint.fields
        dropped = {
            key: value
            for key, value in offered(self.returned).items()
            if versions.ROOT not in fields and (key not in fields or (self.name == START and not fields[key].in_input))
        }
        # LangGraph's own note of a failure knows more, such as that a cancellation was a timeout.
        error = next((value for name, value in self.task.writes if name == versions.ERROR), self.error)
        return Task(
            node=self.name,
            read=self._view.read if self._view else ABSENT,
            returned=self.returned,
            writes=writes,
            dropped=Values(dropped),
            mutations=tuple(self.mutations),
            routes=tuple(self.routes),
            subgraphs=tuple(child.as_trace() for child in self.children),
            interrupts=self.interrupts,
            error=error if isinstance(error, BaseException) else None,
            attempts=self.attempts,
            sent=self.sent,
            cached=bool(self.task.writes) and not (self.attempts or self.carried_over or error),
            carried_over=self.carried_over,
            calls=tuple(self.calls),
        )

    @contextmanager
    def attempt(self, given: Any) -> Iterator[None]:
        """Surrounds one call of the node and its writers."""
        self.attempts += 1
        self.error, self.routes, self.has_returned, self.running = None, [], False, True
        if self.attempts == 1 and self.name != START:
            self._view = View(self.live, given)
        token = LISTENER.set(self)
        try:
            yield
        except GraphInterrupt as pause:
            self.paused, self.interrupts = True, tuple(pause.args[0]) if pause.args else ()
            raise
        except ParentCommand:
            raise
        except BaseException as error:
            self.error = error
            if isinstance(error, GraphRecursionError) and self.children and self.children[-1].is_out_of_steps:
                self.children[-1].error = error  # It is raised only once the subgraph's loop has closed.
            raise
        finally:
            if not self.has_returned:
                self._check_node()
            self.running = False
            LISTENER.reset(token)

    def note_return(self, returned: Any) -> None:
        self.has_returned = True
        self._check_node()
        self.returned = self.live.snapshot_of_update(returned)

    def _check_node(self) -> None:
        if self._view is None:
            return
        self.is_unchecked = self.sent and len(self.recorder.taps) > MANY_TASKS and self._view.is_untouched()
        if not self.is_unchecked:
            self.check("node", self._view)

    def check_for_all(self, unchecked: list["Tap"]) -> None:
        """Note what these Sends changed in the state by some way other than their payloads. Any of them may have."""
        others = tuple(dict.fromkeys(tap.name for tap in unchecked if tap is not self))
        for name, (old, new) in self.live.changes().items():
            self.mutations.append(Mutation(name, old, new, "node", True, others))

    def check(self, by: Literal["node", "router", "reducer"], view: View | None = None) -> None:
        """Note what has changed in place: in the graph's state, and in the view of it that the function received."""
        leaks = self.live.changes()
        if leaks:
            others = tuple(tap.name for tap in list(self.recorder.taps.values()) if tap.running and tap is not self)
            self.mutations += [Mutation(name, old, new, by, True, others) for name, (old, new) in leaks.items()]
        for name, before, live in view.changes() if view else ():
            if name not in leaks and not any(m.field == name and same(m.after, live) for m in self.mutations):
                # A router that changes what its node has just written changes the write itself.
                leaked = any(live is value for channel, value in self.task.writes if channel == name)
                self.mutations.append(Mutation(name, before, freeze(live), by, leaked))


def with_steps(sequence: Any, steps: list[Any]) -> Any:
    """A copy of a task's sequence of node and writers, made of other steps."""
    made = object.__new__(type(sequence))
    vars(made).update(vars(sequence), steps=steps)
    return made


class _Part(Runnable[Any, Any]):
    def __init__(self, inner: Any, tap: Tap) -> None:
        self.inner, self.tap = inner, tap


class _Running(_Part):
    """The whole task."""

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        with self.tap.attempt(input):
            return self.inner.invoke(input, config, **kwargs)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        with self.tap.attempt(input):
            return await self.inner.ainvoke(input, config, **kwargs)

    async def astream(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> AsyncIterator[Any]:
        """LangGraph runs a task this way under `astream_events`, whose events would otherwise be different."""
        with self.tap.attempt(input):
            async for chunk in self.inner.astream(input, config, **kwargs):
                yield chunk


class _Writing(_Part):
    """The first writer, which receives exactly what the node returned."""

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        self.tap.note_return(input)
        return self.inner.invoke(input, config, **kwargs)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        self.tap.note_return(input)
        return await self.inner.ainvoke(input, config, **kwargs)


class _Routing(_Part):
    """A conditional edge."""

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        branch, options = self._parts()
        return branch._route(input, config, **options)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        branch, options = self._parts()
        return await branch._aroute(input, config, **options)

    def _parts(self) -> tuple[Any, dict[str, Any]]:
        tap, branch, options = self.tap, branch_of(self.inner), self.inner.kwargs
        reader, choosing = options["reader"], _Choosing(branch.path, tap)
        mapper = reader.keywords["mapper"]

        def read(config: RunnableConfig) -> Any:
            values = tap.recorder.read_for_router(tap, reader, config)
            if tap.live.has_own_reducers:
                # To show the router its node's write, LangGraph has just called the reducers on the live values.
                tap.check("reducer")
            if mapper is None:
                return values
            choosing.stored = tap.live.snapshot_of_update(values)
            return mapper(values)

        return branch._replace(path=choosing), options | {"reader": read}


class _Choosing(_Part):
    """The router function of a conditional edge."""

    stored: Any = ABSENT

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        with self._choice(input) as chosen:
            chosen.append(self.inner.invoke(input, config, **kwargs))
        return chosen[0]

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        with self._choice(input) as chosen:
            chosen.append(await self.inner.ainvoke(input, config, **kwargs))
        return chosen[0]

    @contextmanager
    def _choice(self, given: Any) -> Iterator[list[Any]]:
        tap = self.tap
        view = View(tap.live, given)
        chosen: list[Any] = []
        try:
            yield chosen
        finally:
            tap.check("router", view)
            chose = freeze(chosen[0]) if chosen else ABSENT
            tap.routes.append(Route(self.inner.get_name(), view.read, chose, self.stored))
