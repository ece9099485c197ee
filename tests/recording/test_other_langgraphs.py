"""Where LangGraph's internals differ from those that statelab knows, it refuses rather than record wrongly."""

import importlib.util

import pytest
from langgraph.channels import BinaryOperatorAggregate
from langgraph.graph import _branch
from langgraph.graph.state import CompiledStateGraph
from langgraph.pregel import _algo, _loop
from tests.recording.graphs import chain, says

import statelab as sl
from statelab.recording import probe, versions


@pytest.fixture
def untested_version(monkeypatch):
    monkeypatch.setattr(versions, "INSTALLED_VERSION", "9.9.9")
    monkeypatch.setattr(probe, "_fitting", set())


def trace_something():
    return sl.trace(chain(a=says("a")).compile(), {})


def merges_in_another_order(monkeypatch):
    monkeypatch.setattr(_algo, "writes_sort_key", lambda path: [-ord(letter) for letter in path])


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


@pytest.mark.parametrize(
    "change",
    [
        merges_in_another_order,
        reduces_without_its_operator,
        renames_a_slot,
        no_longer_names_the_graph,
        applies_writes_elsewhere,
        routes_by_other_means,
        changes_the_message_shortcut,
    ],
)
def test_a_langgraph_that_works_differently_is_refused_every_time(change, monkeypatch, untested_version):
    change(monkeypatch)

    for _ in range(2):
        with pytest.raises(sl.UnsupportedError, match=r"on LangGraph 9\.9\.9.*tested with LangGraph 1\.0 to 1\.3\.6"):
            trace_something()


@pytest.mark.parametrize("change", [reduces_without_its_operator, no_longer_names_the_graph, applies_writes_elsewhere])
def test_a_run_that_escapes_recording_is_refused_even_on_the_tested_version(change, monkeypatch):
    change(monkeypatch)

    with pytest.raises(sl.UnsupportedError):
        trace_something()


def test_an_untested_langgraph_that_fits_is_accepted(untested_version):
    assert trace_something().output["log"] == ["a"]


def test_a_missing_internal_is_named(monkeypatch):
    monkeypatch.delattr(_algo, "task_path_str")

    with pytest.raises(sl.UnsupportedError, match="task_path_str"):
        versions.__spec__.loader.exec_module(importlib.util.module_from_spec(versions.__spec__))
