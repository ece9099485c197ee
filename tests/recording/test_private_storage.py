"""A trace writes to no checkpointer, reads little of one, and is refused where `invoke` is."""

import asyncio
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import AIMessage
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.func import entrypoint
from langgraph.graph import START, StateGraph
from langgraph.types import Command
from tests.needs import needs_feature
from tests.recording.graphs import Ledger, abreast, asks, chain, extend, one_field, says, texts, thread

import statelab as sl
from statelab.recording import versions


@pytest.fixture(params=["memory", "sqlite"])
def saver(request):
    if request.param == "memory":
        yield InMemorySaver()
    else:
        with SqliteSaver.from_conn_string(":memory:") as made:
            yield made


def contents(saver):
    return repr(list(saver.list(None)))


def on_its_own(work):
    """Call a graph apart from the run of the calling node. On older LangGraphs, naming a thread is not enough."""
    token = var_child_runnable_config.set(None)
    try:
        return work()
    finally:
        var_child_runnable_config.reset(token)


def consults(helper, given=None):
    """A node that runs `helper` on a thread of its own, and notes that thread's log."""

    def node(state):
        log = on_its_own(lambda: helper.invoke(given or {}, thread("helper")))["log"]
        return {"note": " ".join(log)}

    return node


class CountingSerializer(JsonPlusSerializer):
    loads_made = 0

    def loads_typed(self, data):
        self.loads_made += 1
        return super().loads_typed(data)


@pytest.mark.parametrize("outer", ["same checkpointer", "another checkpointer", "no checkpointer"])
def test_a_graph_that_a_node_runs_on_another_thread_remembers_only_in_the_copy(saver, outer):
    helper = chain(a=says("x")).compile(saver)
    helper.invoke({"log": ["old"]}, thread("helper"))
    own = {"same checkpointer": saver, "another checkpointer": InMemorySaver(), "no checkpointer": None}[outer]
    graph = chain(first=consults(helper), second=consults(helper)).compile(own)
    before = contents(saver)

    run = sl.trace(graph, {}, {}, config=thread())

    assert [run.fork(step.index).output for step in run.steps] == [run.output] * len(run.steps)
    assert run.then({}).output["note"] == run.then({}).output["note"] == "old x x x x x x x"
    assert contents(saver) == before
    graph.invoke({}, thread())
    assert run.output["note"] == graph.invoke({}, thread())["note"] == "old x x x x x"


def test_a_graph_that_is_not_recorded_writes_nothing_either(saver):
    @entrypoint(checkpointer=saver)
    def count(given, *, previous=None):
        return (previous or 0) + 1

    graph = chain(a=lambda state: {"log": [on_its_own(lambda: count.invoke({}, thread("counter")))]}).compile()

    assert [sl.trace(graph, {}, {}).output["log"] for _ in range(2)] == [[2], [2]]
    assert contents(saver) == "[]"


def test_checkpointers_that_a_node_makes_on_one_connection_share_their_threads():
    with SqliteSaver.from_conn_string(":memory:") as saver:

        def node(state):
            return consults(chain(a=says("x")).compile(SqliteSaver(saver.conn)))(state)

        assert sl.trace(chain(first=node, second=node).compile(), {}).output["note"] == "x x"
        assert contents(saver) == "[]"


def test_a_fork_finds_another_thread_paused_as_it_was_at_that_step(saver):
    helper = chain(a=asks("Tea?")).compile(saver)

    def answer(state):
        return consults(helper, Command(resume=state["note"]))(state)

    def begin(state):
        on_its_own(lambda: helper.invoke({}, thread("helper")))
        return {"note": "tea"}

    run = sl.trace(chain(begin=begin, answer=answer).compile(), {})

    assert (run.output["note"], run.fork(1, {"note": "coffee"}).output["note"]) == ("tea", "coffee")


def test_a_node_that_reads_its_own_thread_sees_what_it_would_under_invoke(saver):
    seen = []
    config = {"configurable": {"thread_id": "one", "checkpoint_ns": ""}}

    def look(state):
        history = list(graph.get_state_history(config))
        queries = [{"limit": 5}, {"filter": {"source": "input"}}, {"before": history[1].config, "limit": 2}]
        found = [history, *(graph.get_state_history(config, **query) for query in queries)]
        found.append([graph.get_state(config), graph.get_state(history[-2].config)])
        seen.append([[(each.values, each.next, each.metadata["step"]) for each in states] for states in found])

    graph = chain(a=says("a"), look=look).compile(saver)
    graph.invoke({"log": ["one"]}, thread(), durability="sync")
    before = contents(saver)

    run = sl.trace(graph, {"log": ["two"]}, config=thread(), durability="sync")

    assert (run.error, contents(saver)) == (None, before)
    graph.invoke({"log": ["two"]}, thread(), durability="sync")
    assert seen[1] == seen[2]
    assert seen[1][0][0] == ({"log": ["one", "a", "two", "a"], "spent": 0}, ("look",), 5)


