"""`sl.explore(run)` looks at a trace that has run already."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from tests.graphs import Trip, asking, chain, counting, day_out
from tests.widgets.screen import Screen
from tests.widgets.test_explorer import assert_code_repeats_the_screen, explore

import statelab as sl


def looking_at(run, **options):
    namespace = {"sl": sl, "run": run, "options": options}
    screen = Screen(eval("sl.explore(run, **options)", namespace))
    screen.namespace = namespace
    return screen


def downloads(screen):
    sent = []
    screen.live._companion.send = sent.append
    screen.press("Save as HTML")
    return sent


def test_a_live_trace_runs_only_when_its_fork_is_replayed():
    calls = []
    run = sl.trace(chain(Trip, first={"spent": 18}, second=lambda _: calls.append(1) or {"spent": 35}), {})
    screen = looking_at(run)
    screen.fork(1, "spent", "0")
    assert screen.live.run is run and calls == [1]
    screen.press("Replay")
    assert (screen.live.run.output["spent"], calls) == (35, [1, 1])
    assert "fork = run.fork(1, {'spent': 0})" in screen.live.code
    assert_code_repeats_the_screen(screen)
    screen.press("Reset")
    assert screen.live.run is run


def test_a_paused_trace_can_be_answered_if_it_has_a_checkpointer():
    screen = looking_at(sl.trace(asking(InMemorySaver()), {}))
    screen.answer("yes")
    assert screen.live.run.output["last"] == "yes"
    assert_code_repeats_the_screen(screen)
    screen = looking_at(sl.trace(asking(), {}))
    screen.answer("yes")
    assert "Resuming needs a checkpointer" in screen.text("sl-notice")


@pytest.mark.parametrize("origin", ["record", "thread", "file"])
def test_other_traces_say_that_editing_needs_the_graph(origin, tmp_path):
    graph, config = asking(InMemorySaver()), {"configurable": {"thread_id": "one"}}
    with sl.record() as recorded:
        graph.invoke({}, config)
    recorded[0].save(tmp_path / "run.json")
    run = {"record": recorded[0], "thread": sl.from_thread(graph, config), "file": sl.load(tmp_path / "run.json")}[
        origin
    ]
    screen = looking_at(run)
    assert "coffee" in screen.picture() and "coffee" in repr(screen.live)
    assert "Editing and forking need the graph" in screen.text("sl-notice")
    assert not any(map(screen.has, ("Fork here", "Replay", "Resume")))
    assert len(downloads(screen)) == 1
    assert_code_repeats_the_screen(screen)


def test_a_trace_takes_no_input():
    with pytest.raises(TypeError, match="has run already"):
        sl.explore(sl.trace(day_out(), {}), {"spent": 1})


def test_a_large_run_is_saved_as_a_page_without_its_context():
    assert not explore(day_out()).has("Save as HTML")
    [download] = downloads(explore(counting(20), context={"key": "top-secret"}))
    assert download["name"] == "run.html" and download["text"].startswith("<!doctype html>")
    assert "n19" in download["text"] and "top-secret" not in download["text"]
