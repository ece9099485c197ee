"""What a graph declares before it runs: its fields, nodes and edges."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

Feature = Literal["Overwrite", "DeltaChannel"]
Rule = Literal["replace", "reducer", "untracked", "ephemeral", "topic", "delta", "custom"]


@dataclass(frozen=True, slots=True)
class Field:
    """One field of the state, and the rule by which LangGraph merges updates into it."""

    name: str
    rule: Rule
    label: str  # The rule as a reader knows it: "replace", "operator.add", "Topic".
    reducer: Callable[..., Any] | None
    annotation: Any  # As written, with any Annotated around it.
    type: Any  # Without Annotated, Required and the like.
    start: Any  # What it holds before any write, or ABSENT.
    default: Any  # The default that its class declares, or ABSENT.
    in_input: bool
    in_output: bool
    private: bool  # Not in the state schema: another schema brought it in.
    merges_messages: bool = False  # Its reducer is `add_messages`, which matches messages by id.
    swapped: bool = False  # The rule is from `reducers=`.


@dataclass(frozen=True, slots=True)
class Node:
    """One node, as the graph declares it."""

    name: str
    reads: tuple[str, ...]
    schema: Any
    function: Callable[..., Any] | None
    deferred: bool
    has_subgraph: bool


@dataclass(frozen=True, slots=True)
class Edge:
    """A way from one node to another. A "route" is a router's choice, a "goto" a Command's."""

    source: str
    target: str
    kind: Literal["edge", "join", "route", "goto"]
    label: str = ""


@dataclass(frozen=True, slots=True)
class Blueprint:
    """What a graph declares, before it runs."""

    name: str
    fields: Mapping[str, Field]
    nodes: Mapping[str, Node]
    edges: tuple[Edge, ...]
    open_routers: tuple[str, ...]  # Nodes with a router that does not say where it may lead.
    state_schema: Any
    input_schema: Any
    output_schema: Any
    langgraph_version: str
    features: frozenset[Feature]  # Those that this version of LangGraph has.


def require_fields(names: Iterable[Any], fields: Mapping[str, Field]) -> None:
    """Raise a ValueError that lists the fields, if a name is not among them."""
    for name in names:
        if name not in fields:
            close = difflib.get_close_matches(str(name), fields, 1)
            guess = f" Did you mean {close[0]!r}?" if close else ""
            raise ValueError(f"The state has no field {name!r}.{guess} Its fields are: {', '.join(fields)}.")
