import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.graph import MessagesState
from langgraph.prebuilt import ToolNode
from langgraph.types import Command
from tests.recording.graphs import abreast, asks, chain, fails, merges, outline, says, texts

import statelab as sl


def kitchen():
    return chain(chop=says("chop"), fry=says("fry")).compile()


def calling(name, *numbers):
    calls = [{"name": name, "args": {"number": number}, "id": f"call-{number}"} for number in numbers]
    return AIMessage("", tool_calls=calls)


@tool
def double(number: int) -> int:
    """Double a number."""
    return number * 2


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def test_a_subgraph_opens_into_its_own_steps_at_any_depth():
    run = sl.trace(chain(shop=chain(cook=kitchen()).compile()).compile(), {"log": ["in"]})

    inner = run.steps[1].tasks[0].subgraph.steps[1].tasks[0].subgraph
    assert outline(inner) == ["input", "chop", "fry"]
    assert merges(inner.steps[2]) == [("fry", ["in", "chop"], ["fry"], ["in", "chop", "fry"], "reduce")]
    assert inner.output == {"spent": 0, "log": ["in", "chop", "fry"]}
    assert run.output["log"] == ["in", "in", "in", "chop", "fry"]


def test_every_graph_that_a_function_calls_is_recorded_in_order():
    def cook(state):
        return {"log": [kitchen().invoke({"log": [dish]})["log"][0] for dish in ("soup", "pie")]}

    (task,) = sl.trace(chain(cook=cook).compile(), {}).steps[1].tasks

    assert [inner.steps[0].input for inner in task.subgraphs] == [{"log": ["soup"]}, {"log": ["pie"]}]


def test_parallel_async_subgraphs_each_go_to_their_own_task():
    def cooks(dish):
        async def cook(state):
            await asyncio.sleep(0)
            return {"log": (await kitchen().ainvoke({"log": [dish]}))["log"]}

        return cook

    tasks = sl.trace(abreast(a=cooks("soup"), b=cooks("pie")).compile(), {}).steps[1].tasks

    assert [[inner.output["log"][0] for inner in task.subgraphs] for task in tasks] == [["soup"], ["pie"]]


def test_a_tool_node_records_its_messages_and_a_graph_that_a_tool_calls():
    @tool
    def cook(number: int) -> str:
        """Cook for so many."""
        return " ".join(kitchen().invoke({"spent": number})["log"])

    run = sl.trace(chain(MessagesState, tools=ToolNode([cook])).compile(), {"messages": [calling("cook", 2)]})

    (merge,), (task,) = run.steps[1].merges, run.steps[1].tasks
    assert [(type(each), each.content) for each in merge.right] == [(ToolMessage, "chop fry")]
    assert (outline(task.subgraph), task.subgraph.steps[0].input) == (["input", "chop", "fry"], {"spent": 2})


def test_a_prebuilt_agent_is_traced_and_forked():
    replies = iter([calling("double", 2, 5), AIMessage("4 and 10"), AIMessage("again")])
    agent = create_agent(ScriptedModel(messages=replies), [double], checkpointer=InMemorySaver())
    run = sl.trace(agent, {"messages": [("user", "Double these")]})

    assert outline(run) == ["input", "model", "tools tools", "model"]
    assert [texts(merge.right) for merge in run.steps[2].merges] == [["4"], ["10"]]
    assert texts(run.output["messages"]) == ["Double these", "", "4", "10", "4 and 10"]
    assert not any(task.mutations or task.dropped for step in run.steps for task in step.tasks)
    fork = run.fork(1, {"messages": [run.output["messages"][0], calling("double", 7)]})
    assert texts(fork.output["messages"]) == ["Double these", "", "14", "again"]


def test_command_parent_leaves_the_subgraph_and_writes_to_the_parent():
    leave = Command(graph=Command.PARENT, update={"log": ["up"], "stray": 1}, goto="serve")
    builder = chain(cook=chain(chop=says("chop"), leave=lambda state: leave).compile())
    run = sl.trace(builder.add_node("serve", says("serve")).compile(), {})

    (cook,) = run.steps[1].tasks
    assert outline(cook.subgraph) == ["input", "chop", "leave: left"]
    assert (cook.subgraph.error, cook.subgraph.steps[2].tasks[0].returned) == (None, leave)
    assert (cook.error, cook.writes, cook.dropped) == (None, (("log", ["up"]),), {"stray": 1})
    assert run.output["log"] == ["up", "serve"]
    assert run.fork(1, {"log": []}).output["log"] == ["serve"]


def test_an_interrupt_in_a_subgraph_pauses_both_and_resumes_where_it_was():
    graph = chain(cook=chain(chop=says("chop"), taste=asks("Salt?")).compile()).compile(InMemorySaver())
    run = sl.trace(graph, {}, Command(resume="salt"))

    paused, resumed = run.steps[1].tasks[0], run.steps[3].tasks[0]
    assert [each.value for each in paused.interrupts] == ["Salt?"]
    assert outline(paused.subgraph) == ["input", "chop", "taste: paused"]
    assert (run.steps[1].waiting, paused.subgraph.steps[-1].waiting) == (("cook",), ("taste",))
    assert outline(resumed.subgraph) == ["input", "taste"]
    assert resumed.subgraph.steps[0].state["log"] == ["chop"]
    assert resumed.subgraph.checkpointer.name == run.checkpointer.name == "InMemorySaver"


def test_a_breakpoint_in_a_subgraph_pauses_the_parents_step():
    inner = chain(chop=says("chop"), fry=says("fry")).compile(interrupt_before=["fry"])
    run = sl.trace(abreast(cook=inner, lay=says("lay")).compile(InMemorySaver()), {}, None)

    assert outline(run) == ["input", "cook lay: paused", "input", "cook lay"]
    assert (run.steps[1].waiting, run.output["log"]) == (("cook",), ["chop", "fry", "lay"])


def test_an_error_in_a_subgraph_is_found_at_every_level():
    run = sl.trace(chain(cook=chain(fry=fails).compile()).compile(), {})

    inner = run.steps[1].tasks[0].subgraph
    assert outline(inner) == ["input", "fry: failed"]
    assert inner.steps[1].tasks[0].error is inner.error is run.error


@pytest.mark.parametrize(
    ("options", "kind"),
    [({"max_steps": 4}, sl.StepLimitError), ({"config": {"recursion_limit": 4}}, GraphRecursionError)],
)
def test_an_endless_subgraph_is_stopped(options, kind):
    run = sl.trace(chain(cook=chain(stir=says("stir")).add_edge("stir", "stir").compile()).compile(), {}, **options)

    inner = run.steps[1].tasks[0].subgraph
    assert (type(run.error), inner.error, len(inner.steps)) == (kind, run.error, 5)
