"""The rules of lesson 09. Each needs a checkpointer, so every setting gets one."""

import operator
from typing import TypedDict

import pytest
from langgraph.channels import UntrackedValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import InvalidUpdateError
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Overwrite, interrupt
from tests.course.rules.trying import rule


def fields(setting):
    return {"price": setting.hint(int), "spent": setting.hint(int, operator.add)}


def saving(setting, *nodes):
    return setting.line(fields(setting), *nodes, checkpointer=InMemorySaver())


def in_parallel(setting, first, second):
    """Only `first` is reached in the setting's own way."""
    builder = StateGraph(TypedDict("State", fields(setting))).add_node(first).add_node(second)
    setting.connect(builder, START, first.__name__).add_edge(START, second.__name__)
    return builder.compile(checkpointer=InMemorySaver())


def charge(state):
    return {"spent": state["price"]}


def history(graph, setting):
    return list(graph.get_state_history(setting.config))[::-1]


@rule("saves the state after every step", "one history of those checkpoints")
def test_each_step_is_saved_in_its_own_thread(setting):
    graph = saving(setting, charge, charge)
    graph.invoke({"price": 6, "spent": 0}, setting.config)
    graph.invoke({"price": 1}, {"configurable": {"thread_id": "other"}})
    assert [saved.values["spent"] for saved in history(graph, setting)[1:]] == [0, 6, 12]


@rule("A turn starts from the saved state", "write a new value to that field in every turn")
def test_a_field_is_stale_unless_each_turn_writes_it(setting):
    graph = saving(setting, charge)
    graph.invoke({"price": 6}, setting.config)
    assert graph.invoke({}, setting.config)["spent"] == 12
    assert graph.invoke({"price": 0}, setting.config)["spent"] == 12


@rule("A turn starts from the saved state")
def test_an_untracked_field_is_not_part_of_the_saved_state(setting):
    graph = setting.line({"price": setting.hint(int, UntrackedValue)}, lambda state: {}, checkpointer=InMemorySaver())
    graph.invoke({"price": 6}, setting.config)
    assert not graph.invoke({}, setting.config)


@rule("send only what is new")
def test_a_resent_message_is_repeated_unless_it_has_its_id(setting):
    graph = setting.line(MessagesState, lambda state: {}, checkpointer=InMemorySaver())
    first = graph.invoke({"messages": [("human", "Hello")]}, setting.config)
    assert len(graph.invoke(first, setting.config)["messages"]) == 1
    assert len(graph.invoke({"messages": [("human", "Hello")]}, setting.config)["messages"]) == 2


@rule("both go through the reducers", "To skip a reducer, use `Overwrite`")
def test_the_input_and_update_state_are_reduced_unless_overwritten(setting):
    graph = saving(setting, lambda state: {})
    graph.invoke({"spent": 6}, setting.config)
    assert graph.invoke({"spent": 1}, setting.config)["spent"] == 7
    graph.update_state(setting.config, {"spent": 2})
    assert graph.get_state(setting.config).values["spent"] == 9
    graph.update_state(setting.config, {"spent": Overwrite(2)})
    assert graph.get_state(setting.config).values["spent"] == 2
    assert graph.invoke({"spent": Overwrite(0)}, setting.config)["spent"] == 0


@rule("would store the `Overwrite` object")
def test_overwrite_is_stored_in_a_field_that_has_no_value(setting):
    spent = saving(setting, lambda state: {}).invoke({"spent": Overwrite(2)}, setting.config)["spent"]
    assert spent == (Overwrite(2) if setting.name == "optional" else 2)


@rule("the nodes after that checkpoint run again, and no checkpoint is deleted")
@pytest.mark.parametrize("price", [None, 2], ids=["replay", "fork"])
def test_time_travel_runs_the_later_nodes_and_deletes_nothing(setting, price):
    ran = []

    def look_up(state):
        ran.append("look_up")
        return {"price": 6}

    def charge_and_note(state):
        ran.append("charge")
        return charge(state)

    graph = saving(setting, look_up, charge_and_note)
    graph.invoke({"spent": 0}, setting.config)
    before = history(graph, setting)
    config = next(saved.config for saved in before if saved.next == ("n2",))
    if price:
        config = graph.update_state(config, {"price": price}, as_node="n1" if setting.name == "send" else None)
    graph.invoke(None, config)
    after = history(graph, setting)
    assert ran == ["look_up", "charge", "charge"]
    assert [saved.values for saved in after[: len(before)]] == [saved.values for saved in before]
    assert after[len(before)].metadata["source"] == ("update" if price else "fork")
    assert after[-1].values["spent"] == (price or 6)


@rule("runs again from its first line", "before the node's last `interrupt` is repeated")
def test_only_an_effect_after_the_last_interrupt_happens_once(setting):
    effects = []

    def ask_twice(state):
        effects.append("before")
        interrupt("Refund?")
        effects.append("between")
        interrupt("Receipt?")
        effects.append("after")

    graph = saving(setting, lambda state: effects.append("earlier node"), ask_twice)
    for given in ({"spent": 9}, Command(resume="yes"), Command(resume="no")):
        graph.invoke(given, setting.config)
    assert effects == ["earlier node", "before", "before", "between", "before", "between", "after"]


def test_a_node_that_finished_beside_a_paused_one_does_not_run_again(setting):
    served = []

    def serve(state):
        served.append("tea")
        return {"spent": 3}

    def refund(state):
        return {"spent": -interrupt("How much?")}

    graph = in_parallel(setting, serve, refund)
    assert graph.invoke({"spent": 9}, setting.config)["spent"] == 12
    assert graph.invoke(Command(resume=6), setting.config)["spent"] == 6
    assert served == ["tea"]


@rule("or a `Send`, you must name that node")
def test_a_fork_without_as_node_repeats_a_node_that_a_send_started(setting):
    graph = saving(setting, lambda state: {"price": 6}, charge)
    graph.invoke({"spent": 0}, setting.config)
    old = next(saved.config for saved in history(graph, setting) if saved.next == ("n2",))
    fork = graph.update_state(old, {"price": 2})
    assert graph.get_state(fork).next == (("n1",) if setting.name == "send" else ("n2",))


@rule("After a parallel step")
def test_update_state_needs_as_node_after_two_different_nodes(setting):
    def tip(state):
        return {"spent": 1}

    graph = in_parallel(setting, charge, tip)
    graph.invoke({"price": 6}, setting.config)
    if setting.name == "send":  # LangGraph does not count the node that the Send started, so it chooses the other.
        graph.update_state(setting.config, {})
    else:
        with pytest.raises(InvalidUpdateError, match="Ambiguous"):
            graph.update_state(setting.config, {})
    graph.update_state(setting.config, {"spent": -4}, as_node="tip")
    assert graph.get_state(setting.config).values["spent"] == 3
