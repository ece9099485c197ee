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
from tests.widgets.screen import Screen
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


def test_one_form_is_in_view_and_the_way_back_keeps_the_fork():
    screen = explore(day_out())
    screen.fork(2, "spent", "0")
    assert screen.viewer.shown["place"] == {"step": 2, "tab": "step", "field": "spent"}
    assert screen.names().count("spent") == 1 and not screen.parts("sl-inputs")
    screen.press("Back to the input")
    screen.set("budget", "9")
    assert not screen.parts("sl-fork") and screen.live.run.output["spent"] == 68
    screen.press("Back to the fork")
    assert (screen.control("spent").value, screen.control("budget").value) == ("0", "9")
    screen.set("spent", "53")
    assert screen.data["fork"] is None


def test_a_half_typed_input_does_not_lose_the_fork():
    screen = explore(counting(8))
    screen.fork(5, "budget", "1")
    screen.press("Back to the input")
    screen.set("spent", "7")
    assert screen.data["fork"] is None and "Your fork is kept" in screen.text("sl-notice")
    screen.set("spent", "2")
    assert (screen.live.run.steps[5].edits, screen.text("sl-notice")) == ({"budget": 1}, "")


def test_a_fork_that_a_router_refuses_shows_what_the_router_did_and_can_be_changed():
    builder = StateGraph(Trip).add_node("plan", lambda _: {"last": "tools"}).add_node("tools", lambda _: {})
    builder.add_edge(START, "plan").add_conditional_edges("plan", lambda state: state["last"], ["tools"])
    screen = explore(builder.compile())
    screen.fork(1, "last", "finished")
    [task] = screen.live.run.steps[1].tasks
    assert (task.routes[0].read["last"], task.routes[0].chose) == ("finished", "finished")
    assert "tools" not in str(screen.data["runs"][0]["steps"][1]["tasks"][0].get("targets"))
    screen.press("Fork here")
    screen.set("last", "tools")
    assert screen.live.run.error is None


def test_the_boxes_of_turns_and_of_the_context_have_names_of_their_own():
    screen = explore(day_out().builder.compile(InMemorySaver()), {"spent": 1}, {"spent": 2}, context={"spent": 3})
    assert len(screen.names()) == len(set(screen.names()))
    screen.set("spent in turn 2", "10")
    assert screen.live.run.output["spent"] == 1 + 121 + 10 + 121


def test_two_showings_of_one_explorer_show_the_same():
    first = explore(day_out())
    second = Screen(first.live)
    first.set("spent", "100")
    assert second.control("spent").value == "100" and "221" in second.picture()


def test_a_kernel_interrupt_leaves_the_explorer_usable():
    def stop(state):
        if state["spent"] == 1:
            raise KeyboardInterrupt

    screen = explore(chain(Trip, stop=stop))
    screen.set("spent", "1")
    assert "KeyboardInterrupt" in screen.text("sl-notice")
    screen.set("spent", "2")
    assert (screen.live.run.output["spent"], screen.text("sl-notice")) == (2, "")


def test_the_forks_form_starts_with_the_fields_that_the_timeline_shows():
    screen = explore(day_out(), rows=["last"])
    screen.press("Fork here")
    assert screen.names()[-4:] == ["last", "budget", "spent", "log"]