def test_update_state_from_a_node_writes_to_the_copy(saver):
    helper = chain(a=says("x")).compile(saver)
    helper.invoke({}, thread("helper"))
    before = contents(saver)

    def edit(state):
        on_its_own(lambda: helper.update_state(thread("helper"), {"log": ["edited"]}))

    run = sl.trace(chain(edit=edit, ask=consults(helper)).compile(), {})

    assert (run.output["note"], contents(saver)) == ("x edited x", before)
    helper.update_state(thread("helper"), {"log": ["for real"]})
    assert helper.get_state(thread("helper")).values["log"] == ["x", "for real"]


def test_async_nodes_read_and_update_the_copy_and_a_fork_does_not_wait_for_the_blocked_loop():
    async def cell():
        async with AsyncSqliteSaver.from_conn_string(":memory:") as saver:
            helper = chain(a=says("x")).compile(saver)
            for name in ("helper", "other"):
                await helper.ainvoke({"log": [name]}, thread(name))
            before = [each async for each in saver.alist(None)]

            async def edit(state):
                await helper.aupdate_state(thread("helper"), {"log": ["edited"]})
                history = [each async for each in helper.aget_state_history(thread("helper"))]
                return {"spent": len(history), "log": (await helper.aget_state(thread("helper"))).values["log"]}

            def look(state):
                return {"log": helper.get_state(thread(state["note"])).values["log"]}

            run = await sl.atrace(chain(edit=edit, look=look).compile(), {"note": "helper"})

            assert (run.output["spent"], run.output["log"]) == (4, ["helper", "x", "edited"] * 2)
            assert run.fork(1, {"note": "other", "log": []}).output["log"] == ["other", "x"]
            assert [each async for each in saver.alist(None)] == before

    asyncio.run(cell())


def test_a_trace_inside_a_trace_starts_from_the_outer_copy_and_leaves_it_alone(saver):
    helper = chain(a=says("x")).compile(saver)

    def study(state):
        return {"log": on_its_own(lambda: sl.trace(helper, {}, config=thread("helper"))).output["log"]}

    run = sl.trace(chain(first=consults(helper), study=study, last=consults(helper)).compile(), {})

    assert (run.output["log"], run.output["note"], contents(saver)) == (["x", "x"], "x x", "[]")


def test_an_in_memory_checkpointer_gains_no_empty_thread_or_namespace():
    saver = InMemorySaver()
    helper = chain(a=says("x")).compile(saver)
    graph = chain(ask=consults(helper), inner=chain(b=says("b")).compile(checkpointer=True)).compile(saver)
    graph.update_state(thread(), {"log": ["old"]}, as_node="inner")

    assert sl.trace(graph, {}, config=thread()).error is None
    assert {name: list(namespaces) for name, namespaces in saver.storage.items()} == {"one": [""]}


def test_one_more_turn_reads_no_more_of_a_long_thread_than_of_a_short_one(saver):
    saver.serde = serde = CountingSerializer()
    graph = chain(a=says("a")).compile(saver)
    counts = []
    for turns in (1, 30):
        for _ in range(turns):
            graph.invoke({}, thread(turns))
        serde.loads_made = 0
        sl.trace(graph, {}, config=thread(turns))
        counts.append(serde.loads_made)

    assert counts[0] == counts[1] > 0


def test_forks_and_later_turns_do_not_see_what_the_user_has_added_since(saver):
    helper = chain(a=says("x")).compile(saver)

    def count(state):
        return {"spent": len(on_its_own(lambda: list(graph.get_state_history(thread()))))}

    builder = StateGraph(Ledger).add_sequence(
        [("remember", chain(b=says("b")).compile(checkpointer=True)), ("count", count), ("ask", consults(helper))]
    )
    builder.add_node("rest", says("rest"))
    graph = builder.add_conditional_edges(START, lambda state: state["note"]).compile(saver)
    for name in ("one", "twin"):
        graph.invoke({"note": "remember"}, thread(name), durability="sync")
    # Neither first run needs the subgraph's memory, the history or the helper's thread.
    early, late = (sl.trace(graph, {"note": "rest"}, config=thread(), durability="sync") for _ in range(2))
    expected = [early.fork(0, {"note": "remember"}).output, early.then({"note": "remember"}).output]

    graph.invoke({"note": "remember", "log": ["since"]}, thread())

    assert [late.fork(0, {"note": "remember"}).output, late.then({"note": "remember"}).output] == expected
    assert expected[0]["note"] == "x x x"


@pytest.mark.parametrize("own_memory", [None, True])
def test_an_answer_that_the_user_has_given_since_does_not_reach_a_paused_subgraph(saver, own_memory):
    inner = chain(deep=chain(taste=asks("Salt?")).compile()).compile(own_memory)
    graph = abreast(cook=inner, serve=asks("Now?")).compile(saver)
    ids = {each.value: each.id for each in graph.invoke({}, thread())["__interrupt__"]}
    # With two questions waiting, an answer without an id is refused before any subgraph is read.
    run = sl.trace(graph, Command(resume="yes"), config=thread())
    assert isinstance(run.error, RuntimeError)

    graph.invoke(Command(resume={ids["Salt?"]: "salt", ids["Now?"]: "now"}), thread())

    later = run.then(Command(resume={ids["Salt?"]: "no salt", ids["Now?"]: "later"}))
    assert later.output["log"] == ["no salt", "later"]


