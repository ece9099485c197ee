"""Listen in on one task: what its node reads, returns and changes in place, and what its routers choose."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextvars import ContextVar, Token
from typing import TYPE_CHECKING, Any, Literal, Protocol

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.errors import GraphInterrupt, GraphRecursionError, ParentCommand
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Send

from statelab.model.copying import freeze, same
from statelab.model.declarations import Node
from statelab.model.records import ModelCall, Mutation, Route, Task
from statelab.model.updates import offered
from statelab.model.values import ABSENT, END, NOTHING, START, Values
from statelab.recording import versions
from statelab.recording.blueprints import branch_of
from statelab.recording.quick_records import new_route, new_task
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
        writers: list[Any] = [_Writing(first, self)]
        for writer in others:
            writers.append(_Routing(writer, self) if branch_of(writer) else writer)
        whole = writers[0]
        if task.proc is not first:
            whole = with_steps(task.proc, task.proc.steps[: -len(writers)] + writers)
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
        error = self.error
        for name, value in self.task.writes:
            if name == versions.ERROR:
                error = value  # LangGraph's own note knows more, such as that a cancellation was a timeout.
                break
        return new_task(
            node=self.name,
            read=self._view.read if self._view else ABSENT,
            returned=self.returned,
            writes=writes,
            dropped=NOTHING if self.returned is None else self._dropped(),
            mutations=tuple(self.mutations),
            routes=tuple(self.routes),
            subgraphs=tuple([child.as_trace() for child in self.children]) if self.children else (),
            interrupts=self.interrupts,
            error=error if isinstance(error, BaseException) else None,
            attempts=self.attempts,
            sent=self.sent,
            cached=bool(self.task.writes) and not (self.attempts or self.carried_over or error),
            carried_over=self.carried_over,
            calls=tuple(self.calls),
        )

    def _dropped(self) -> Values:
        """The keys that the node returned, and that LangGraph did not write."""
        fields = self.recorder.blueprint.fields
        update = self.returned if type(self.returned) is dict else offered(self.returned)
        if versions.ROOT in fields or (self.name != START and update.keys() <= fields.keys()):
            return NOTHING
        return Values(
            {
                key: value
                for key, value in update.items()
                if key not in fields or (self.name == START and not fields[key].in_input)
            }
        )

    def begin_attempt(self, given: Any) -> Token["Listener | None"]:
        """One call of the node and its writers begins. The token is for `end_attempt`."""
        self.attempts += 1
        self.error, self.routes, self.has_returned, self.running = None, [], False, True
        if self.attempts == 1 and self.name != START:
            self._view = View(self.live, given)
        return LISTENER.set(self)

    def note_raised(self, error: BaseException) -> None:
        """The attempt has raised. A pause and a jump to the parent graph are not errors."""
        if isinstance(error, GraphInterrupt):
            self.paused, self.interrupts = True, tuple(error.args[0]) if error.args else ()
            self.recorder.has_paused_taps = True
        elif not isinstance(error, ParentCommand):
            self.error = error
            if isinstance(error, GraphRecursionError) and self.children and self.children[-1].is_out_of_steps:
                self.children[-1].error = error  # It is raised only once the subgraph's loop has closed.

    def end_attempt(self, token: Token["Listener | None"]) -> None:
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
        if self.is_unchecked:
            self.recorder.has_unchecked_taps = True
        else:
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
    made.__dict__ = sequence.__dict__ | {"steps": steps}
    return made


class _Part(Runnable[Any, Any]):
    def __init__(self, inner: Any, tap: Tap) -> None:
        self.inner, self.tap = inner, tap


class _Running(_Part):
    """The whole task."""

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        token = self.tap.begin_attempt(input)
        try:
            return self.inner.invoke(input, config, **kwargs)
        except BaseException as error:
            self.tap.note_raised(error)
            raise
        finally:
            self.tap.end_attempt(token)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        token = self.tap.begin_attempt(input)
        try:
            return await self.inner.ainvoke(input, config, **kwargs)
        except BaseException as error:
            self.tap.note_raised(error)
            raise
        finally:
            self.tap.end_attempt(token)

    async def astream(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> AsyncIterator[Any]:
        """LangGraph runs a task this way under `astream_events`, whose events would otherwise be different."""
        token = self.tap.begin_attempt(input)
        try:
            async for chunk in self.inner.astream(input, config, **kwargs):
                yield chunk
        except BaseException as error:
            self.tap.note_raised(error)
            raise
        finally:
            self.tap.end_attempt(token)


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
        choice = _Choice(self.inner, self.tap)
        try:
            return choice.branch()._route(input, config, reader=choice.read, writer=choice.write)
        finally:
            choice.close()

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        choice = _Choice(self.inner, self.tap)
        try:
            return await choice.branch()._aroute(input, config, reader=choice.read, writer=choice.write)
        finally:
            choice.close()


class _Choice:
    """One use of a conditional edge. LangGraph reads the state, invokes the router, and writes where it leads."""

    def __init__(self, edge: Any, tap: Tap) -> None:
        self._branch, self._options, self._tap = branch_of(edge), edge.kwargs, tap
        self._view: View | None = None
        self._stored = self._chose = ABSENT
        self._targets: tuple[str, ...] = ()

    def branch(self) -> Any:
        """LangGraph's edge, with this object in the place of its router."""
        return self._branch._replace(path=self)

    def read(self, config: RunnableConfig) -> Any:
        tap, reader = self._tap, self._options["reader"]
        values = tap.recorder.read_for_router(tap, reader, config)
        if tap.live.has_own_reducers:
            # To show the router its node's write, LangGraph has just called the reducers on the live values.
            tap.check("reducer")
        mapper = reader.keywords["mapper"]
        if mapper is None:
            return values
        self._stored = tap.live.snapshot_of_update(values)
        return mapper(values)

    def invoke(self, given: Any, config: RunnableConfig) -> Any:
        self._view = View(self._tap.live, given)
        try:
            answer = self._branch.path.invoke(given, config)
        finally:
            self._tap.check("router", self._view)
        self._chose = freeze(answer)
        return answer

    async def ainvoke(self, given: Any, config: RunnableConfig) -> Any:
        self._view = View(self._tap.live, given)
        try:
            answer = await self._branch.path.ainvoke(given, config)
        finally:
            self._tap.check("router", self._view)
        self._chose = freeze(answer)
        return answer

    def write(self, destinations: Sequence[Any], static: bool) -> Any:
        self._targets = _targets_of(destinations, self._tap.recorder.blueprint.nodes)
        return self._options["writer"](destinations, static)

    def close(self) -> None:
        """Add the route to the task's, if the router was called."""
        if self._view is not None:
            name = self._branch.path.get_name()
            self._tap.routes.append(new_route(name, self._view.read, self._chose, self._targets, self._stored))


def _targets_of(destinations: Sequence[Any], nodes: Mapping[str, Node]) -> tuple[str, ...]:
    """The names as LangGraph reads them. It only logs a warning about one that is not a node's."""
    targets = []
    for each in destinations:
        if isinstance(each, Send):
            if isinstance(each.node, str) and each.node in nodes:
                targets.append(nodes[each.node].name)
        elif each == END:
            targets.append(END)
        elif (name := format(each)) in nodes:
            targets.append(name)
    return tuple(targets)
