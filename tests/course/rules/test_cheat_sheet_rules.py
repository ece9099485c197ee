"""The rules on the cheat sheet. tests/test_cheat_sheet.py runs its code and its table of merge rules."""

import operator
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import HumanMessage, RemoveMessage
from langgraph.channels import UntrackedValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError, InvalidUpdateError
from langgraph.graph import END, START, MessagesState, StateGraph, add_messages
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, Overwrite, Send, interrupt
from pydantic import ValidationError, create_model
from tests.course.rules.trying import rule

OTHER_THREAD = {"configurable": {"thread_id": "other"}}


def writes(**update):
    return lambda state: update


def log_field(setting):
    return {"log": setting.hint(list, operator.add)}


def run(setting, builder, **given):
    return setting.compile(builder).invoke(given, setting.config)


def everything_in(saver):
    return repr((saver.storage, saver.writes, saver.blobs))


# Updates and reducers


@rule("The other fields keep their values", "replaces the value", "drops a key that no schema of the graph declares")
def test_an_update_replaces_the_plain_fields_that_it_names(setting):
    hints = {"item": setting.hint(str), "table": setting.hint(int)}
    graph = setting.line(hints, writes(item="cake", tabel=9), writes())
    assert graph.invoke({"item": "tea", "table": 4}, setting.config) == {"item": "cake", "table": 4}


@rule("no schema of the graph declares")
def test_a_key_from_another_nodes_type_hint_is_not_dropped(setting):
    class Private(TypedDict):
        note: setting.hint(str)

    def read(state: Private):
        return {"item": state.get("note")}

    graph = setting.line({"item": setting.hint(str)}, writes(note="soup"), read)
    assert graph.invoke({"item": "tea"}, setting.config)["item"] == "soup"


@rule("no value until its first write", "starts at its type's empty value", "stored without calling the reducer")
def test_only_a_reducer_field_that_is_not_optional_has_a_starting_value(setting):
    read = []
    hints = {"item": setting.hint(str), "lowest": setting.hint(int, lambda old, new: min(old, new))}
    output = setting.line(hints, read.append, writes(lowest=7)).invoke({}, setting.config)
    assert (read, output) == (([{}], {"lowest": 7}) if setting.name == "optional" else ([{"lowest": 0}], {"lowest": 0}))


@rule("merged by `reducer(old, new)`. So return only the new part")
def test_a_reducer_adds_whatever_the_node_returns(setting):
    for node, log in ((writes(log=["b"]), ["a", "b"]), (lambda state: {"log": [*state["log"], "b"]}, ["a", "a", "b"])):
        assert setting.line(log_field(setting), node).invoke({"log": ["a"]}, setting.config) == {"log": log}


@rule("The next node may see the change in one run, and miss it when the run is resumed")
def test_a_mutation_is_seen_in_one_run_and_lost_by_a_replay(setting):
    hints = {"log": setting.hint(list), "size": setting.hint(int)}
    nodes = (lambda state: state["log"].append("a"), lambda state: {"size": len(state["log"])})
    assert setting.line(hints, *nodes).invoke({"log": []}, setting.config)["size"] == 1
    graph = setting.line(hints, *nodes, checkpointer=InMemorySaver(), interrupt_before=["n2"])
    graph.invoke({"log": []}, setting.config, durability="sync")
    # A Send saves its own copy of the mutated list.
    assert graph.invoke(None, setting.config)["size"] == (1 if setting.name == "send" else 0)


# Merge rules


@rule("must be the last item in `Annotated`", "Put `| None` inside the brackets")
@pytest.mark.parametrize(
    ("hint", "log"),
    [
        (Annotated[list, "a note", operator.add], ["a", "b"]),
        (Annotated[list, operator.add, "a note"], ["b"]),
        (Annotated[list | None, operator.add], ["a", "b"]),
        (Annotated[list, operator.add] | None, ["b"]),
    ],
)
def test_where_the_reducer_must_stand(setting, hint, log):
    assert setting.line({"log": hint}, writes(log=["b"])).invoke({"log": ["a"]}, setting.config) == {"log": log}


@rule("only on a field that has a reducer and a value", "an optional field before its first write")
def test_overwrite_needs_a_reducer_and_a_value(setting):
    def after_overwrite(hints, given):
        return setting.line(hints, writes(log=Overwrite(["b"]))).invoke(given, setting.config)["log"]

    assert after_overwrite(log_field(setting), {"log": ["a"]}) == ["b"]
    assert after_overwrite({"log": setting.hint(list)}, {"log": ["a"]}) == Overwrite(["b"])
    assert after_overwrite(log_field(setting), {}) == (Overwrite(["b"]) if setting.name == "optional" else ["b"])


