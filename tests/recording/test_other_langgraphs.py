"""Where LangGraph's internals differ from those that statelab knows, it refuses rather than record wrongly."""

import importlib.util
import random
from contextvars import ContextVar

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableLambda
from langchain_core.tracers import context
from langgraph.channels import BinaryOperatorAggregate
from langgraph.graph import _branch
from langgraph.graph.state import CompiledStateGraph
from langgraph.pregel import _algo, _loop
from tests.needs import needs_feature
from tests.recording.graphs import chain, says

import statelab as sl
from statelab.recording import probe, versions
from statelab.recording.taps import LISTENER


@pytest.fixture
def untested_version(monkeypatch):
    monkeypatch.setattr(versions, "INSTALLED_VERSION", "9.9.9")
    monkeypatch.setattr(probe, "_passed", set())


def trace_something():
    return sl.trace(chain(a=says("a")).compile(), {})


def merges_in_another_order(monkeypatch):
    # An older LangGraph sorts by the path's text itself.
    key = "writes_sort_key" if hasattr(_algo, "writes_sort_key") else "task_path_str"
    monkeypatch.setattr(_algo, key, lambda path: [-ord(letter) for letter in str(path)[:20]])


def reduces_without_its_operator(monkeypatch):
    def update(self, values):
        for value in values:
            self.value = self.value + value
        return bool(values)

    monkeypatch.setattr(BinaryOperatorAggregate, "update", update)


def renames_a_slot(monkeypatch):
    monkeypatch.setattr(BinaryOperatorAggregate, "_idx", property(None, lambda self, value: None))


def no_longer_names_the_graph(monkeypatch):
    monkeypatch.setattr(CompiledStateGraph, "_migrate_checkpoint", staticmethod(lambda checkpoint: None))


def applies_writes_elsewhere(monkeypatch):
    after_tick = _loop.PregelLoop.after_tick

    def unwatched(self):
        self.channels = dict(self.channels)
        after_tick(self)

    monkeypatch.setattr(_loop.PregelLoop, "after_tick", unwatched)


def routes_by_other_means(monkeypatch):
    run = _branch.BranchSpec.run

    def wrapped(self, *args, **options):
        writer = run(self, *args, **options)
        writer.func = lambda input, config, **parts: self._route(input, config, **parts)
        return writer

    monkeypatch.setattr(_branch.BranchSpec, "run", wrapped)


def changes_the_message_shortcut(monkeypatch):
    def update(self, values):
        for value in values:
            self.value = self.operator(self.value, value)
        return True

    monkeypatch.setattr(BinaryOperatorAggregate, "_update_indexed", update)


def names_the_wrong_nodes_at_a_breakpoint(monkeypatch):
    monkeypatch.setattr(versions, "waiting_nodes", lambda loop: ("a", "b"))


def saves_no_delta_snapshot(monkeypatch):
    monkeypatch.setattr(versions, "snapshot_delta_channel", lambda loop, name: None)


@pytest.mark.parametrize("start", [trace_something, probe.require_fit])
@pytest.mark.parametrize(
    "change",
    [
        merges_in_another_order,
        reduces_without_its_operator,
        pytest.param(renames_a_slot, marks=needs_feature("indexed_messages")),
        no_longer_names_the_graph,
        applies_writes_elsewhere,
        routes_by_other_means,
        names_the_wrong_nodes_at_a_breakpoint,
        pytest.param(changes_the_message_shortcut, marks=needs_feature("indexed_messages")),
    ],
)
def test_a_langgraph_that_works_differently_is_refused_every_time(change, start, monkeypatch, untested_version):
    change(monkeypatch)

    for _ in range(2):
        with pytest.raises(sl.UnsupportedError, match=r"on LangGraph 9\.9\.9.*tested with LangGraph 1\.0 to 1\.3\.6"):
            start()


@needs_feature("DeltaChannel")
def test_a_langgraph_that_loses_a_forks_edit_of_a_delta_channel_is_refused(monkeypatch, untested_version):
    saves_no_delta_snapshot(monkeypatch)

    with pytest.raises(sl.UnsupportedError, match="not recorded as it happened"):
        trace_something()


@pytest.mark.parametrize("change", [reduces_without_its_operator, no_longer_names_the_graph, applies_writes_elsewhere])
def test_a_run_that_escapes_recording_is_refused_even_on_the_tested_version(change, monkeypatch):
    change(monkeypatch)

    with pytest.raises(sl.UnsupportedError):
        trace_something()


def test_an_untested_langgraph_that_fits_is_accepted(untested_version):
    assert trace_something().output["log"] == ["a"]


def test_the_trial_is_made_once(untested_version, monkeypatch):
    probe.require_fit()
    merges_in_another_order(monkeypatch)

    assert probe.require_fit() is None


def test_the_trial_leaves_a_seeded_program_its_random_numbers(untested_version):
    before = random.getstate()
    probe.require_fit()

    assert random.getstate() == before


def try_with_forks():
    """`trace` makes its trial before it finds that it has no input, so no other graph runs."""
    with pytest.raises(TypeError, match="input"):
        sl.trace(chain(a=says("a")).compile())


@pytest.mark.parametrize("trial", [probe.require_fit, try_with_forks])
def test_the_trial_reaches_none_of_the_users_callbacks_tracing_or_recording(trial, untested_version, monkeypatch):
    started = []

    class Noting(BaseCallbackHandler):
        def __init__(self, *args, **options):
            self.run_map = {}  # LangChain looks for this on its own tracer.

        def on_chain_start(self, *args, name=None, **options):
            started.append(name)

    class Recording:
        def recorder_for(self, graph):
            started.append(graph)

    def in_a_recording(given):
        LISTENER.set(Recording())
        trial()

    # A handler that an environment variable switches on, as monitoring packages have. LangSmith's is replaced too.
    hook = (ContextVar("hook", default=None), True, Noting, "MONITORING")
    monkeypatch.setattr(context, "_configure_hooks", [*context._configure_hooks, hook])
    monkeypatch.setenv("MONITORING", "true")
    monkeypatch.setattr(context, "_tracing_v2_is_enabled", lambda: True)
    monkeypatch.setattr("langchain_core.tracers.langchain.LangChainTracer", Noting)
    RunnableLambda(in_a_recording).invoke(None)

    assert probe._passed
    assert set(started) == {"in_a_recording"}


def test_a_missing_internal_is_named(monkeypatch):
    monkeypatch.delattr(_algo, "task_path_str")

    with pytest.raises(sl.UnsupportedError, match="task_path_str"):
        versions.__spec__.loader.exec_module(importlib.util.module_from_spec(versions.__spec__))
