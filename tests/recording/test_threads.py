"""Runs that start from a thread in the user's checkpointer. Plain `invoke` then goes on from the same thread."""

import asyncio
import operator
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command
from tests.needs import needs_feature
from tests.recording.graphs import abreast, asks, chain, delta_channel, merges, outline, says, texts, thread

import statelab as sl


class Deltas(TypedDict):
    log: Annotated[list, delta_channel(snapshot_frequency=5)]


class Reduced(TypedDict):
    log: Annotated[list, operator.add]


@pytest.fixture(params=["memory", "sqlite"])
def saver(request):
    if request.param == "memory":
        yield InMemorySaver()
    else:
        with SqliteSaver.from_conn_string(":memory:") as made:
            yield made


either_kind = pytest.mark.parametrize("schema", [Reduced, pytest.param(Deltas, marks=needs_feature("DeltaChannel"))])


def contents(saver):
    return repr(list(saver.list(None)))


def test_turns_share_a_thread_only_if_there_is_a_checkpointer(saver):
    builder = chain(a=says("a"))
    remembered = sl.trace(builder.compile(saver), {"spent": 1}, {"spent": 2})

    assert merges(remembered.steps[2]) == [("__start__", 1, 2, 3, "reduce")]
    assert (remembered.output, remembered.checkpointer.name) == ({"spent": 3, "log": ["a", "a"]}, type(saver).__name__)
    assert sl.trace(builder.compile(), {"spent": 1}, {"spent": 2}).output == {"spent": 2, "log": ["a"]}
    assert contents(saver) == "[]"


@either_kind
@pytest.mark.parametrize("turns", [0, 1, 2, 4])
def test_a_named_thread_is_copied_and_left_alone(saver, schema, turns):
    graph = chain(schema, a=says("a"), b=says("b")).compile(saver)
    for turn in range(turns):
        graph.invoke({"log": [turn]}, thread(7))
    before = contents(saver)

    run = sl.trace(graph, {"log": ["new"]}, config=thread(7))

    assert run.fork(1, {"log": ["edited"]}).then({}).output == {"log": ["edited", "b", "a", "b"]}
    assert contents(saver) == before
    assert run.steps[0].before == {"log": [item for turn in range(turns) for item in (turn, "a", "b")]}
    assert run.output == graph.invoke({"log": ["new"]}, thread(7))


@either_kind
def test_a_checkpoint_id_starts_from_that_checkpoint_and_later_turns_follow_on(saver, schema):
    graph = chain(schema, a=says("a"), b=says("b")).compile(saver)
    graph.invoke({"log": ["one"]}, thread())
    graph.invoke({"log": ["two"]}, thread())

    for past in list(graph.get_state_history(thread())):
        before = contents(saver)
        run = sl.trace(graph, None, {"log": ["next"]}, config=past.config)

        assert [run.fork(step.index).output for step in run.steps] == [run.output] * len(run.steps)
        assert contents(saver) == before
        assert run.steps[0].before == past.values
        graph.invoke(None, past.config)
        assert run.output == graph.invoke({"log": ["next"]}, thread())


@either_kind
def test_a_pending_interrupt_is_answered_in_the_copy_and_stays_pending(saver, schema):
    graph = abreast(schema, a=says("a"), b=asks("Tea?"), c=says("c")).compile(saver)
    (asked,) = graph.invoke({}, thread())["__interrupt__"]
    inputs = Command(resume={asked.id: "tea"}), {"log": ["next"]}

    run = sl.trace(graph, *inputs, config=thread())

    assert outline(run)[:2] == ["input", "a b c"]
    assert [task.carried_over for task in run.steps[1].tasks] == [True, False, True]
    assert run.steps[1].state == run.steps[2].before == graph.invoke(inputs[0], thread()) == {"log": ["a", "tea", "c"]}
    assert run.fork(1).output["log"] == run.output["log"] == graph.invoke(inputs[1], thread())["log"]


