"""Lesson 11's statements about what a state holds and for how long, tried in each setting."""

import hashlib
import operator
import sqlite3
from contextlib import closing
from typing import TypedDict

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.errors import InvalidUpdateError
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Overwrite, Send
from tests.course.rules.trying import rule

SECRET = "sk-teapot"


@pytest.fixture
def saver():
    with SqliteSaver.from_conn_string(":memory:") as saver:
        yield saver


def saved_bytes(saver):
    return saver.conn.serialize()


def nothing(state):
    return {}


def in_one_step(setting, hints, *updates):
    builder = StateGraph(TypedDict("State", hints))
    for number, update in enumerate(updates):
        builder.add_node(f"n{number}", lambda state, update=update: update)
        builder.add_node(f"before_{number}", nothing).add_edge(START, f"before_{number}")
        setting.connect(builder, f"before_{number}", f"n{number}")
    return setting.compile(builder)


@rule("Keep a value that only one node uses in a local variable")
@pytest.mark.parametrize("is_returned", [True, False])
def test_a_value_is_saved_only_if_the_node_returns_it(setting, saver, is_returned):
    def write(state):
        prompt = "Where is the mop?"
        return {"length": len(prompt), "prompt": prompt} if is_returned else {"length": len(prompt)}

    graph = setting.line({"length": setting.hint(int), "prompt": setting.hint(str)}, write, nothing, checkpointer=saver)
    assert graph.invoke({}, setting.config)["length"] == 17
    assert (b"the mop" in saved_bytes(saver)) == is_returned


@rule("The context is not saved, but a copy in an update")
@pytest.mark.parametrize("is_copied", [True, False])
def test_the_context_is_saved_only_if_a_node_copies_it(setting, saver, is_copied):
    def call(state, runtime):
        return {"note": runtime.context["key"] if is_copied else runtime.context["key"][:2]}

    graph = setting.line({"note": setting.hint(str)}, call, nothing, checkpointer=saver)
    graph.invoke({}, setting.config, context={"key": SECRET})
    assert (SECRET.encode() in saved_bytes(saver)) == is_copied


@rule("or a `Send` is saved")
def test_a_secret_in_a_send_is_saved(saver):
    builder = StateGraph(TypedDict("State", {"note": str})).add_node(nothing)
    builder.add_conditional_edges(START, lambda state, runtime: [Send("nothing", runtime.context)])
    builder.compile(checkpointer=saver).invoke({}, {"configurable": {"thread_id": "t"}}, context={"key": SECRET})
    assert SECRET.encode() in saved_bytes(saver)


@rule("LangGraph copies text values from there into each checkpoint's metadata")
def test_a_secret_in_the_config_is_saved(setting, saver):
    graph = setting.line({"note": setting.hint(str)}, nothing, checkpointer=saver)
    graph.invoke({}, {"configurable": {"thread_id": "trial", "api_key": SECRET}})
    assert {each.metadata["api_key"] for each in graph.get_state_history(setting.config)} == {SECRET}


@rule("the key is in the state of every later checkpoint")
def test_a_secret_in_the_input_is_in_every_checkpoint(setting, saver):
    graph = setting.line({"api_key": setting.hint(str)}, nothing, checkpointer=saver)
    graph.invoke({"api_key": SECRET}, setting.config)
    graph.invoke({}, setting.config)
    *later, first = graph.get_state_history(setting.config)
    assert {each.values["api_key"] for each in later} == {SECRET}
    assert first.values == {}
    assert SECRET in repr(saver.get(first.config))


@rule("it usually fails for a live object")
def test_a_connection_cannot_be_saved(setting):
    with closing(sqlite3.connect(":memory:")) as connection:
        hints = {"database": setting.hint(object)}
        graph = setting.line(hints, lambda state: {"database": connection}, checkpointer=InMemorySaver())
        with pytest.raises(TypeError, match="serializable"):
            graph.invoke({}, setting.config)


@rule("compute it where you need it")
def test_a_stored_count_goes_stale_and_a_computed_count_does_not(setting):
    graph = setting.line(
        {"passages": setting.hint(list), "count": setting.hint(int), "counts": setting.hint(list)},
        lambda state: {"passages": ["Friday", "Monday"], "count": 2},
        lambda state: {"passages": ["Friday"]},
        lambda state: {"counts": [state["count"], len(state["passages"])]},
    )
    assert graph.invoke({}, setting.config)["counts"] == [2, 1]


@rule("one write can replace another with no error")
def test_a_conflict_is_hidden_in_a_dict_and_raised_for_a_field(setting):
    writes = [{"source": "handbook"}, {"source": "rota"}]
    loose = in_one_step(setting, {"extra": setting.hint(dict, operator.or_)}, *({"extra": each} for each in writes))
    assert loose.invoke({}, setting.config)["extra"] in writes
    with pytest.raises(InvalidUpdateError):
        in_one_step(setting, {"source": setting.hint(str)}, *writes).invoke({}, setting.config)


