"""The threads of agents that other people's libraries build read as their traces."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from tests.real_parts.teams import TEAMS
from tests.recording.graphs import thread
from tests.recording.threads.agreement import assert_no_false_finding, every_step

import statelab as sl

# langgraph-supervisor builds its supervisor with LangGraph's older `create_react_agent`.
pytestmark = pytest.mark.filterwarnings("ignore:create_react_agent has been moved")


def with_memory(agent):
    return agent.graph.copy({"checkpointer": InMemorySaver()})


def work_done(run):
    """The nodes and merges of each completed step, in subgraphs too. A step left by Command.PARENT saves nothing."""
    done = [step for step in every_step(run) if step.status == "done"]
    return [(step.nodes, [merge.how for merge in step.merges if merge.field == "messages"]) for step in done]


@pytest.mark.parametrize("build", TEAMS)
def test_a_teams_thread_has_the_steps_of_every_member(build):
    traced, plain = build(), build()
    watched, graph = sl.trace(with_memory(traced), *traced.inputs), with_memory(plain)
    for given in plain.inputs:
        graph.invoke(given, thread())

    read = sl.from_thread(graph, thread())

    assert work_done(read) == work_done(watched)
    assert_no_false_finding(read, watched)
