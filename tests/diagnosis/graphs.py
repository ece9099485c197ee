"""Short ways to build and run a graph, and to say what its diagnosis should be."""

import operator
import re
import tempfile
import warnings
from pathlib import Path
from typing import Annotated, TypedDict

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from tests.model.round_trip import reloaded

import statelab as sl

LOG = Annotated[list, operator.add]
SUM = Annotated[int, operator.add]


def fields(**hints):
    return TypedDict("State", hints)


def _with_nodes(schema, nodes, schemas):
    builder, names = StateGraph(schema, **schemas), "abcdefgh"[: len(nodes)]
    for name, node in zip(names, nodes, strict=True):
        builder.add_node(name, (lambda state, update=node: update) if isinstance(node, dict) else node)
    return builder, names


def _compiled(builder, memory):
    return builder.compile(checkpointer=InMemorySaver() if memory is True else memory)


def chain(schema, *nodes, memory=None, router=None, **schemas):
    """Nodes a, b, c... in a row, then the router if there is one. A dict stands for a node that returns it."""
    builder, names = _with_nodes(schema, nodes, schemas)
    for source, target in zip([START, *names], names, strict=False):
        builder.add_edge(source, target)
    if router:
        builder.add_conditional_edges(names[-1], router)
    return _compiled(builder, memory)


def side_by_side(schema, *nodes, memory=None):
    """Nodes a, b, c... in one step."""
    builder, names = _with_nodes(schema, nodes, {})
    for name in names:
        builder.add_edge(START, name)
    return _compiled(builder, memory)


def routed(schema, router, *nodes, memory=None):
    """Nodes a, b, c..., reached from a router at the start."""
    builder, _ = _with_nodes(schema, nodes, {})
    return _compiled(builder.add_conditional_edges(START, router), memory)


def wired(schema, edges, *nodes):
    """Nodes a, b, c... with edges written as "^a ab", where ^ is START."""
    builder, _ = _with_nodes(schema, nodes, {})
    for source, target in edges.split():
        builder.add_edge(START if source == "^" else source, target)
    return builder.compile()


def stop(state):
    return END


def call(id_):
    return AIMessage("", tool_calls=[{"name": "look", "args": {}, "id": id_}])


def result(id_):
    return ToolMessage("found", tool_call_id=id_)


def from_file(run, **options):
    """A run as it comes back from a file."""
    with tempfile.TemporaryDirectory() as folder:
        return reloaded(run, Path(folder), **options)


def findings_on(run):
    """The findings on a run, which must be just those on its saved and loaded copy."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        findings, after_loading = sl.diagnose(run), sl.diagnose(from_file(run, untracked=True))
    assert list(after_loading) == list(findings)
    assert after_loading.not_checked == findings.not_checked
    return findings


def diagnosed(graph, *inputs, **options):
    """The findings on a run, once they have passed the checks that hold for all findings."""
    run = sl.trace(graph, *(inputs or [{}]), **options)
    findings = findings_on(run)
    assert not findings.not_checked
    assert sum(finding.level == "error" for finding in findings) == (run.error is not None)
    for finding in findings:
        assert finding.step is None or 0 <= finding.step < len(run.steps)
        assert finding.node is None or finding.node in run.blueprint.nodes
        for text in (finding.message, finding.fix):
            assert text.count("`") % 2 == 0 and text.endswith(".") and len(text) < 420, text
        assert len(re.findall(r"\.( |$)", re.sub("`[^`]*`", "x", finding.message))) <= 2, finding.message
    return findings


def finds(expected, graph, *inputs, says="", **options):
    """Assert that there is just one finding, given as "level kind", and that its message or fix says something."""
    findings = diagnosed(graph, *inputs, **options)
    assert [f"{finding.level} {finding.kind}" for finding in findings] == [expected], findings
    assert says in f"{findings[0].message} {findings[0].fix}", findings
    return findings[0]


def is_clean(graph, *inputs, **options):
    """Assert that there is no finding, not even a note."""
    findings = diagnosed(graph, *inputs, **options)
    assert not findings, findings


def is_not_alarming(graph, *inputs, **options):
    """Assert that there is at most one note."""
    findings = diagnosed(graph, *inputs, **options)
    assert [finding.level for finding in findings] in ([], ["note"]), findings
