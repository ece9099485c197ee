"""A trace holds what was written once, however many steps and merges there are."""

import gc
import operator
import tracemalloc
from typing import Annotated, Any, TypedDict

import pytest
from langchain_core.documents import Document
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from tests.recording.graphs import chain

import statelab as sl

SENDS = 40


class Desk(TypedDict, total=False):
    value: Any
    log: Annotated[list, operator.add]
    index: Annotated[dict, operator.or_]
    text: Annotated[str, operator.add]
    latest: Annotated[list, lambda left, right: (left + right)[-25:]]


def fan_out(node, payloads):
    builder = StateGraph(Desk).add_node("work", node)
    return builder.add_conditional_edges(
        START, lambda state: [Send("work", each) for each in payloads(state)]
    ).compile()


def pages():
    return [Document("text", metadata={"number": number}) for number in range(SENDS)]


WRITES = {
    "list": ("log", lambda n: [n] * (n % 3)),
    "dict": ("index", lambda n: {n: [n]}),
    "dict whose keys repeat": ("index", lambda n: {n % 7: n}),
    "text": ("text", lambda n: f"{n},"),
    "list that drops its oldest": ("latest", lambda n: [n]),
}


@pytest.mark.parametrize(("name", "write"), WRITES.values(), ids=WRITES)
def test_each_of_many_merges_has_its_own_left_and_result(name, write):
    run = sl.trace(fan_out(lambda n: {name: write(n)}, lambda state: range(SENDS)), {})

    step, expected = run.steps[1], type(write(0))()
    assert len(step.merges) == SENDS
    for number, merge in enumerate(step.merges):
        assert (type(merge.left), merge.left) == (type(expected), expected)
        expected = run.fields[name].reducer(expected, write(number))
        assert (type(merge.result), merge.result) == (type(expected), expected)
    assert step.merges[-1].result is step.state[name]


@pytest.mark.parametrize(("name", "write"), [WRITES["list"], WRITES["dict"]], ids=["list", "dict"])
def test_ten_times_the_sends_keep_about_ten_times_the_memory(name, write):
    def kept_bytes(sends):
        graph = fan_out(lambda n: {name: write(n)}, lambda state: range(sends))
        gc.collect()  # It empties Python's lists of free objects, whose reuse tracemalloc would not count.
        tracemalloc.start()
        run = sl.trace(graph, {})
        gc.collect()
        kept = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert len(run.steps[1].merges) == sends
        return kept

    kept_bytes(1)
    assert kept_bytes(800) < 12 * kept_bytes(80)


@pytest.mark.parametrize("wrap", [lambda page: page, lambda page: {"page": page}, lambda page: (page,)])
def test_one_of_many_sends_that_edits_its_document_is_named(wrap):
    def read(job):
        page = job if isinstance(job, Document) else next(iter(job.values() if isinstance(job, dict) else job))
        if page.metadata["number"] == 7:
            page.metadata["read"] = True

    graph = fan_out(read, lambda state: map(wrap, state["value"]))
    run = sl.trace(graph, {"value": pages()}, config={"max_concurrency": 1})

    tasks = run.steps[1].tasks
    assert [place for place, task in enumerate(tasks) if task.mutations] == [7]
    change = tasks[7].mutations[0]
    assert (change.field, change.leaked) == ("value", True)
    assert (change.before[7].metadata, change.after[7].metadata) == ({"number": 7}, {"number": 7, "read": True})


def test_a_change_that_one_of_many_sends_makes_outside_its_payload_is_still_found():
    remembered = []

    def payloads(state):
        remembered.extend(state["value"])
        return range(SENDS)

    def read(number):
        if number == 7:
            remembered[7].page_content = "edited"

    step = sl.trace(fan_out(read, payloads), {"value": pages()}).steps[1]

    (change,) = [change for task in step.tasks for change in task.mutations]
    assert (change.before[7].page_content, change.after[7].page_content) == ("text", "edited")
    assert change.alongside == ("work",)


def test_a_list_that_grows_inside_a_dict_shares_its_old_items_and_an_edit_to_one_is_found():
    def remember(state):
        return {"value": {"notes": {"history": [*state["value"]["notes"]["history"], {"tags": []}]}}}

    def tag(state):
        state["value"]["notes"]["history"][3]["tags"].append("old")

    builder = chain(Desk, remember=remember, tag=tag).add_conditional_edges("remember", lambda state: END)
    run = sl.trace(builder.compile(), {"value": {"notes": {"history": [{"tags": []} for _ in range(9)]}}})

    first, second, third = (step.state["value"]["notes"]["history"] for step in run.steps)
    assert all(map(operator.is_, first, second))
    assert [len(step.tasks[0].mutations) for step in run.steps] == [0, 0, 1]
    assert (second[3], third[3]) == ({"tags": []}, {"tags": ["old"]})
    assert third[4] is first[4]


def test_an_array_has_one_snapshot_until_it_is_changed():
    numpy = pytest.importorskip("numpy")
    graph = chain(Desk, idle=lambda state: {}, fill=lambda state: state["value"].fill(1)).compile()

    given, idle, fill = sl.trace(graph, {"value": numpy.zeros(5)}).steps

    assert given.input["value"] is given.tasks[0].returned["value"] is given.merges[0].right is idle.state["value"]
    assert (idle.state["value"].sum(), fill.state["value"].sum(), len(fill.tasks[0].mutations)) == (0, 5, 1)