@rule("If a router follows the node, LangGraph calls the reducer twice")
def test_a_router_makes_the_reducer_run_twice(setting):
    calls = []

    def add(old, new):
        calls.append(new)
        return old + new

    graph = setting.line({"spent": setting.hint(int, add)}, writes(spent=3), writes())
    assert graph.invoke({"spent": 1}, setting.config) == {"spent": 4}
    assert calls.count(3) == (2 if setting.name in ("router", "send") else 1)


# Messages


def texts_after(setting, update):
    graph = setting.line({"messages": setting.hint(list, add_messages)}, writes(messages=update), writes())
    given = [HumanMessage("Hi", id="1"), HumanMessage("Tea", id="2")]
    return [message.text for message in graph.invoke({"messages": given}, setting.config)["messages"]]


@rule("with a new id, or with no id, is appended", "a known id replaces", "whose reducer is `add_messages`")
def test_a_message_is_matched_by_its_id(setting):
    update = [HumanMessage("Hello", id="1"), HumanMessage("Tea", id="3"), HumanMessage("Tea")]
    assert texts_after(setting, update) == ["Hello", "Tea", "Tea", "Tea"]
    channels = StateGraph(MessagesState).channels
    assert {name: channel.operator for name, channel in channels.items()} == {"messages": add_messages}


@rule("Returning a shorter list removes nothing", "Older checkpoints still hold the removed message")
def test_only_remove_message_removes_and_only_from_the_newest_state(setting):
    assert texts_after(setting, [HumanMessage("Tea", id="2")]) == ["Hi", "Tea"]
    assert texts_after(setting, [RemoveMessage(id="1")]) == ["Tea"]
    saver, remove = InMemorySaver(), writes(messages=[RemoveMessage(id="1")])
    graph = setting.line({"messages": setting.hint(list, add_messages)}, remove, checkpointer=saver)
    assert graph.invoke({"messages": [HumanMessage("swordfish", id="1")]}, setting.config) == {"messages": []}
    assert "swordfish" in everything_in(saver)


@rule("Do not make `messages` optional")
def test_the_first_write_to_optional_messages_is_not_put_in_a_list(setting):
    message = HumanMessage("Hi", id="1")
    graph = setting.line({"messages": setting.hint(list, add_messages)}, writes(messages=message), writes())
    assert graph.invoke({}, setting.config)["messages"] == (message if setting.name == "optional" else [message])


# Parallel steps and loops


@rule("do not see each other's updates")
def test_parallel_nodes_read_the_state_from_before_the_step(setting):
    def count(state):
        return {"log": [len(state["log"])]}

    graph = setting.compile(setting.side_by_side(log_field(setting), a=count, b=count))
    assert graph.invoke({"log": []}, setting.config | {"max_concurrency": 1}) == {"log": [0, 0]}


@rule("receives the `Send`'s argument, and not the state")
def test_a_send_gives_its_node_only_its_argument(setting):
    read = []
    builder = setting.side_by_side(log_field(setting), a=writes()).add_node("b", read.append)
    run(setting, builder.add_conditional_edges("a", lambda state: Send("b", {"item": "tea"})), log=["a"])
    assert read == [{"item": "tea"}]


@rule("the ordinary nodes by name, and then the `Send`s in the order they were sent")
def test_the_order_of_parallel_updates(setting):
    builder = setting.side_by_side(log_field(setting), z=writes(log=["z"]), y=writes(log=["y"]))
    assert run(setting, builder, log=[])["log"] == (["z", "y"] if setting.name == "send" else ["y", "z"])

    mixed = setting.side_by_side(log_field(setting), first=writes())
    for name in "amz":
        mixed.add_node(name, writes(log=[name]))
    mixed.add_edge("first", "z").add_conditional_edges("first", lambda state: [Send("m", {}), Send("a", {})])
    assert run(setting, mixed, log=[])["log"] == ["z", "m", "a"]


@rule("raise `InvalidUpdateError`, even if the values are equal")
def test_two_equal_writes_to_a_plain_field_conflict(setting):
    with pytest.raises(InvalidUpdateError):
        run(setting, setting.side_by_side({"item": setting.hint(str)}, a=writes(item="tea"), b=writes(item="tea")))