@rule("keep only the parts that you need")
@pytest.mark.parametrize("is_whole", [True, False])
def test_a_whole_reply_is_saved_with_its_providers_data(setting, saver, is_whole):
    reply = AIMessage("In the cellar.", response_metadata={"provider_detail": 1})
    update = {"draft": reply if is_whole else reply.content}
    setting.line({"draft": setting.hint(object)}, lambda state: update, checkpointer=saver).invoke({}, setting.config)
    assert (b"provider_detail" in saved_bytes(saver)) == is_whole


@rule("keep a reference and a digest", "`SqliteSaver` saves the whole state in each checkpoint")
def test_content_is_saved_at_every_step_and_a_digest_is_small(setting, saver):
    content = b"x" * 200_000

    def size_after(value):
        steps = [lambda state: {"scan": value}, nothing, nothing, nothing]
        setting.line({"scan": setting.hint(bytes)}, *steps, checkpointer=saver).invoke({}, setting.config)
        return len(saved_bytes(saver))

    assert size_after(hashlib.sha256(content).digest()) < len(content)
    assert size_after(content) > 5 * len(content)


@rule("A checkpointer keeps all three for the whole thread")
def test_schemas_do_not_shorten_the_life_of_a_field(setting, saver):
    hints = {name: setting.hint(str) for name in ("question", "answer", "error")}
    builder = StateGraph(
        TypedDict("State", hints),
        input_schema=TypedDict("Question", {"question": setting.hint(str)}),
        output_schema=TypedDict("Answer", {"answer": setting.hint(str)}),
    )
    builder.add_node("reply", lambda state: {"answer": "No", "error": "No match"} if "error" not in state else {})
    builder.add_edge(START, "reply").add_node(nothing)
    graph = setting.connect(builder, "reply", "nothing").compile(checkpointer=saver)
    graph.invoke({"question": "Piano?"}, setting.config)
    graph.invoke({}, setting.config)
    assert graph.get_state(setting.config).values == {"question": "Piano?", "answer": "No", "error": "No match"}


@rule("reset the task fields in the first node of every turn", "never reaches the last node")
@pytest.mark.parametrize(("resets_first", "answer"), [(True, "mop"), (False, "piano mop")])
def test_only_a_reset_in_the_first_node_survives_a_failed_turn(setting, saver, resets_first, answer):
    def reset(state):
        return {"passages": Overwrite([])}

    def reply(state):
        if state["question"] == "piano":
            raise LookupError
        return {"answer": " ".join(state["passages"])}

    work = [lambda state: {"passages": [state["question"]]}, reply]
    hints = {"question": str, "answer": str, "passages": setting.hint(list, operator.add)}
    graph = setting.line(hints, *([reset, *work] if resets_first else [*work, reset]), checkpointer=saver)
    with pytest.raises(LookupError):
        # The input gives an optional field a value, which `Overwrite` needs.
        graph.invoke({"question": "piano", "passages": []}, setting.config)
    assert graph.invoke({"question": "mop"}, setting.config)["answer"] == answer


@rule("the first `Overwrite` is not applied correctly")
def test_an_overwrite_cannot_be_the_first_write_to_an_optional_field(setting):
    steps = [lambda state: {"passages": Overwrite([])}, lambda state: {"passages": ["mop"]}]
    graph = setting.line({"passages": setting.hint(list[str], operator.add)}, *steps)
    if setting.name == "optional":
        with pytest.raises(TypeError, match="Overwrite"):
            graph.invoke({}, setting.config)
    else:
        assert graph.invoke({}, setting.config) == {"passages": ["mop"]}


@rule("Every thread can read it, and time travel does not undo it", "`put` replaces the old value")
def test_a_store_outlives_threads_and_checkpoints(setting, saver):
    def recall(state, runtime):
        item = runtime.store.get(("staff",), "profile")
        return {"known": item.value if item else {}}

    def remember(state, runtime):
        if "profile" in state:
            runtime.store.put(("staff",), "profile", state["profile"])

    hints = {"profile": setting.hint(dict), "known": setting.hint(dict)}
    graph = setting.line(hints, recall, remember, checkpointer=saver, store=InMemoryStore())
    assert graph.invoke({"profile": {"name": "Sam"}}, setting.config)["known"] == {}
    before_the_put = next(each for each in graph.get_state_history(setting.config) if each.next == ("n1",))
    assert graph.invoke(None, before_the_put.config)["known"] == {"name": "Sam"}
    graph.invoke({"profile": {"floor": 2}}, setting.config)
    assert graph.invoke({}, {"configurable": {"thread_id": "another"}}) == {"known": {"floor": 2}}
