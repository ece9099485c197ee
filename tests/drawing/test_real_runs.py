"""Timelines of runs like those at work: long, nested, and with replies as a provider sends them."""

import operator
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Send
from tests.drawing.large_runs import agent_run, long_run, words
from tests.graphs import Trip, chain, counting, day_out

import statelab as sl
from statelab.drawing.node_names import is_middleware


class Research(TypedDict):
    notes: Annotated[list, operator.add]
    topic: str


def steps_in(picture):
    return [key for key, _ in picture.scene.spots if isinstance(key, int)]


def test_a_folded_agent_keeps_its_model_and_tools_and_not_its_middleware():
    run, picture = agent_run(), sl.timeline(agent_run())
    nodes = [node for index in steps_in(picture)[:-1] for node in run.steps[index].nodes]
    assert {"model", "tools"} <= set(nodes)
    assert not any(map(is_middleware, nodes))
    assert picture.scene.height < 900


def test_a_folded_run_keeps_a_wipe_a_rare_change_and_a_doubling():
    picture = sl.timeline(long_run())
    assert {52, 63, 81} <= set(steps_in(picture))
    assert {"docs", "status", "log"} <= set(words(picture))


def test_every_write_to_a_field_that_was_asked_for_is_kept_or_counted():
    assert {63, *range(3, 101, 16)} <= set(steps_in(sl.timeline(long_run(), fields=["status", "metric_3"])))
    assert set(steps_in(sl.timeline(long_run(), fields=["n"]))) == set(range(101))
    endless = sl.timeline(sl.trace(counting(400), {}), fields=["spent"])
    assert f"spent is also written in {401 - len(steps_in(endless))} hidden steps" in str(endless)


def test_a_research_graph_with_nested_subgraph_runs_stays_low():
    graph = chain(Research, **{f"read_{n}": {"notes": [f"Source {n} says {'much ' * 20}"] * 3} for n in range(9)})
    for _ in range(2):
        builder = StateGraph(Research)
        builder.add_node("collect", lambda state, inner=graph: {"notes": inner.invoke(state)["notes"]})
        builder.add_conditional_edges(START, lambda _: [Send("collect", {"topic": str(n)}) for n in range(4)])
        graph = builder.compile()
    picture = sl.timeline(sl.trace(graph, {}))
    assert picture.scene.height < 2400
    assert any("more subgraph runs not shown" in line for line in words(picture))


def test_an_agents_timeline_fits_a_terminal():
    assert max(map(len, str(sl.timeline(agent_run(), steps=range(10))).splitlines())) <= 120


def test_a_route_shows_the_node_that_it_led_to():
    builder = StateGraph(Trip).add_node("write", lambda _: {}).add_node("review", lambda _: {})
    builder.add_edge(START, "write").add_conditional_edges("write", lambda _: END, {END: "review"})
    shown = words(sl.timeline(sl.trace(builder.compile(), {})))
    assert "→ review" in shown
    assert "→ END" not in shown


def test_a_subgraphs_own_key_is_private_and_not_dropped():
    shown = words(sl.timeline(sl.trace(chain(TypedDict("Bill", {"spent": int}), outing=day_out()), {})))
    assert {"log", "private", "private to a subgraph"} <= set(shown)
    assert "✕ dropped" not in shown


@pytest.mark.parametrize("then", [{}, {"last": "Found"}])
def test_a_restated_value_is_whole_where_there_is_room(then):
    graph = chain(Trip, InMemorySaver(), go=lambda state: then if state["budget"] else {})
    run = sl.trace(graph, {"budget": 0, "last": "No match in the index"}, {"budget": 1})
    assert "still 'No match in the index'" in words(sl.timeline(run))


def replying(call, text="Hello", finish_reason="stop", order=7):
    def reply(_):
        metadata = {"id": f"chatcmpl-Bx{call}QzKw9", "created_at": call, "total_duration": call * 31}
        metadata |= {"system_fingerprint": f"fp_{call}", "token_usage": {"cached": call}}
        message = AIMessage(
            [{"type": "text", "text": text, "id": f"msg_{call}"}],
            id=metadata["id"],
            response_metadata={**metadata, "finish_reason": finish_reason},
            usage_metadata={"input_tokens": 9, "output_tokens": call, "total_tokens": 9 + call},
            tool_calls=[{"name": "refund", "args": {"id": order}, "id": f"call_{call}"}],
        )
        return {"messages": [message]}

    return sl.trace(chain(MessagesState, reply=reply), {})


def test_the_same_reply_from_another_call_is_no_difference():
    assert "the same values after every step" in str(sl.timeline(replying(1), replying(2)))


@pytest.mark.parametrize("change", [{"text": "Bye"}, {"finish_reason": "length"}, {"order": 8}])
def test_another_reply_is_a_difference(change):
    assert "First difference: step 1, messages" in str(sl.timeline(replying(1), replying(2, **change)))


def test_an_invalid_tool_call_is_shown():
    broken = AIMessage("", invalid_tool_calls=[{"name": "book", "args": '{"city": Os', "id": "1", "error": None}])
    picture = sl.timeline(sl.trace(chain(MessagesState, reply={"messages": [broken]}), {}))
    assert 'ai: calls ✕ invalid book({"city": Os)' in str(picture)


@pytest.mark.parametrize(("chosen", "waits"), [(["flight"], True), (["flight", "hotel"], False)])
def test_a_join_that_still_waits_at_the_end_says_for_whom(chosen, waits):
    builder = StateGraph(Trip)
    for name in ("flight", "hotel", "pay"):
        builder.add_node(name, lambda _: {})
    builder.add_conditional_edges(START, lambda _: chosen).add_edge(["flight", "hotel"], "pay")
    table = str(sl.timeline(sl.trace(builder.compile(), {})))
    assert ("The join into pay is still waiting for hotel. It has heard from flight." in table) is waits
