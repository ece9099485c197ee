"""The picture of what crosses each schema boundary, read through its text table."""

import operator
import re
from typing import Annotated, TypedDict
from xml.etree import ElementTree

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt
from pydantic import BaseModel

import statelab as sl


class Question(TypedDict):
    question: str


class Answer(TypedDict):
    answer: str


class Desk(Question, Answer):
    draft: str


class Review(TypedDict):
    draft: str
    score: int


def write(state):
    return {"draft": state["question"].upper(), "score": 3, "darft": 1}


def review(state: Review):
    return {"answer": state["draft"] + "!"}


def desk(*nodes, checkpointer=None):
    builder = StateGraph(Desk, input_schema=Question, output_schema=Answer).add_sequence(nodes or [write, review])
    return builder.add_edge(START, "write").compile(checkpointer=checkpointer)


def cells(run):
    """{field: {column: words}}"""
    heading, rule, *lines = str(sl.draw_boundaries(run)).splitlines()
    spans = [slice(*match.span()) for match in re.finditer("-+", rule)]
    return {line[spans[0]].strip(): {heading[s].strip(): line[s].strip() for s in spans[1:]} for line in lines}


def test_each_field_shows_what_happened_at_each_boundary():
    table = cells(sl.trace(desk(), {"question": "why", "draft": "mine"}))
    assert list(table["question"]) == ["input", "write", "review", "output"]
    assert {name: list(row.values()) for name, row in table.items()} == {
        "question": ["→ let in 'why'", "○ received 'why'", "⊘ hidden", "■ kept in 'why'"],
        "answer": ["", "○ no value", "⊘ ● wrote 'WHY!'", "→ came out 'WHY!'"],
        "draft": ["✕ dropped 'mine'", "○ ● wrote 'WHY'", "○ received 'WHY'", "■ kept in 'WHY'"],
        "score": ["", "⊘ ● wrote 3", "○ received 3", "■ kept in 3"],
        "darft": ["", "✕ dropped 1", "", ""],
    }


def test_the_alt_text_says_the_same():
    html = sl.draw_boundaries(sl.trace(desk(), {"question": "why", "draft": "mine"}))._repr_html_()
    assert "Let in: question. Dropped: draft." in html
    assert "review could read draft, score, and wrote answer. Came out: answer." in html


def test_a_failed_run_has_no_output():
    run = sl.trace(desk(), {})
    assert cells(run)["question"]["input"] == "not given"
    assert cells(run)["answer"]["output"] == "no output"
    assert "Nothing came out. KeyError: 'question'" in str(sl.draw_boundaries(run))


def test_a_node_whose_state_is_refused_did_not_start():
    class Order(BaseModel):
        size: int

    graph = StateGraph(Order).add_node("pack", lambda state: {}).add_edge(START, "pack").compile()
    assert cells(sl.trace(graph, {"size": "big"}))["size"]["pack"] == "did not start"


def test_a_sent_node_can_read_only_its_payload():
    class Jobs(TypedDict):
        item: int
        done: Annotated[list[int], operator.add]

    builder = StateGraph(Jobs).add_node("work", lambda job: {"done": [job["item"]]})
    builder.add_conditional_edges(START, lambda state: [Send("work", {"item": n}) for n in (1, 2)])
    table = cells(sl.trace(builder.compile(), {"item": 9}))
    assert [row["work ×2"] for row in table.values()] == ["○ received 2", "⊘ ● wrote [2]"]


def test_the_last_turn_is_drawn_together_with_its_resumption():
    def approve(state):
        return {"answer": interrupt("Send it?")}

    graph = desk(write, approve, checkpointer=InMemorySaver())
    paused = sl.trace(graph, {"question": "a"}, Command(resume="no"), {"question": "b"})
    assert "paused" in str(sl.draw_boundaries(paused))
    run = paused.then(Command(resume="yes"))
    assert cells(run)["question"]["input"] == "→ let in 'b'"
    assert cells(run)["answer"]["output"] == "→ came out 'yes'"
    assert "last turn" in str(sl.draw_boundaries(run))


def test_many_nodes_and_fields_fold_to_fit_the_page():
    names = [f"field_{n:02}_with_a_long_name" for n in range(30)]
    update = dict.fromkeys(names, "长" * 200)
    builder = StateGraph(TypedDict("Wide", dict.fromkeys(names, str)))
    builder.add_sequence([(f"{n}_node_with_a_long_name" * 3, lambda state: update) for n in range(9)])
    run = sl.trace(builder.add_edge(START, "0_node_with_a_long_name" * 3).compile(), update | {"stray": 1})
    picture = sl.draw_boundaries(run)
    assert int(re.search(r'width="(\d+)"', picture._repr_html_())[1]) <= 900
    assert re.search(r"^stray +✕ dropped 1", str(picture), re.MULTILINE)
    assert all(words in str(picture) for words in ("5 more", "○5 ●5", "19 more fields not shown: field_11"))


def test_values_stay_text():
    picture = sl.draw_boundaries(sl.trace(desk(), {"question": "<b>$x$\0", '"><i>': 1, 7: 2}))
    texts = list(ElementTree.fromstring(picture.to_svg()).itertext())
    assert any("<b>$x$" in text for text in texts)
    assert "<i>" not in picture._repr_html_()


def test_a_graph_in_place_of_a_trace_is_explained():
    with pytest.raises(TypeError, match=r"sl\.trace\(graph, input\)"):
        sl.draw_boundaries(desk())
