"""Checkpoints, turns and interrupts."""

import sqlite3
import threading
from collections import Counter, defaultdict, deque
from typing import Annotated, Any

import numpy as np
from langchain_core.messages import AIMessage
from langgraph.channels import UntrackedValue
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END
from langgraph.types import Command, Send, interrupt
from tests.diagnosis.graphs import LOG, chain, fields, finds, is_clean, routed, side_by_side
from tests.needs import has_feature

ANY = fields(x=Any, n=int)


def ask(state):
    return {"x": interrupt("sure?")}


def test_a_value_cannot_be_saved():
    for value in (threading.Lock(), {"deep": [lambda: 1]}, np.float64(1), 2**70):
        assert finds("error unserialisable_state", chain(ANY, {"n": 1}, {"x": value}, memory=True)).field == "x"
    # LangGraph saves in the background, so it may or may not have merged the input by the time that saving fails.
    message = finds("error unserialisable_state", chain(ANY, {}, memory=True), {"x": object()}).message
    assert message.startswith(("The checkpointer could not save a value in the input", "The input put `<object>`"))
    graph = routed(ANY, lambda state: [Send("a", {"job": range(2)})], {}, memory=True)
    finds("error unserialisable_state", graph, says="`Send`")
    is_clean(chain(ANY, {"x": threading.Lock()}))
    is_clean(chain(fields(x=Annotated[Any, UntrackedValue]), {"x": threading.Lock()}, memory=True))


def test_a_value_comes_back_as_another_type():
    def turns(value, use):
        return chain(ANY, lambda state: use(state["x"]) if "x" in state else {"x": value}, memory=True), {}, {}

    finds("error type_lost_in_checkpoint", *turns(defaultdict(int), lambda x: {"n": x["new"]}))
    finds("error type_lost_in_checkpoint", *turns({"at": (1, 2)}, lambda x: {"n": hash(x["at"])}))
    finds("warning type_lost_in_checkpoint", *turns(deque([1], 2), lambda x: {"n": len(x)}), says="maxlen")
    finds("note type_lost_in_checkpoint", *turns((1, 2), lambda x: {"n": x[0]}))
    finds("note type_lost_in_checkpoint", *turns(Counter("a"), lambda x: {"x": Counter(x)}))
    is_clean(*turns({1, 2}, lambda x: {"n": len(x)}))


def test_a_large_value_is_saved_over_and_over():
    def rounds(node, memory):
        return chain(fields(x=Any, log=LOG, n=int), node, router=lambda s: END if s["n"] > 20 else "a", memory=memory)

    def count(state):
        return {"n": state["n"] + 1}

    given = {"n": 0, "x": {"pages": [b"#" * 1000] * 100}}
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    finds("warning checkpoint_growth", rounds(count, SqliteSaver(connection)), given, says="100 kB")
    connection.close()
    is_clean(rounds(count, True), given)
    finds("note checkpoint_growth", rounds(lambda state: {**count(state), "x": state["x"]}, True), given)
    graph = rounds(lambda state: {"n": state["n"] + 1, "log": ["#" * 20_000]}, True)
    advice = finds("note checkpoint_growth", graph, {"n": 0}, says="Trim or summarise").fix
    assert ("DeltaChannel" in advice) == has_feature("DeltaChannel")


def test_a_value_outlives_its_turn():
    schema = fields(q=str, tries=int, error=str)
    graph = chain(
        schema, lambda s: {"tries": s.get("tries", 0) + 1}, router=lambda s: "a" if s["tries"] < 3 else END, memory=True
    )
    finds("note stale_thread_state", graph, {"q": "a"}, {"q": "b"}, says="counted on")
    is_clean(graph, {"q": "a", "tries": 0}, {"q": "b", "tries": 0})
    graph = chain(
        schema,
        lambda s: {} if s["q"] else {"error": "empty"},
        router=lambda s: END if s.get("error") else END,
        memory=True,
    )
    finds("note stale_thread_state", graph, {"q": ""}, {"q": "b"})


def test_a_thread_may_remember():
    def listen(state):
        return {"name": state["said"][5:]} if state["said"].startswith("I am") else {}

    is_clean(chain(fields(said=str, name=str), listen, memory=True), {"said": "I am Al"}, {"said": "who am I?"})


def test_a_pause_is_answered_in_the_wrong_way():
    graph = chain(ANY, ask, memory=True)
    finds("warning wrong_resume", graph, {}, {"x": "yes"}, says="Command(resume=answer)")
    finds("note wrong_resume", graph, {}, None, says="asked again")
    finds("warning wrong_resume", graph, {}, Command(resume=1), Command(resume=2), says="not paused")
    finds("error wrong_resume", chain(ANY, ask), {}, Command(resume=1), says="checkpointer")
    finds("error wrong_resume", side_by_side(ANY, ask, ask, memory=True), {}, Command(resume=1), says="by id")
    finds("warning wrong_resume", chain(ANY, chain(ANY, ask), memory=True), {}, {})
    is_clean(graph, {}, Command(resume="yes"), {}, Command(resume="no"))


def test_work_before_an_interrupt_is_done_twice():
    sent = {"emails": 0}

    def notify(text):
        sent["emails"] += 1

    def counts(state):
        sent["emails"] += 1
        return {"x": interrupt("sure?")}

    def calls(state):
        notify("please approve")
        return {"x": interrupt("sure?")}

    def signals(state):
        threading.Event().set()
        return {"x": interrupt("sure?")}

    def prepares(state):
        lines = []
        lines.append("sure?")
        print(lines)
        answer = interrupt(lines)
        notify(answer)
        return {"x": answer}

    turns = {}, Command(resume="yes")
    finds("warning interrupt_rerun", chain(ANY, counts, memory=True), *turns, says="sent['emails'] += 1")
    finds("warning interrupt_rerun", chain(ANY, chain(ANY, counts), memory=True), *turns, says="In the subgraph")
    finds("warning interrupt_rerun", chain(ANY, calls, memory=True), *turns, says="notify('please approve')")
    finds("note interrupt_rerun", chain(ANY, signals, memory=True), *turns)
    is_clean(chain(ANY, prepares, memory=True), *turns)
    is_clean(chain(ANY, counts, memory=True))


def test_the_text_of_a_message_is_as_good_as_a_string():
    from_reply = chain(fields(draft=str), lambda state: {"draft": AIMessage("hi").text}, memory=True)
    is_clean(from_reply, {}, {})


def test_a_node_runs_again_and_leaves_the_old_value():
    def check(state):
        return {"error": "too short"} if len(state["q"]) < 3 else {}

    def remember(state):
        return {} if "error" in state else {"error": state["q"]}

    def answer(state):
        return {"answer": state["error"]}

    schema, turns = fields(q=str, error=str, answer=str), ({"q": "a"}, {"q": "why?"})
    finds("note stale_thread_state", chain(schema, check, answer, memory=True), *turns, says="`a` ran again")
    is_clean(chain(schema, remember, answer, memory=True), *turns)