def test_a_pause_inside_a_subgraph_is_copied_with_the_thread(saver):
    graph = chain(cook=chain(chop=says("chop"), taste=asks("Salt?")).compile()).compile(saver)
    graph.invoke({}, thread())

    run = sl.trace(graph, Command(resume="salt"), config=thread())

    assert outline(run.steps[1].tasks[0].subgraph) == ["input", "taste"]
    assert run.output == graph.invoke(Command(resume="salt"), thread())


def test_a_change_made_in_place_survives_a_turn_only_where_the_checkpointer_would_keep_it(saver):
    graph = chain(idle=lambda state: {}, sneak=lambda state: state["log"].append("x"), more=lambda state: {})
    graph = graph.compile(saver)
    # Saving in the background would race with the change.
    config = {"configurable": {"thread_id": "one", "__pregel_durability": "sync"}}
    run = sl.trace(graph, {"log": ["in"]}, {}, config=config)
    graph.invoke({"log": ["in"]}, config)

    kept = graph.get_state(config).values["log"]
    assert kept == (["in", "x"] if isinstance(saver, SqliteSaver) else ["in"])
    assert run.steps[4].before["log"] == run.fork(2).steps[4].before["log"] == kept
    assert sl.trace(graph, {}, config=config).steps[0].before["log"] == kept


@needs_feature("TranscriptChannel")
def test_a_transcript_is_copied_traced_and_forked():
    from langgraph.channels.transcript import TranscriptChannel

    class Transcribed(TypedDict):
        messages: Annotated[list, TranscriptChannel]

    saver = InMemorySaver()
    graph = chain(Transcribed, reply=lambda state: {"messages": [AIMessage(str(len(state["messages"])))]}).compile(
        saver
    )
    graph.invoke({"messages": ["one"]}, thread())
    before = repr(saver.transcript_entries)

    run = sl.trace(graph, {"messages": ["two"]}, {"messages": ["three"]}, config=thread())
    fresh = sl.trace(graph, {"messages": ["two"]}, {"messages": ["three"]})

    assert [texts(run.steps[1].merges[0].left), texts(run.output["messages"])[3:]] == [
        ["one", "1", "two"],
        ["3", "three", "5"],
    ]
    assert [texts(fresh.fork(step).output["messages"]) for step in range(4)] == [["two", "1", "three", "3"]] * 4
    assert texts(fresh.fork(1, {"messages": []}).output["messages"]) == ["three", "1"]
    assert repr(saver.transcript_entries) == before


def test_a_thread_named_by_with_config_is_copied_too(saver):
    graph = chain(a=says("a")).compile(saver).with_config(thread())
    graph.invoke({})

    assert sl.trace(graph, {}).output["log"] == ["a", "a"]
    assert graph.get_state(thread()).values["log"] == ["a"]


@either_kind
def test_an_async_checkpointer_is_copied_by_atrace_and_trace_says_so(schema):
    async def cell():
        async with AsyncSqliteSaver.from_conn_string(":memory:") as saver:
            graph = chain(schema, a=says("a"), b=asks("Tea?")).compile(saver)
            await graph.ainvoke({"log": ["in"]}, thread())
            before = [each async for each in saver.alist(None)]

            run = await sl.atrace(graph, Command(resume="tea"), config=thread())
            replayed = await sl.atrace(graph, None, config=before[1].config)

            with pytest.raises(TypeError, match="await sl.atrace"):
                sl.trace(graph, None, config=thread())
            assert (outline(replayed), replayed.output["log"]) == (["input", "a", "b: paused"], ["in", "a"])
            assert run.fork(0, {"log": []}).output == {"log": ["tea"]}
            assert [each async for each in saver.alist(None)] == before
            assert run.output == await graph.ainvoke(Command(resume="tea"), thread()) == {"log": ["in", "a", "tea"]}

    asyncio.run(cell())
