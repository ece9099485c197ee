"""`trace` passes the options of `invoke` on to every turn, and its forks keep them."""

import asyncio
import inspect
from functools import partial

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from tests.recording.graphs import asks, chain, outline, says, thread

import statelab as sl


def three_nodes():
    return chain(a=says("a"), b=says("b", note="kept"), c=says("c")).compile(checkpointer=InMemorySaver())


def atrace(*arguments, **options):
    return asyncio.run(sl.atrace(*arguments, **options))


@pytest.mark.parametrize("trace", [sl.trace, atrace])
@pytest.mark.parametrize(
    "options",
    [
        {"interrupt_before": ["b"]},
        {"interrupt_after": "*"},
        {"interrupt_before": ["c"], "durability": "exit"},
        {"durability": "sync"},
        {"output_keys": "note"},
        {"output_keys": ["log"]},
        {"stream_mode": "updates"},
    ],
    ids=str,
)
def test_the_output_is_that_of_invoke_with_the_same_options(trace, options):
    assert trace(three_nodes(), {}, **options).output == three_nodes().invoke({}, thread(), **options)


def test_print_mode_prints_what_invoke_prints(capsys):
    three_nodes().invoke({}, thread(), print_mode="updates")
    printed = capsys.readouterr().out
    sl.trace(three_nodes(), {}, print_mode="updates")

    assert "kept" in printed
    assert capsys.readouterr().out == printed


@pytest.mark.parametrize("durability", ["sync", "async", "exit"])
def test_later_turns_and_forks_keep_a_breakpoint(durability):
    run = sl.trace(three_nodes(), {}, interrupt_before=["b", "c"], durability=durability)
    fork = run.fork(0, {"log": ["new"]})

    assert run.then(None).steps[-1].waiting == ("c",)
    assert fork.steps[-1].waiting == ("b",)
    assert fork.then(None, None).output["log"] == ["new", "a", "b", "c"]
    assert run.then(None, None).fork(3, {"log": ["late"]}).output["log"] == ["late", "c"]


def test_a_fork_returns_the_chosen_output_keys():
    run = sl.trace(three_nodes(), {}, output_keys="note")

    assert [run.fork(step).output for step in range(4)] == ["kept"] * 4
    assert run.fork(2, {"note": "edited"}).output == "edited"


def test_a_fork_at_a_pause_returns_its_edits_in_the_form_that_was_asked_for():
    graph = chain(a=says("a"), b=asks("Go on?")).compile(checkpointer=InMemorySaver())
    edits = {"log": ["new"], "note": "new"}

    assert set(sl.trace(graph, {}, output_keys=["log"]).fork(2, edits).output) == {"log", "__interrupt__"}
    if "version" in inspect.signature(graph.invoke).parameters:
        fork = sl.trace(graph, {}, version="v2").fork(2, edits)
        assert fork.output.value == {"spent": 0, **edits}
        assert [each.value for each in fork.output.interrupts] == ["Go on?"]
        assert fork.then(Command(resume="yes")).output.value["log"] == ["new", "yes"]
    else:
        with pytest.raises(TypeError, match="'version' is not an option"):
            sl.trace(graph, {}, version="v2")


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("interupt_before", "Did you mean 'interrupt_before'"),
        ("max_step", "Did you mean 'max_steps'"),
        ("thread_id", "It goes in the config"),
        ("zzz", "The options are: config, context, .*durability"),
    ],
)
def test_an_unknown_option_is_refused(name, advice):
    with pytest.raises(TypeError, match=advice):
        sl.trace(three_nodes(), {}, **{name: 1})


def test_a_trace_and_its_forks_name_their_thread_and_context():
    context = {"user": "Ada"}
    run = sl.trace(three_nodes(), {}, config=thread(7), context=context)

    for each in (run, run.fork(1), run.then({})):
        assert (each.thread_id, each.context) == ("7", context)
    assert sl.trace(three_nodes(), {}).thread_id is None


FINISHED = sl.trace(chain(a=says("a")).compile(), {})


@pytest.mark.parametrize(
    ("node", "kind"),
    [
        (lambda state: sl.trace(three_nodes()), TypeError),
        (lambda state: sl.trace(len, {}), TypeError),
        (lambda state: sl.trace(three_nodes(), {}, reducers={"lgo": None}), ValueError),
        (lambda state: atrace(three_nodes(), {}, max_steps=0), ValueError),
        (lambda state: FINISHED.fork(9), IndexError),
        (lambda state: FINISHED.then(), TypeError),
        (partial(FINISHED.fork, values={}), TypeError),
    ],
)
def test_a_node_that_calls_statelab_wrongly_is_the_graphs_error(node, kind):
    run = sl.trace(chain(a=node).compile(), {})

    assert type(run.error) is kind
    assert outline(run) == ["input", "a: failed"]