@pytest.mark.parametrize("kind", ["reducer", pytest.param("delta", marks=needs_feature("DeltaChannel"))])
def test_a_run_can_be_forked_and_continued_after_the_connection_is_closed(kind):
    schema = one_field(versions.DeltaChannel(extend)) if kind == "delta" else Ledger
    with SqliteSaver.from_conn_string(":memory:") as saver:
        inner = chain(b=lambda state: {"note": "b"}).compile()
        graph = chain(schema, a=says("a"), inner=lambda state: {"log": [inner.invoke({})["note"]]}).compile(saver)
        graph.invoke({}, thread())
        run = sl.trace(graph, {}, config=thread())

    assert run.fork(0).then({}).output["log"] == ["a", "b"] * 3


def test_history_shows_a_change_made_in_place_only_from_the_step_that_saved_it(saver):
    seen = []

    def look(state):
        seen.append([each.values["log"] for each in on_its_own(lambda: list(graph.get_state_history(thread())))])

    graph = chain(sneak=lambda state: state["log"].append("x"), look=look).compile(saver)
    sl.trace(graph, {"log": ["in"]}, config=thread(), durability="sync")
    graph.invoke({"log": ["in"]}, thread(), durability="sync")

    assert seen[0] == seen[1]


def replying_with_a_transcript(saver):
    from langgraph.channels.transcript import TranscriptChannel

    class Chat(TypedDict):
        messages: Annotated[list, TranscriptChannel(list)]

    return chain(Chat, reply=lambda state: {"messages": [AIMessage("Hi", id="the reply")]}).compile(saver)


@needs_feature("transcripts", "TranscriptChannel")
def test_a_transcript_that_sqlite_refuses_fails_in_the_trace_too():
    with SqliteSaver.from_conn_string(":memory:") as saver:
        graph = replying_with_a_transcript(saver)
        with pytest.raises(TypeError) as refusal:
            graph.invoke({"messages": ["Hello"]}, thread())

        assert repr(sl.trace(graph, {"messages": ["Hello"]}).error) == repr(refusal.value)


@needs_feature("transcripts", "TranscriptChannel")
def test_two_continuations_of_a_transcript_that_edit_it_stay_apart():
    graph = replying_with_a_transcript(InMemorySaver())
    graph.invoke({"messages": ["one"]}, thread())
    run = sl.trace(graph, {"messages": ["two"]}, config=thread())
    edit = {"messages": [AIMessage("Bye", id="the reply"), "three"]}

    first, second = run.then(edit), run.then({"messages": ["four"]})

    assert texts(second.then({}).output["messages"]) == ["one", "Hi", "two", "four"]
    for given in ({"messages": ["two"]}, edit):
        graph.invoke(given, thread())
    assert texts(first.then({}).output["messages"]) == texts(graph.invoke({}, thread())["messages"])


def test_an_async_run_on_the_ordinary_sqlite_checkpointer_fails_in_the_trace_too():
    async def greet(state):
        return {"log": ["hello"]}

    with SqliteSaver.from_conn_string(":memory:") as saver:
        graph = chain(greet=greet).compile(saver)
        with pytest.raises(NotImplementedError) as refusal:
            asyncio.run(graph.ainvoke({}, thread()))

        assert repr(sl.trace(graph, {}).error) == repr(refusal.value)


def test_a_sqlite_connection_that_is_tied_to_one_thread_fails_in_the_trace_too():
    with closing(sqlite3.connect(":memory:")) as connection:
        graph = chain(a=says("a")).compile(SqliteSaver(connection))
        with pytest.raises(sqlite3.ProgrammingError, match="same thread"):
            graph.invoke({}, thread())

        with pytest.raises(sqlite3.ProgrammingError, match="same thread"):
            raise sl.trace(graph, {}).error


STRICT_PROGRAM = """
from dataclasses import dataclass
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

import statelab as sl

@dataclass
class Cart:
    size: int

class State(TypedDict):
    cart: Cart

builder = StateGraph(State).add_node("add", lambda state: {"cart": Cart(state["cart"].size + 1)})
graph = builder.add_edge(START, "add").compile(InMemorySaver())
config = {"configurable": {"thread_id": "one"}}
graph.invoke({"cart": Cart(0)}, config)
print(sl.trace(graph, {}, {}, config=config).output, graph.get_state(config).values)
"""


def test_strict_msgpack_restores_the_types_of_the_state():
    environment = os.environ | {"LANGGRAPH_STRICT_MSGPACK": "true"}
    done = subprocess.run([sys.executable, "-c", STRICT_PROGRAM], env=environment, capture_output=True, text=True)

    assert done.stdout == "{'cart': Cart(size=3)} {'cart': Cart(size=1)}\n", done.stderr
