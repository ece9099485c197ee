"""Subgraphs and agents, read from a thread."""

from contextlib import suppress

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ModelCallLimitMiddleware, TodoListMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from tests.recording.graphs import abreast, asks, chain, fails, merges, outline, says, thread
from tests.recording.threads.agreement import assert_no_false_finding, every_step, facts

import statelab as sl


def both(graph, *inputs):
    """The trace of the thread that these inputs make, and the trace that watches them."""
    watched = sl.trace(graph, *inputs)
    with suppress(ValueError):
        for given in inputs:
            graph.invoke(given, thread())
    return sl.from_thread(graph, thread()), watched


@pytest.mark.parametrize("remembers", [None, True])
@pytest.mark.parametrize("last", [says("b"), asks("Sure?"), fails], ids=["ends", "asks", "fails"])
def test_subgraphs_at_any_depth_agree_with_their_trace(last, remembers):
    innermost = chain(a=says("a"), b=last).compile(remembers)
    middle = chain(call=lambda state: {"log": innermost.invoke({})["log"]}).compile()
    graph = chain(middle=middle, end=says("end")).compile(InMemorySaver())

    read, watched = both(graph, {}, Command(resume="yes"), {}) if last is not fails else both(graph, {})

    assert facts(read) == facts(watched)
    assert_no_false_finding(read, watched)


def test_each_call_that_one_node_makes_has_its_own_graph():
    first, second = chain(a=says("a")).compile(name="first"), chain(b=asks("Sure?")).compile(name="second")

    def call(state):
        return {"log": first.invoke({})["log"] + second.invoke({})["log"]}

    read, _ = both(chain(call=call).compile(InMemorySaver()), {}, Command(resume="yes"))

    called = [[child.blueprint.name for child in step.tasks[0].subgraphs] for step in read.steps if step.nodes]
    assert called == [["first", "second"], ["second"]]
    assert read.steps[2].input == Command(resume="yes")


def test_a_node_that_asks_before_its_subgraph_does_has_both_pauses():
    inner = chain(a=asks("Inner?")).compile()
    graph = chain(call=lambda state: {"log": [interrupt("Outer?"), *inner.invoke({})["log"]]}).compile(InMemorySaver())

    read, watched = both(graph, {}, Command(resume="one"), Command(resume="two"))

    assert outline(read) == outline(watched)
    assert [step.input for step in read.steps] == [step.input for step in watched.steps]


def test_a_subgraph_that_leaves_by_a_command_to_its_parent_says_so():
    inner = chain(a=says("a"), leave=lambda state: Command(graph=Command.PARENT, goto="end")).compile()

    read, watched = both(abreast(inner=inner).add_node("end", says("end")).compile(InMemorySaver()), {})

    assert outline(read.steps[1].tasks[0].subgraph) == ["input", "a", "leave: left"]
    assert facts(read) == facts(watched)


def test_a_graph_that_a_node_builds_for_itself_is_read_without_its_rules():
    def build_and_call(state):
        builder = abreast(a=says("a"), b=says("b")).add_node("c", says("c"), defer=True).add_edge(["a", "b"], "c")
        return {"note": builder.compile().invoke({})["log"][-1]}

    read, _ = both(chain(call=build_and_call).compile(InMemorySaver()), {})

    child = read.steps[1].tasks[0].subgraph
    assert outline(child) == ["input", "a b", "c"]
    assert merges(child.steps[2]) == [("c", ["a", "b"], ["c"], ["a", "b", "c"], "batch")]
    assert "declarations" in child.not_observed - read.not_observed
    assert not sl.diagnose(read)


def test_a_subgraph_that_saves_nothing_is_marked_as_not_observed():
    read, _ = both(chain(inner=chain(a=says("a")).compile(checkpointer=False)).compile(InMemorySaver()), {})

    assert read.steps[1].tasks[0].subgraphs == ()
    assert "subgraphs" in read.not_observed


class CallsTools(BaseChatModel):
    """Answers a person with these tool calls, and the tools' results with a last word."""

    wanted: list[tuple[str, dict]]

    @property
    def _llm_type(self):
        return "calls-tools"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        calls = [{"name": name, "args": args, "id": f"{name}{len(messages)}"} for name, args in self.wanted]
        reply = AIMessage("", tool_calls=calls) if messages[-1].type == "human" else AIMessage("Done.")
        return ChatResult(generations=[ChatGeneration(message=reply)])


def test_an_agent_with_middleware_and_a_subagent_in_a_tool_agrees_with_its_trace():
    @tool
    def fare() -> str:
        """The price of a ticket."""
        return "12"

    helpers = {name: create_agent(CallsTools(wanted=[("fare", {})]), [fare], name=name) for name in ("guide", "clerk")}

    @tool
    def book(city: str) -> str:
        """Have the clerk book a trip."""
        return helpers["clerk"].invoke({"messages": [("user", city)]})["messages"][-1].content

    todos = {"todos": [{"content": "Book", "status": "pending"}]}
    agent = create_agent(
        CallsTools(wanted=[("write_todos", todos), ("book", {"city": "Oslo"})]),
        [book],
        middleware=[
            TodoListMiddleware(),
            ModelCallLimitMiddleware(run_limit=9),
            HumanInTheLoopMiddleware({"book": True}),
        ],
        checkpointer=InMemorySaver(),
    )
    ask, approve = {"messages": [("user", "Go")]}, Command(resume={"decisions": [{"type": "approve"}]})

    read, watched = both(agent, ask, approve, ask)

    assert len(list(every_step(read))) == len(list(every_step(watched))) > len(read.steps)
    assert facts(read) == facts(watched)
    assert "merge_results" not in read.not_observed
    assert_no_false_finding(read, watched)
    assert "asks" in repr(sl.timeline(read))