@rule("waits for both nodes. If a router skips one of them")
@pytest.mark.parametrize(("route", "log"), [("b", ["a", "b", "last"]), (END, ["a"])])
def test_a_join_waits_for_both_nodes(setting, route, log):
    builder = setting.side_by_side(log_field(setting), a=writes(log=["a"]), before_b=writes())
    builder.add_node("b", writes(log=["b"])).add_node("last", writes(log=["last"]))
    builder.add_conditional_edges("before_b", lambda state: route).add_edge(["a", "b"], "last")
    assert run(setting, builder, log=[]) == {"log": log}


@rule("`END` ends one branch")
def test_another_branch_continues_after_end(setting):
    builder = setting.side_by_side(log_field(setting), a=writes(log=["a"]), b=writes(log=["b"])).add_edge("a", END)
    setting.connect(builder.add_node("c", writes(log=["c"])), "b", "c")
    assert run(setting, builder, log=[]) == {"log": ["a", "b", "c"]}


@rule("sees the update of its own node, but not the updates of other nodes")
def test_a_router_reads_only_its_own_nodes_update(setting):
    read = []
    builder = setting.side_by_side(log_field(setting), a=writes(log=["a"]), b=writes(log=["b"]))
    builder.add_conditional_edges("b", lambda state: read.append(state) or END)
    run(setting, builder, log=["input"])
    assert read == [{"log": ["input", "b"]}]


@rule("not in the map raises `KeyError`", "only logs a warning, and that branch ends")
def test_an_unknown_label_raises_only_with_a_path_map(setting, caplog):
    def run_with(path_map):
        builder = setting.side_by_side(log_field(setting), a=writes(log=["a"])).add_node("pay", writes(log=["pay"]))
        return run(setting, builder.add_conditional_edges("a", lambda state: "pya", path_map), log=[])

    for path_map in ({"pay": "pay"}, ["pay"]):
        with pytest.raises(KeyError, match="pya"):
            run_with(path_map)
    assert run_with(None) == {"log": ["a"]}
    assert "pya" in caplog.text


@rule("raises `GraphRecursionError`. The limit counts steps, and not nodes")
def test_the_recursion_limit_counts_steps(setting):
    nodes = {name: writes(log=[name]) for name in "abcde"}
    config = setting.config | {"recursion_limit": 3}
    wide = setting.compile(setting.side_by_side(log_field(setting), **nodes))
    assert wide.invoke({"log": []}, config) == {"log": list(nodes)}
    with pytest.raises(GraphRecursionError):
        setting.line(log_field(setting), *nodes.values()).invoke({"log": []}, config)


# Validation and defaults


@rule("checks no types and has no defaults")
def test_a_typed_dict_checks_nothing_and_fills_in_nothing(setting):
    class Order(TypedDict):
        cups: setting.hint(int)
        size: setting.hint(str) = "small"

    read = []
    assert setting.line(Order, writes(cups="many"), read.append).invoke({}, setting.config) == {"cups": "many"}
    assert read == [{"cups": "many"}]


@rule("when a node or a router reads it", "unless a router follows that node", "argument of a `Send` is not validated")
def test_pydantic_validates_only_what_is_read(setting):
    order = create_model("Order", cups=(setting.hint(int), 1))

    def then(router):
        builder = StateGraph(order).add_node("bad", writes(cups="many")).add_edge(START, "bad")
        return builder.add_conditional_edges("bad", router)

    assert setting.line(order, writes(cups="many")).invoke({}, setting.config) == {"cups": "many"}
    with pytest.raises(ValidationError):
        setting.line(order, writes(cups="many"), writes()).invoke({}, setting.config)
    with pytest.raises(ValidationError):
        run(setting, then(lambda state: END))

    read = []
    sending = StateGraph(order).add_node("read", read.append, input_schema=order)
    run(setting, sending.add_conditional_edges(START, lambda state: Send("read", {"cups": "many"})))
    assert read == [{"cups": "many"}]


@rule("ignores its default and starts empty", "nodes read the default until the first write")
def test_a_reducer_field_has_its_default_only_if_it_is_optional(setting):
    read = []
    account = create_model("Account", points=(setting.hint(int, operator.add), 100))
    graph = setting.line(account, lambda state: read.append(state.points), writes(points=5))
    assert graph.invoke({}, setting.config) == {"points": 5}
    assert read == [100 if setting.name == "optional" else 0]


