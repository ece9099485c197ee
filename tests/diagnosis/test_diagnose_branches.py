"""Parallel steps, Sends and subgraphs."""

import operator
from dataclasses import dataclass
from typing import Annotated

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import END, MessagesState
from langgraph.types import Command, Overwrite, Send, interrupt
from tests.diagnosis.graphs import LOG, SUM, chain, fields, finds, is_clean, routed, side_by_side, wired

LAST = Annotated[str, lambda old, new: new]
MERGED = Annotated[dict, operator.or_]


def test_the_cure_for_a_conflict_fits_its_cause():
    plain = fields(x=str, y=int)
    finds("error concurrent_write", side_by_side(plain, {"x": "a"}, {"x": "b"}), says="a field of its own")
    finds("error concurrent_write", side_by_side(plain, {"x": "a"}, {"x": "a"}), says="one node only")
    graph = side_by_side(plain, {"x": "new"}, lambda state: {**state, "y": 1})
    finds("error concurrent_write", graph, {"x": "old"}, says="`b` only returned `'old'`")
    finds("error concurrent_write", side_by_side(fields(d=dict), {"d": {"a": 1}}, {"d": {"b": 1}}), says="operator.or_")
    graph = routed(fields(out=list), lambda state: [Send("a", n) for n in (1, 2, 3)], lambda n: {"out": [n]})
    finds("error concurrent_write", graph, says="3 updates from `a`")
    graph = side_by_side(fields(log=LOG), {"log": Overwrite([1])}, {"log": Overwrite([2])})
    finds("error concurrent_write", graph, says="more than one `Overwrite`")


def test_a_conflict_inside_a_subgraph_is_placed_at_the_parents_step():
    schema = fields(x=int)
    finding = finds("error concurrent_write", chain(schema, {}, {}, side_by_side(schema, {"x": 1}, {"x": 2})))
    assert (finding.step, finding.node) == (3, "c")


def test_a_parallel_write_is_lost():
    finds("note lost_parallel_write", side_by_side(fields(x=LAST), {"x": "a"}, {"x": "b"}))
    finds(
        "warning lost_parallel_write",
        side_by_side(fields(d=MERGED), {"d": {"k": [1]}}, {"d": {"k": [2]}}),
        says="`'k'`",
    )
    last = fields(d=Annotated[dict, lambda old, new: new])
    finds("warning lost_parallel_write", side_by_side(last, {"d": {"a": 1}}, {"d": {"b": 2}}))
    finds("warning lost_parallel_write", side_by_side(fields(log=LOG), {"log": [1]}, {"log": Overwrite([2])}))
    graph = side_by_side(fields(x=LAST), {"x": "new"}, lambda state: state)
    finds("warning lost_parallel_write", graph, {"x": "old"}, says="only what it changes")
    graph = side_by_side(MessagesState, *[{"messages": [AIMessage(text, id="reply")]} for text in "ab"])
    finds("warning lost_parallel_write", graph)


def test_a_reducer_may_choose_by_value():
    is_clean(side_by_side(fields(top=Annotated[int, lambda a, b: max(a, b)]), {"top": 1}, {"top": 2}))
    is_clean(side_by_side(fields(d=MERGED), {"d": {"a": 1, "ok": True}}, {"d": {"b": 2, "ok": True}}))
    is_clean(side_by_side(fields(s=Annotated[set, operator.or_]), {"s": {1}}, {"s": {1, 2}}))
    is_clean(side_by_side(fields(x=LAST), {"x": "same"}, {"x": "same"}))


def test_a_join_runs_twice():
    graph = wired(fields(n=SUM), "^a ^b bc cd ae de ef", {}, {}, {}, {}, {"n": 1}, {"n": 1})
    assert finds("warning node_runs_twice", graph, says="add_edge(['a', 'd'], 'e')").node == "e"
    finds("note node_runs_twice", wired(fields(n=SUM), "^a ab ac bc", {}, {}, {"n": 1}))
    is_clean(wired(fields(n=SUM), "^a ^b ac bc", {}, {}, {"n": 1}))


def test_a_payload_is_not_what_the_node_expects():
    @dataclass
    class Job:
        size: int

    def work(job: Job):
        return {"n": job.size}

    schema = fields(n=SUM, rate=int)
    finds("error send_payload", routed(schema, lambda s: [Send("a", {"size": 1})], work), says="Job(...)")
    finds("error send_payload", routed(schema, lambda s: [Send("a", "text")], lambda s: {"n": s["size"]}))
    finds("error send_payload", routed(schema, lambda s: [Send("a", {"sise": 1})], lambda s: {"n": s["size"]}))
    graph = routed(schema, lambda s: [Send("a", {"size": 2})], lambda s: {"n": s["size"] * s.get("rate", 1)})
    finds("warning send_payload", graph, {"rate": 3})
    is_clean(graph)
    finds("error node_error", routed(schema, lambda s: [Send("a", {"size": 0})], lambda s: {"n": 1 // s["size"]}))


def test_a_subgraph_doubles_what_it_was_given():
    total = fields(n=SUM)
    finds("warning subgraph_double_append", chain(total, chain(total, {"n": 1})), {"n": 10}, says="`21`")
    schema = fields(log=LOG, x=int)
    child = chain(schema, {"x": 1})
    finds("warning subgraph_double_append", chain(schema, child), {"log": [1]}, says="output_schema")
    finds("warning subgraph_double_append", chain(schema, lambda state: child.invoke(state)), {"log": [1]})
    finds("warning subgraph_double_append", chain(schema, chain(schema, child)), {"log": [1]})


def test_a_subgraph_doubles_a_total_after_a_pause():
    total = fields(n=SUM)
    graph = chain(total, chain(total, lambda state: {"n": interrupt("?")}), memory=True)
    finds("warning subgraph_double_append", graph, {"n": 10}, Command(resume=1))


def test_a_subgraph_may_hand_back_only_what_is_new():
    schema = fields(log=LOG)
    child = chain(schema, {"log": [1]})
    is_clean(chain(schema, lambda state: {"log": child.invoke(state)["log"][len(state["log"]) :]}), {"log": [1]})
    is_clean(chain(schema, lambda state: child.invoke({})), {"log": [1]})
    is_clean(chain(fields(n=SUM), chain(fields(n=int), {"n": 1})), {"n": 10})
    is_clean(chain(MessagesState, chain(MessagesState, {"messages": [AIMessage("b")]})), {"messages": "a"})


def test_leaving_a_subgraph_loses_its_earlier_writes():
    def leave(state):
        return Command(graph=Command.PARENT, goto=END, update={"n": 1})

    schema = fields(n=SUM, note=str)
    finds("warning subgraph_writes_lost", chain(schema, chain(schema, {"note": "x"}, leave)), says="`note`")
    finds("warning subgraph_writes_lost", chain(schema, chain(schema, {"n": 5}, leave)), says="`5`")
    is_clean(chain(schema, chain(fields(n=SUM, private=str), {"private": "x"}, leave)))


def test_a_subgraph_shares_nothing_that_it_writes():
    finds(
        "note subgraph_writes_lost", chain(fields(q=str), chain(fields(q=str, answer=str), {"answer": "x"})), {"q": ""}
    )


def test_a_subgraph_overwrites_its_own_history_only():
    child = chain(MessagesState, lambda state: {"messages": Overwrite(state["messages"][-1:])})
    finds("warning removal_ignored", chain(MessagesState, child), {"messages": [HumanMessage("a"), AIMessage("b")]})
