"""With `reuse=True`, a fork gives an unchanged request its recorded reply."""

import asyncio
import itertools
import time
from uuid import uuid4

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.messages.content import create_text_block
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Send, interrupt
from tests.recording.graphs import Ledger, chain, says, texts
from tests.recording.ways_to_call import WAYS, node_calling
from tests.scripted import ScriptedModel, calls_of

import statelab as sl


def never_the_same():
    """A model that gives a new reply each time, as a real one may."""
    numbers = itertools.count()
    return ScriptedModel(script=lambda messages: f"Reply number {next(numbers)}")


def reused(run):
    return [call.reused for call in calls_of(run)]


@pytest.mark.parametrize("way", WAYS)
def test_an_unchanged_request_gets_its_reply_in_the_same_pieces(way):
    model = never_the_same()
    run = sl.trace(chain(ask=node_calling(model, way)).compile(), {})
    fork = run.fork(0, {"spent": 5}, reuse=True)
    again = fork.fork(0, reuse=True)

    assert len(model.log) == 1
    assert fork.output["log"] == again.output["log"] == run.output["log"]
    assert calls_of(fork)[0].reply == calls_of(run)[0].reply
    assert (reused(run), reused(fork), reused(again)) == ([False], [True], [True])


@pytest.mark.parametrize("way", WAYS)
def test_a_changed_request_goes_to_the_model(way):
    run = sl.trace(chain(ask=node_calling(ScriptedModel(), way)).compile(), {})
    fork = run.fork(0, {"note": "goodbye"}, reuse=True)

    assert ("".join(fork.output["log"]), reused(fork)) == ("You said goodbye", [False])


def test_nothing_is_reused_unless_asked():
    run = sl.trace(chain(ask=node_calling(never_the_same(), "invoke")).compile(), {})

    assert run.fork(0).output["log"] == ["Reply number 1"]
    assert reused(run.fork(0, reuse=True).then({})) == [True, False]


def tool_round(result, order=(0, 1)):
    ids = [str(uuid4()), str(uuid4())]
    calls = [{"name": "look", "args": {"place": place}, "id": ids[place]} for place in range(2)]
    return [AIMessage("", tool_calls=calls), *(ToolMessage(result, tool_call_id=ids[place]) for place in order)]


def tool_named(name):
    return {"name": name, "description": "", "parameters": {"type": "object", "properties": {}}}


def warmed(model, temperature):
    model.temperature = temperature
    return model


MODEL = ScriptedModel()
FAKES = [GenericFakeChatModel(messages=itertools.repeat(text)) for text in ("cheap", "costly")]
REQUESTS = {
    "temperature": lambda n: ScriptedModel(temperature=n).invoke("hi"),
    "a setting changed in place": lambda n: warmed(MODEL, n).invoke("hi"),
    "model": lambda n: ScriptedModel(model_name=f"size {n}").invoke("hi"),
    "a model that reports no settings": lambda n: FAKES[n].invoke("hi"),
    "option": lambda n: MODEL.bind(seed=n).invoke("hi"),
    "stop": lambda n: MODEL.invoke("hi", stop=[str(n)]),
    "tools": lambda n: MODEL.bind_tools([tool_named(f"tool{n}")]).invoke("hi"),
    "role": lambda n: MODEL.invoke([(["user", "system"][n], "hi")]),
    "name": lambda n: MODEL.invoke([HumanMessage("hi", name=f"user{n}", id=str(uuid4()))]),
    "block": lambda n: MODEL.invoke([HumanMessage([create_text_block(str(n))])]),
    "file": lambda n: MODEL.invoke([HumanMessage([{"type": "document", "id": f"file-{n}"}])]),
    "tool result": lambda n: MODEL.invoke(tool_round(str(n))),
    "the call that a result answers": lambda n: MODEL.invoke(tool_round("found", order=(n, 1 - n))),
}


@pytest.mark.parametrize("part", REQUESTS)
def test_every_part_of_a_request_counts_but_generated_ids(part):
    run = sl.trace(chain(ask=lambda state: {"note": REQUESTS[part](state["spent"]).text}).compile(), {"spent": 0})

    assert reused(run.fork(0, reuse=True)) == [True]
    assert reused(run.fork(0, {"spent": 1}, reuse=True)) == [False]