# Input, output and context


def help_desk(setting):
    """Its input is `question`, and its output is `answer`."""
    question, answer = {"question": setting.hint(str)}, {"answer": setting.hint(str)}
    state = TypedDict("State", {**question, **answer, "staff": setting.hint(bool), "note": setting.hint(str)})
    builder = StateGraph(state, input_schema=TypedDict("In", question), output_schema=TypedDict("Out", answer))
    builder.add_node("look_up", writes(note="swordfish")).add_edge(START, "look_up")
    builder.add_node("reply", lambda state: {"answer": "private" if state.get("staff") else "public"})
    return setting.connect(builder, "look_up", "reply")


@rule("filters an input dict. It does not filter `Command(update=...)` or `update_state`")
def test_the_input_schema_filters_only_a_dict(setting):
    given, builder = {"question": "refund", "staff": True}, help_desk(setting)
    assert run(setting, builder, **given) == {"answer": "public"}
    forced = Command(update=given, goto="look_up")
    assert setting.compile(builder).invoke(forced, setting.config) == {"answer": "private"}
    saved = builder.compile(InMemorySaver())
    saved.invoke(given, setting.config)
    saved.update_state(setting.config, {"staff": True})
    assert saved.invoke({"question": "refund"}, setting.config) == {"answer": "private"}


@rule("A stream and a checkpoint still show the other fields")
@pytest.mark.parametrize("mode", ["values", "updates"])
def test_the_output_schema_filters_only_what_invoke_returns(setting, mode):
    graph = help_desk(setting).compile(InMemorySaver())
    assert graph.invoke({"question": "refund"}, setting.config) == {"answer": "public"}
    assert graph.get_state(setting.config).values["note"] == "swordfish"
    assert "swordfish" in repr(list(graph.stream({"question": "refund"}, OTHER_THREAD, stream_mode=mode)))


@rule("chooses the fields that the node receives, unless a `Send` starts the node")
def test_a_type_hint_narrows_what_a_node_receives(setting):
    class Order(TypedDict):
        item: setting.hint(str)

    def look(state: Order):
        read.extend(state)

    read = []
    setting.line({"item": setting.hint(str), "table": int}, look).invoke({"item": "tea", "table": 4}, setting.config)
    assert read == (["item", "table"] if setting.name == "send" else ["item"])


@rule("is not saved in a checkpoint. Put secrets there, and pass it again on every call")
def test_the_context_is_not_saved(setting):
    read, saver = [], InMemorySaver()

    def look(state, runtime):
        read.append(runtime.context)

    graph = setting.line(log_field(setting), look, checkpointer=saver)
    graph.invoke({"log": []}, setting.config, context={"key": "swordfish"})
    graph.invoke({"log": []}, setting.config)
    assert read == [{"key": "swordfish"}, None]
    assert "swordfish" not in everything_in(saver)


@rule("a checkpointer can save the strings in it")
def test_a_string_in_the_config_is_saved(setting):
    saver = InMemorySaver()
    graph = setting.line(log_field(setting), writes(), checkpointer=saver)
    graph.invoke({"log": []}, {"configurable": {"thread_id": "trial", "key": "swordfish"}})
    assert "swordfish" in everything_in(saver)


@rule(
    "what a node writes to an `UntrackedValue` field", "It does save a value that you pass for that field in the input"
)
@pytest.mark.parametrize("is_input", [False, True])
def test_an_untracked_value_is_saved_only_from_the_input(setting, is_input):
    read, saver, secret = [], InMemorySaver(), {"key": "swordfish"}
    first = writes() if is_input else writes(**secret)
    graph = setting.line({"key": setting.hint(str, UntrackedValue)}, first, read.append, checkpointer=saver)
    graph.invoke(secret if is_input else {}, setting.config)
    assert read == [secret]
    assert ("swordfish" in everything_in(saver)) == is_input


# Persistence


@rule("starts from that thread's saved state", "other threads cannot read it")
def test_only_a_thread_with_a_checkpointer_remembers(setting):
    graph = setting.line(log_field(setting), writes(log=["a"]))
    graph.invoke({"log": []}, setting.config)
    assert graph.invoke({"log": []}, setting.config)["log"] == (["a", "a"] if setting.name == "checkpointer" else ["a"])
    assert graph.invoke({"log": []}, OTHER_THREAD)["log"] == ["a"]


