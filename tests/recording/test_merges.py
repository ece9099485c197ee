from typing import TypedDict

import pytest
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage
from langgraph.channels import EphemeralValue, Topic, UntrackedValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import InvalidUpdateError
from langgraph.graph import MessagesState
from langgraph.types import Overwrite
from tests.needs import has_feature, needs_feature
from tests.recording.graphs import abreast, chain, delta_channel, merges, one_field, outline, says, texts

import statelab as sl
from statelab import ABSENT
from statelab.recording import versions


def test_parallel_writes_merge_in_order_of_name():
    run = sl.trace(abreast(tea=says("t"), cake=says("c")).compile(), {"log": ["in"]})

    assert merges(run.steps[1]) == [
        ("cake", ["in"], ["c"], ["in", "c"], "reduce"),
        ("tea", ["in", "c"], ["t"], ["in", "c", "t"], "reduce"),
    ]


def test_two_writes_to_a_replaced_field_are_both_refused_and_nothing_is_saved():
    run = sl.trace(abreast(a=says("a", note="x"), b=says("b", note="y")).compile(), {"note": "old"})

    step = run.steps[1]
    assert isinstance(run.error, InvalidUpdateError)
    assert (step.status, step.error, step.state) == ("failed", run.error, step.before)
    assert merges(step, "note") == [("a", "old", "x", ABSENT, "refused"), ("b", "old", "y", ABSENT, "refused")]
    assert all(merge.provisional for merge in step.merges)


def test_a_reducer_that_raises_refuses_that_write():
    run = sl.trace(abreast(a=says("a"), b=lambda state: {"log": "b"}).compile(), {})

    assert isinstance(run.error, TypeError)
    assert merges(run.steps[1]) == [("a", [], ["a"], ["a"], "reduce"), ("b", ["a"], "b", ABSENT, "refused")]


def test_an_overwrite_skips_the_reducer_and_later_writes_are_ignored():
    run = sl.trace(abreast(a=says("a"), b=lambda state: {"log": Overwrite(["b"])}, c=says("c")).compile(), {})

    assert merges(run.steps[1]) == [
        ("a", [], ["a"], ["a"], "reduce"),
        ("b", ["a"], Overwrite(["b"]), ["b"], "overwrite"),
        ("c", ["b"], ["c"], ["b"], "ignored"),
    ]


@pytest.mark.parametrize("earlier", [0, 30])
def test_messages_are_appended_replaced_and_removed(earlier):
    graph = chain(
        MessagesState,
        append=lambda state: {"messages": AIMessage("draft", id="reply")},
        replace=lambda state: {"messages": [AIMessage("final", id="reply")]},
        remove=lambda state: {"messages": [RemoveMessage(id="ask")]},
    ).compile()
    run = sl.trace(graph, {"messages": [*(("user", "old") for _ in range(earlier)), HumanMessage("hi", id="ask")]})

    changes = [(texts(m.left[earlier:]), texts(m.result[earlier:])) for step in run.steps[1:] for m in step.merges]
    assert changes == [(["hi"], ["hi", "draft"]), (["hi", "draft"], ["hi", "final"]), (["hi", "final"], ["final"])]
    assert run.steps[3].merges[0].right == [RemoveMessage(id="ask")]
    assert run.steps[3].state == run.output
    assert not any(task.mutations for step in run.steps for task in step.tasks)


def test_a_message_given_its_id_by_langgraph_has_it_in_the_merge_and_not_in_what_was_returned():
    reply = AIMessage("hi").model_copy(update={"id": None})
    run = sl.trace(chain(MessagesState, reply=lambda state: {"messages": [reply]}).compile(), {})

    step = run.steps[1]
    assert step.tasks[0].returned["messages"][0].id is None
    given_id = run.output["messages"][0].id
    assert step.merges[0].result[0].id == step.state["messages"][0].id == given_id is not None
    assert step.merges[0].right[0].id == (given_id if has_feature("ids_before_merge") else None)


def test_an_ephemeral_value_lasts_for_one_step():
    graph = chain(one_field(EphemeralValue), write=says("w"), first=lambda s: {}, second=lambda s: {}).compile()
    run = sl.trace(graph, {})

    assert [step.tasks[0].read for step in run.steps[1:]] == [{}, {"log": ["w"]}, {}]
    assert [step.state for step in run.steps] == [{}, {"log": ["w"]}, {}, {}]
    assert run.fork(3).output == run.output == graph.invoke({})


def test_an_untracked_value_is_gone_by_the_next_turn():
    graph = chain(one_field(UntrackedValue), write=says("w")).compile(InMemorySaver())
    run = sl.trace(graph, {}, {})

    assert [step.state for step in run.steps] == [{}, {"log": ["w"]}, {}, {"log": ["w"]}]
    assert run.fields["log"].rule == "untracked"


@pytest.mark.parametrize(("accumulate", "left_over"), [(False, {}), (True, {"log": ["a", "b"]})])
def test_a_topic_takes_a_steps_writes_together(accumulate, left_over):
    builder = abreast(one_field(Topic(str, accumulate=accumulate)), a=says("a"), b=lambda state: {"log": "b"})
    run = sl.trace(builder.add_node("idle", lambda state: {}).add_edge("a", "idle").compile(), {})

    assert merges(run.steps[1]) == [("a", ABSENT, ["a"], ["a", "b"], "batch"), ("b", ABSENT, "b", ["a", "b"], "batch")]
    assert run.steps[2].state == left_over


@needs_feature("DeltaChannel")
def test_a_delta_channel_takes_a_steps_writes_together_unless_one_overwrites():
    builder = abreast(one_field(delta_channel()), a=says("a"), b=says("b"))
    builder.add_node("c", says("c")).add_node("reset", lambda state: {"log": Overwrite([])})
    run = sl.trace(builder.add_edge("a", "c").add_edge("a", "reset").compile(), {})

    assert outline(run) == ["input", "a b", "c reset"]
    assert merges(run.steps[1]) == [("a", [], ["a"], ["a", "b"], "batch"), ("b", [], ["b"], ["a", "b"], "batch")]
    last = [(merge.how, merge.result) for merge in run.steps[2].merges]
    if versions.DELTA_OVERWRITE_DROPS_OTHERS:
        assert last == [("ignored", []), ("overwrite", [])]
    else:
        assert last == [("batch", ["c"]), ("overwrite", ["c"])]


def test_a_write_that_only_reorders_a_dict_is_seen():
    class Recent(TypedDict):
        seen: dict

    run = sl.trace(chain(Recent, touch=lambda state: {"seen": {"b": 1, "a": 1}}).compile(), {"seen": {"a": 1, "b": 1}})

    assert [list(step.state["seen"]) for step in run.steps] == [["a", "b"], ["b", "a"]]
