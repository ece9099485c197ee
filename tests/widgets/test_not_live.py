"""With `live=False`, a graph runs only when Replay is pressed or `.run` is read."""

import pytest
from tests.graphs import Trip, chain
from tests.widgets.screen import Screen

import statelab as sl


@pytest.fixture
def charges():
    return []


@pytest.fixture
def shop(charges):
    def charge_card(state):
        charges.append(state["spent"])
        return {"last": "paid"}

    return chain(Trip, charge_card=charge_card)


@pytest.mark.parametrize("folded", [False, True])
def test_making_showing_and_editing_it_run_nothing(shop, charges, folded):
    explorer = sl.explore(shop, {"spent": 5}, live=False, folded=folded)
    shown, _ = explorer._repr_mimebundle_()
    assert "has not run" in shown["text/plain"] and "has not run" in shown["text/html"]
    assert "sl.trace(" in explorer.code
    screen = Screen(explorer)
    if folded:
        screen.press("Open the explorer")
    screen.set("spent", "7")
    screen.swap("spent", "replace")
    assert "Nothing has run yet" in screen.text("sl-notice")
    assert screen.control("Fork here").disabled
    assert charges == []


def test_replay_runs_the_edited_input_once(shop, charges):
    screen = Screen(sl.explore(shop, {"spent": 5}, live=False))
    screen.set("spent", "7")
    screen.press("Replay")
    assert "charge_card" in screen.picture()
    assert screen.viewer.step == 1
    assert screen.live.run.output["last"] == "paid"
    assert "charge_card" in repr(screen.live)
    screen.set("spent", "9")
    screen.press("Reset")
    assert screen.live.run.output["spent"] == 7
    assert charges == [7]


def test_reading_the_run_runs_it_once(shop, charges):
    explorer = sl.explore(shop, {"spent": 5}, live=False)
    assert explorer.run is explorer.run
    assert "charge_card" in Screen(explorer).picture()
    assert charges == [5]


def test_a_wrong_graph_or_field_is_refused_at_once(shop):
    with pytest.raises(TypeError, match="still a builder"):
        sl.explore(shop.builder, {}, live=False)
    with pytest.raises(ValueError, match="Did you mean 'spent'"):
        sl.explore(shop, {}, rows=["spnet"], live=False)


def test_a_first_replay_that_cannot_start_says_why(shop):
    screen = Screen(sl.explore(shop, live=False))
    screen.press("Replay")
    assert "Give the graph an input" in screen.text("sl-notice")
    assert "last good run" not in screen.text("sl-notice")