@rule("The input and `update_state` also go through the reducers")
def test_an_empty_value_resets_nothing(setting):
    graph = setting.line(log_field(setting), writes(), checkpointer=InMemorySaver())
    graph.invoke({"log": ["a"]}, setting.config)
    assert graph.invoke({"log": []}, setting.config) == {"log": ["a"]}
    graph.update_state(setting.config, {"log": ["b"]})
    assert graph.get_state(setting.config).values == {"log": ["a", "b"]}


@rule("A plain tuple is loaded from a checkpoint as a list")
def test_a_saved_tuple_is_a_list(setting):
    graph = setting.line({"seat": setting.hint(tuple)}, writes(seat=(4, "a")), checkpointer=InMemorySaver())
    assert graph.invoke({}, setting.config) == {"seat": (4, "a")}
    assert graph.get_state(setting.config).values == {"seat": [4, "a"]}


@rule("runs again from its first line", "if a second `interrupt` follows it", "in a later node")
def test_code_before_the_last_interrupt_runs_again(setting):
    calls = []

    def ask(state):
        calls.append("before")
        interrupt("Tea?")
        calls.append("between")
        interrupt("Cake?")
        calls.append("after")

    graph = setting.line(log_field(setting), ask, lambda state: calls.append("later"), checkpointer=InMemorySaver())
    for given in ({"log": []}, Command(resume="yes"), Command(resume="yes")):
        graph.invoke(given, setting.config)
    assert calls == ["before", "before", "between", "before", "between", "after", "later"]


@rule("keeps the updates of the nodes that finished", "runs only the nodes that did not finish")
def test_a_failed_step_keeps_the_finished_updates(setting):
    try_resuming(setting)


def try_resuming(setting):
    calls = []

    def good(state):
        calls.append("good")
        return {"log": ["good"]}

    def flaky(state):
        calls.append("flaky")
        if calls.count("flaky") == 1:
            raise OSError
        return {"log": ["flaky"]}

    graph = setting.side_by_side(log_field(setting), a=good, b=flaky).compile(InMemorySaver())
    config = setting.config | {"max_concurrency": 1}
    with pytest.raises(OSError):
        graph.invoke({"log": []}, config)
    assert graph.get_state(config).values == {"log": ["good"]}
    assert graph.invoke(None, config) == {"log": ["good", "flaky"]}
    assert calls == ["good", "flaky", "flaky"]


@rule("cannot be merged is kept as a pending write too", "a new input discards the pending writes")
@pytest.mark.parametrize(("bad", "error"), [({"log": "text"}, TypeError), ({"item": "tea"}, InvalidUpdateError)])
def test_an_update_that_cannot_be_merged_stays_until_a_new_input(setting, bad, error):
    def write(state):
        return bad if state["log"] == ["first"] else {}

    hints = log_field(setting) | {"item": setting.hint(str)}
    graph = setting.side_by_side(hints, a=write, b=write).compile(InMemorySaver())
    for given in ({"log": ["first"]}, None):
        with pytest.raises(error):
            graph.invoke(given, setting.config)
        with pytest.raises(error):
            graph.get_state(setting.config)
    assert graph.invoke({"log": ["second"]}, setting.config) == {"log": ["first", "second"]}


# Subgraphs and memory


@rule("returns the whole value of each shared field", "`add_messages` does not repeat them")
def test_a_subgraph_returns_the_old_items_too(setting):
    hints = log_field(setting) | {"messages": setting.hint(list, add_messages)}
    child = StateGraph(TypedDict("Child", hints)).add_node("add", writes(log=["new"], messages=["new"]))
    graph = setting.line(hints, child.add_edge(START, "add").compile())
    output = graph.invoke({"log": ["old"], "messages": [HumanMessage("old", id="1")]}, setting.config)
    assert output["log"] == ["old", "old", "new"]
    assert [message.text for message in output["messages"]] == ["old", "new"]


@rule("which all the threads can read")
def test_a_store_is_shared_between_threads(setting):
    def remember(state, runtime):
        if "drink" in state:
            runtime.store.put(("sam",), "drink", {"name": state["drink"]})
        return {"usual": runtime.store.get(("sam",), "drink").value["name"]}

    hints = {"drink": setting.hint(str), "usual": setting.hint(str)}
    graph = setting.line(hints, remember, checkpointer=InMemorySaver(), store=InMemoryStore())
    graph.invoke({"drink": "tea"}, setting.config)
    assert graph.invoke({}, OTHER_THREAD) == {"usual": "tea"}
