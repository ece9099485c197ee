"""Short ways to build small graphs, and to read their traces."""

import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from tests.needs import has_feature

from statelab.recording import versions


class Ledger(TypedDict):
    spent: Annotated[int, operator.add]
    log: Annotated[list[str], operator.add]
    note: str


def one_field(channel):
    """A state whose log is kept by this channel or reducer."""

    class One(TypedDict):
        log: Annotated[list, channel]

    return One


def says(word, **more):
    """A node that adds a word to the log."""
    return lambda state: {"log": [word], **more}


def asks(question):
    """A node that adds the answer to a question to the log."""
    return lambda state: {"log": [interrupt(question)]}


def fails(state):
    raise ValueError("The till is shut")


def chain(schema=Ledger, **nodes):
    """A builder whose nodes run one after another."""
    builder = schema if isinstance(schema, StateGraph) else StateGraph(schema)
    return builder.add_sequence(list(nodes.items())).add_edge(START, next(iter(nodes)))


def abreast(schema=Ledger, **nodes):
    """A builder whose nodes all run in the first step."""
    builder = StateGraph(schema)
    for name, node in nodes.items():
        builder.add_node(name, node).add_edge(START, name)
    return builder


def extend(left, batches):
    """A reducer for a delta channel."""
    return [*left, *(item for batch in batches for item in batch)]


def delta_channel(**options):
    """A `DeltaChannel` for a list. On a LangGraph that has none, an ordinary reducer that gives the same values."""
    return versions.DeltaChannel(extend, **options) if has_feature("DeltaChannel") else operator.add


def thread(name="one"):
    return {"configurable": {"thread_id": name}}


def merges(step, field=None):
    """(writer, left, right, result, how) for each merge."""
    return [(m.writer, m.left, m.right, m.result, m.how) for m in step.merges if field in (None, m.field)]


def outline(run):
    """Each step's nodes, with its status where that is not "done"."""
    return [
        (" ".join(step.nodes) or "input") + ("" if step.status == "done" else f": {step.status}") for step in run.steps
    ]


def texts(messages):
    return [message.content for message in messages]
