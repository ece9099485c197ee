"""Try a rule of the course in the settings where rules most often stop being true.

A test takes the `setting` fixture, builds its graph with it, and so runs once in each setting:

    @rule("leave the key out")
    def test_a_key_that_is_left_out_keeps_its_value(setting):
        graph = setting.line({"log": setting.hint(list, operator.add)}, lambda state: {})
        assert graph.invoke({"log": ["tea"]}, setting.config) == {"log": ["tea"]}
"""

from dataclasses import dataclass
from typing import Annotated, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Send

SETTINGS = ("plain", "checkpointer", "router", "send", "optional")


def rule(*quotations):
    """Mark a test as a trial of each rule that has these words."""

    def mark(test):
        test.rules = (*getattr(test, "rules", ()), *quotations)
        return test

    return mark


@dataclass(frozen=True)
class Setting:
    name: str

    @property
    def config(self):
        return {"configurable": {"thread_id": "trial"}}

    def hint(self, type, reducer=None):
        """A field's type hint. In the "optional" setting the type may also be None."""
        if self.name == "optional":
            type = type | None
        return Annotated[type, reducer] if reducer else type

    def connect(self, builder, source, target):
        """Lead from one node to the next: by an edge, by a router, or by a Send of the whole state."""
        if self.name not in ("router", "send"):
            return builder.add_edge(source, target)

        def route(state):
            return target if self.name == "router" else [Send(target, state)]

        route.__name__ = f"to_{target}"  # Two routers after one node need different names.
        return builder.add_conditional_edges(source, route, [target])

    def side_by_side(self, hints, **nodes):
        """A builder whose nodes all run in the first step: by edges, by one router, or by Sends."""
        builder = StateGraph(TypedDict("State", hints))
        for name, node in nodes.items():
            builder.add_node(name, node)
        if self.name == "router":
            return builder.add_conditional_edges(START, lambda state: list(nodes))
        if self.name == "send":
            return builder.add_conditional_edges(START, lambda state: [Send(name, state) for name in nodes])
        for name in nodes:
            builder.add_edge(START, name)
        return builder

    def compile(self, builder, **options):
        if self.name == "checkpointer":
            options.setdefault("checkpointer", InMemorySaver())
        return builder.compile(**options)

    def line(self, schema, *nodes, **options):
        """A graph that runs these functions in turn, as n1, n2 and so on. `schema` is a class, or a dict of hints."""
        builder = StateGraph(TypedDict("State", schema) if isinstance(schema, dict) else schema)
        source = START
        for number, node in enumerate(nodes, 1):
            builder.add_node(f"n{number}", node)
            self.connect(builder, source, f"n{number}")
            source = f"n{number}"
        return self.compile(builder, **options)
