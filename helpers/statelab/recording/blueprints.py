"""Read what a compiled graph declares: its fields and their rules, its nodes and edges."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from langgraph.channels import AnyValue, BinaryOperatorAggregate, EphemeralValue, LastValue, Topic, UntrackedValue
from langgraph.channels.base import BaseChannel
from langgraph.graph.message import add_messages
from langgraph.graph.state import CompiledStateGraph, StateGraph
from pydantic import BaseModel

from statelab.model.copying import freeze
from statelab.model.declarations import Blueprint, Edge, Field, Node, Rule, require_fields
from statelab.model.values import ABSENT, END, START, Values
from statelab.recording import versions

Graph = CompiledStateGraph[Any, Any, Any, Any]
Reducers = Mapping[str, Callable[[Any, Any], Any] | None]

_KNOWN: WeakKeyDictionary[Graph, Blueprint] = WeakKeyDictionary()


def require_graph(graph: Any) -> Graph:
    """The graph, or a TypeError that says what to pass."""
    if isinstance(graph, CompiledStateGraph):
        return graph
    if isinstance(graph, StateGraph):
        raise TypeError("This graph is still a builder. Call .compile() on it and pass the result.")
    raise TypeError(
        f"Expected a compiled graph, as StateGraph(...).compile() returns, but got a {type(graph).__name__}."
    )


def blueprint_of(graph: Graph) -> Blueprint:
    """What the graph declares."""
    if graph not in _KNOWN:
        _KNOWN[graph] = _read(graph)
    return _KNOWN[graph]


def swap_rules(graph: Graph, reducers: Reducers) -> tuple[Blueprint, dict[str, Any]]:
    """The graph's blueprint and channels, with these fields merged by other reducers (None: replace)."""
    blueprint = blueprint_of(graph)
    if not isinstance(reducers, Mapping):
        raise TypeError("reducers must be a dict from a field's name to a function, or to None for replace.")
    require_fields(reducers, blueprint.fields)
    fields, channels = dict(blueprint.fields), dict(graph.channels)
    for name, reducer in reducers.items():
        if reducer is not None and not callable(reducer):
            raise TypeError(f"The reducer for {name!r} must be a function (left, right) -> new, or None for replace.")
        kind = fields[name].type
        channel = channels[name] = LastValue(kind) if reducer is None else BinaryOperatorAggregate(kind, reducer)
        channel.key = name
        fields[name] = dataclasses.replace(fields[name], **_rule_of(channel), swapped=True)
    return (dataclasses.replace(blueprint, fields=Values(fields)) if reducers else blueprint), channels


def name_of(function: Any) -> str:
    """A function's name, as its user would write it."""
    if isinstance(function, functools.partial):
        return name_of(function.func)
    if _is_add_messages(function):
        return "add_messages"
    name: str = getattr(function, "__name__", type(function).__name__)
    return f"operator.{name}" if getattr(function, "__module__", "") == "_operator" else name.strip("<>")


def _is_add_messages(function: Any) -> bool:
    if isinstance(function, functools.partial):
        return _is_add_messages(function.func)
    # LangGraph wraps the function, and `add_messages(format=...)` gives a partial of the one inside.
    return function is add_messages or getattr(function, "__name__", "") in ("add_messages", "_add_messages")


def value_of(channel: BaseChannel[Any, Any, Any]) -> Any:
    """What a channel holds, or ABSENT."""
    return channel.get() if channel.is_available() else ABSENT


def branch_of(writer: Any) -> Any:
    """The conditional edge behind one of a node's writers, if it is one."""
    owner = getattr(getattr(writer, "func", None), "__self__", None)
    return owner if type(owner) is versions.BranchSpec else None


def needs_loop(graph: Any) -> bool:
    """Whether the graph, or one inside it, has a part that only `ainvoke` can run."""
    for node in getattr(graph, "nodes", {}).values():
        parts = [node.bound, *(branch.path for branch in map(branch_of, node.writers) if branch)]
        if versions.has_timeout(node) or any(getattr(p, "afunc", None) and not getattr(p, "func", None) for p in parts):
            return True
        if any(map(needs_loop, node.subgraphs)):
            return True
    return False


