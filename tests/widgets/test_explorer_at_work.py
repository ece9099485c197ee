"""The explorer on the kinds of state that real projects have, with its controls used in any order."""

import dataclasses
import operator
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel
from tests.graphs import Trip, asking, chain, counting, day_out, holding
from tests.widgets.test_explorer import Mood, Place, assert_code_repeats_the_screen, explore


class Guest(BaseModel):
    home: Place
    mood: Mood = Mood.CALM


@pytest.mark.parametrize("shape", [lambda guest: guest, lambda guest: [guest]], ids=["one", "list"])
def test_nested_models_are_edited_as_data_and_stay_models(shape):
    screen = explore(holding(0), {"held": shape(Guest(home=Place(town="Leeds")))})
    screen.set("held", str(shape({"home": {"town": "York"}, "mood": 2})))
    assert screen.live.run.steps[0].state["held"] == shape(Guest(home=Place(town="York"), mood=Mood.CROSS))
    assert_code_repeats_the_screen(screen)
    screen.set("held", str(shape({"home": {}})))
    assert "home.town: Field required" in screen.text("sl-inputs")


def test_a_field_of_one_message_does_not_become_a_list():
    screen = explore(chain(TypedDict("Reply", {"last": AIMessage}), talk={"last": AIMessage("hi")}))
    screen.fork(1, "last", "{'content': 'bye'}")
    assert screen.live.run.output["last"].content == "bye"


@pytest.mark.parametrize(
    ("schema", "given", "edited"), [(Annotated[list, operator.add], [1], [2]), (dict, {"a": 1}, {"b": 2})]
)
def test_a_state_that_is_one_value_has_its_input_edited_whole(schema, given, edited):
    screen = explore(chain(schema, keep=lambda state: state), given)
    screen.set("__root__", str(edited))
    assert screen.live.run.steps[0].state["__root__"] == edited
    assert_code_repeats_the_screen(screen)


def test_a_dataclass_that_refuses_a_value_says_so_beside_the_box():
    @dataclasses.dataclass
    class Limits:
        most: int
        waived: bool = False

        def __post_init__(self):
            if self.waived:
                raise ValueError("limits cannot be waived")
            if self.most < 1:
                raise ValueError("most must be positive")

    screen = explore(day_out(), context=Limits(3))
    screen.set("most", "0")
    assert "most must be positive" in screen.text("sl-inputs")
    screen.set("waived", True)
    assert "limits cannot be waived" in screen.text("sl-inputs")


def test_every_step_of_a_short_fork_shows_beside_a_long_original():
    screen = explore(counting(40))
    screen.fork(1, "spent", "30")
    assert [len(run["steps"]) for run in screen.data["runs"]] == [12, 41]
    assert {"step 7", "step 11"} <= set(screen.picture())


def test_a_fork_that_an_earlier_one_undid_is_not_made_again():
    screen = explore(counting(8))
    screen.fork(7, "spent", "0")
    screen.fork(1, "budget", "5")
    screen.press("Back to the input")
    screen.set("spent", "5", "sl-inputs")
    assert (screen.live.run.output["budget"], screen.live.code.count(".fork(")) == (5, 1)


def test_a_fork_that_waits_for_replay_survives_an_edit_of_the_input():
    screen = explore(day_out(), live=False)
    screen.press("Replay")
    screen.fork(1, "spent", "0")
    screen.press("Back to the input")
    screen.set("budget", "9", "sl-inputs")
    screen.press("Replay")
    assert (screen.live.run.output["budget"], screen.live.run.steps[1].edits) == (9, {"spent": 0})
    screen.press("Drop the fork")
    screen.set("budget", "8")
    screen.press("Replay")
    assert not screen.live.run.steps[1].edits


def test_an_answer_waits_for_a_pending_edit_and_keeps_its_text():
    screen = explore(asking(InMemorySaver()), live=False)
    screen.press("Replay")
    screen.fork(1, "spent", "0")
    screen.answer("yes")
    assert "Press Replay first" in screen.text("sl-notice")
    screen.press("Replay")
    screen.press("Resume")
    assert (screen.live.run.output["spent"], screen.live.run.output["last"]) == (0, "yes")


def test_an_edit_that_failed_is_not_forgotten_at_the_next_replay():
    builder = StateGraph(Trip).add_node("pay", lambda _: {}).add_edge(START, "pay")
    builder.add_conditional_edges("pay", lambda state: interrupt("Sure?") if state["spent"] else [])
    screen = explore(builder.compile(), live=False)
    screen.press("Replay")
    screen.fork(1, "spent", "5")
    for _ in range(2):
        screen.press("Replay")
        assert "last good run" in screen.text("sl-notice")


def test_an_answer_is_not_handed_to_another_nodes_question():
    builder = StateGraph(Trip).add_conditional_edges(START, lambda state: "boss" if state["spent"] else "clerk")
    for name in ("boss", "clerk"):
        builder.add_node(name, lambda _: {"last": interrupt("Approve?")})
    screen = explore(builder.compile(InMemorySaver()))
    screen.answer("yes")
    screen.set("spent", "900")
    assert screen.live.run.steps[-1].waiting == ("boss",)
    assert "your answer was not used" in screen.text("sl-notice")


@pytest.mark.parametrize("typed", ["#1", "1,200", "12 # of them"])
def test_an_answer_that_only_happens_to_be_python_stays_text(typed):
    screen = explore(asking(InMemorySaver()))
    screen.answer(typed)
    assert screen.live.run.output["last"] == typed