def test_an_unchanged_fork_calls_no_model_in_subgraphs_or_later_turns():
    model = never_the_same()
    inner = chain(MessagesState, reply=lambda state: {"messages": [model.invoke(state["messages"])]}).compile()

    def confirm(state):
        return {"messages": [HumanMessage(interrupt(model.invoke("Ask them").text))]}

    graph = chain(MessagesState, first=inner, confirm=confirm, second=inner).compile(checkpointer=InMemorySaver())
    run = sl.trace(graph, {"messages": ["hi"]}, Command(resume="yes"), {"messages": ["more"]}, Command(resume="no"))
    made = len(model.log)

    assert made == 8
    for step in run.steps:
        assert texts(run.fork(step.index, reuse=True).output["messages"]) == texts(run.output["messages"])
    assert len(model.log) == made


def test_a_reply_is_given_once_and_never_from_before_the_fork():
    builder = chain(ask=node_calling(never_the_same(), "invoke"), count=lambda state: {"spent": 1})
    builder.add_conditional_edges("count", lambda state: "ask" if state["spent"] < 3 else "__end__")
    fork = sl.trace(builder.compile(), {}).fork(2, {"spent": 0}, reuse=True)

    assert fork.output["log"] == [f"Reply number {number}" for number in range(4)]
    assert reused(fork) == [False, True, True, False]


@pytest.mark.parametrize("is_nested", [False, True])
def test_parallel_tasks_that_ask_the_same_each_get_their_own_reply(is_nested):
    model, delays = never_the_same(), [0.06, 0.03, 0]

    def sample(state):
        time.sleep(delays[int(state["note"])])
        return {"log": [model.invoke("Tell a joke").text]}

    inner = chain(sample=sample).compile()
    node = (lambda job: {"log": inner.invoke(job)["log"]}) if is_nested else sample
    builder = StateGraph(Ledger).add_node("sample", node)
    builder.add_conditional_edges(START, lambda state: [Send("sample", {"note": str(n)}) for n in range(3)])
    run = sl.trace(builder.compile(), {})

    assert run.fork(0, reuse=True).output == run.output
    assert len(model.log) == 3


def test_a_router_of_the_forks_own_step_reuses_its_reply():
    model = ScriptedModel()
    builder = chain(ask=node_calling(model, "invoke")).add_node("hello", says("a")).add_node("goodbye", says("b"))
    builder.add_conditional_edges("ask", lambda state: model.invoke(state["note"]).text.split()[-1])
    run = sl.trace(builder.compile(), {"note": "hello"})
    edited = run.fork(1, {"note": "goodbye"}, reuse=True)

    assert reused(run.fork(1, reuse=True)) == [False, True]
    assert [call.reply.text for call in calls_of(edited)] == ["You said hello", "You said goodbye"]


def test_a_stream_that_was_left_early_is_asked_for_again():
    model = ScriptedModel()
    graph = chain(ask=lambda state: {"log": texts(itertools.islice(model.stream("hi"), state["spent"]))}).compile()

    assert sl.trace(graph, {"spent": 1}).fork(0, {"spent": 3}, reuse=True).output["log"] == ["You ", "said ", "hi"]


def test_a_node_that_edits_a_reused_reply_leaves_the_record_alone():
    model = ScriptedModel()

    def ask(state):
        reply = model.invoke("hi")
        reply.content += "!"
        return {"note": reply.content}

    run = sl.trace(chain(ask=ask).compile(), {})

    assert [run.fork(0, reuse=True).output["note"] for _ in range(2)] == ["You said hi!"] * 2


@pytest.mark.parametrize("way", ["invoke", "ainvoke", "stream", "astream"])
def test_a_reused_reply_reaches_callbacks_and_the_stream_of_messages(way):
    class Listening(BaseCallbackHandler):
        def on_llm_end(self, response, **details):
            ended.append(response.generations[0][0].text)

    ended = []
    graph = chain(ask=node_calling(never_the_same(), way)).compile()
    run = sl.trace(graph, {}, config={"callbacks": [Listening()]}, stream_mode="messages")
    fork = run.fork(0, reuse=True)

    assert "".join(chunk.text for chunk, _ in fork.output) == "Reply number 0"
    assert ended == ["Reply number 0"] * 2


def test_a_new_trace_can_reuse_the_replies_of_an_earlier_one():
    model = never_the_same()
    graph = chain(ask=node_calling(model, "invoke")).compile()
    run = sl.trace(graph, {"log": ["given"]})

    assert sl.trace(graph, {"log": ["given"]}, reducers={"log": None}, _reuse=run).output["log"] == ["Reply number 0"]
    assert reused(asyncio.run(sl.atrace(graph, {}, _reuse=run))) == [True]
    assert len(model.log) == 1