def _read(graph: Graph) -> Blueprint:
    builder = graph.builder
    schemas = [builder.state_schema, *builder.schemas]
    hints: dict[str, Any] = {}
    for schema in reversed(schemas):
        hints |= typing.get_type_hints(schema, include_extras=True) if inspect.isclass(schema) else {}
    fields = {}
    for name in filter(graph.channels.__contains__, builder.channels):
        channel = graph.channels[name]
        assert isinstance(channel, BaseChannel)
        annotation = hints.get(name, channel.typ)
        fields[name] = Field(
            name=name,
            **_rule_of(channel),
            annotation=annotation,
            type=_bare(annotation),
            default=_default(builder.state_schema, name),
            in_input=name in builder.schemas[builder.input_schema],
            in_output=name in builder.schemas[builder.output_schema],
            private=name not in builder.schemas[builder.state_schema],
        )
    nodes = {
        name: Node(
            name=name,
            reads=(node.channels,) if isinstance(node.channels, str) else tuple(node.channels),
            schema=builder.nodes[name].input_schema,
            function=getattr(node.bound, "func", None) or getattr(node.bound, "afunc", None),
            deferred=builder.nodes[name].defer,
            has_subgraph=bool(node.subgraphs),
        )
        for name, node in graph.nodes.items()
        if name != START
    }
    routers = [(name, branch) for name, node in graph.nodes.items() for branch in map(branch_of, node.writers)]
    return Blueprint(
        name=graph.get_name(),
        fields=Values(fields),
        nodes=Values(nodes),
        edges=_in_node_order(set(_edges(graph)), list(graph.nodes)),
        open_routers=tuple(name for name, branch in routers if branch and not branch.ends),
        state_schema=builder.state_schema,
        input_schema=builder.input_schema,
        output_schema=builder.output_schema,
        langgraph_version=versions.INSTALLED_VERSION,
        features=versions.FEATURES,
    )


def _rule_of(channel: BaseChannel[Any, Any, Any]) -> dict[str, Any]:
    rule: Rule
    reducer, label = None, type(channel).__name__
    if isinstance(channel, BinaryOperatorAggregate):
        rule, reducer, label = "reducer", channel.operator, name_of(channel.operator)
    elif isinstance(channel, versions.DeltaChannel):
        rule, reducer = "delta", channel.reducer
    elif isinstance(channel, LastValue):
        rule, label = "replace", "replace"
    elif isinstance(channel, UntrackedValue):
        rule = "untracked"
    elif isinstance(channel, EphemeralValue | AnyValue):
        rule = "ephemeral"
    else:
        rule = "topic" if isinstance(channel, Topic) else "custom"
    start = freeze(value_of(channel.from_checkpoint(versions.MISSING)))
    return {
        "rule": rule,
        "label": label,
        "reducer": reducer,
        "start": start,
        "merges_messages": _is_add_messages(reducer),
    }


def _bare(annotation: Any) -> Any:
    while getattr(typing.get_origin(annotation), "__name__", "") in (
        "Annotated",
        "Required",
        "NotRequired",
        "ReadOnly",
    ):
        annotation = typing.get_args(annotation)[0]
    return annotation


def _default(schema: Any, name: str) -> Any:
    if inspect.isclass(schema) and issubclass(schema, BaseModel):
        info = schema.model_fields.get(name)
        if info is None or info.is_required():
            return ABSENT
        return _made_by(info.default_factory) if info.default_factory else info.default
    if dataclasses.is_dataclass(schema):
        for each in dataclasses.fields(schema):
            if each.name == name and each.default is not dataclasses.MISSING:
                return each.default
            if each.name == name:
                return _made_by(each.default_factory)
    return vars(schema).get(name, ABSENT) if inspect.isclass(schema) else ABSENT


def _made_by(factory: Any) -> Any:
    """A default from its factory, unless that is the user's own code, whose calls may have effects."""
    return factory() if factory in (list, dict, set, tuple, str, int, float) else ABSENT


def _in_node_order(edges: set[Edge], nodes: list[str]) -> tuple[Edge, ...]:
    """LangGraph keeps its edges in a set, whose order changes from one start of Python to the next."""
    place = {name: index for index, name in enumerate(nodes)}
    return tuple(
        sorted(edges, key=lambda e: (place[e.source], place.get(e.target, len(place)), e.target, e.kind, e.label))
    )


def _edges(graph: Graph) -> Iterator[Edge]:
    for source, node in graph.nodes.items():
        for writer in node.writers:
            if branch := branch_of(writer):
                for label, target in (branch.ends or {}).items():
                    yield Edge(source, target, "route", "" if label == target else str(label))
            for entry in getattr(writer, "writes", ()):
                if isinstance(entry, versions.ChannelWriteEntry):
                    if entry.channel.startswith(versions.GO_TO):
                        yield Edge(source, entry.channel.removeprefix(versions.GO_TO), "edge")
                    elif entry.channel.startswith(versions.JOIN):
                        yield Edge(source, entry.channel.rpartition(":")[2], "join")
        if source != START:
            yield from (Edge(source, target, "goto") for target in graph.builder.nodes[source].ends or ())
        if (source, END) in graph.builder.edges:
            yield Edge(source, END, "edge")
