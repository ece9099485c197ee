"""A thread that plain `invoke` made reads as the trace of the same inputs."""

import asyncio
import copy
import warnings
from contextlib import closing, suppress

import pytest
from hypothesis import given, seed
from langgraph.checkpoint.memory import InMemorySaver
from tests.catalogue import CASES, variant
from tests.recording.generated import Built, specs
from tests.recording.plain import comparable
from tests.recording.test_generated_graphs import converse, play, thoroughly
from tests.recording.threads.agreement import every_step, facts, mutated_fields

import statelab as sl
from statelab.recording.threads.reading import afrom_thread, from_thread

THREAD = {"configurable": {"thread_id": "one", "__pregel_durability": "sync"}}


def has_simple_resumes(run):
    """Whether a checkpoint can tell every pause: no task asks twice, and an update comes with the only resume."""
    asked = [(task.node, each.value) for step in every_step(run) for task in step.tasks for each in task.interrupts]
    if any(question.endswith("?1") for _, question in asked):
        return False
    for index, step in enumerate(run.steps):
        # The siblings of a failing task race with it, and a handler is run again after a pause.
        if step.status != "done" and len(step.tasks) > 1 and any(task.error for task in step.tasks):
            return False
        if getattr(step.input, "update", None) and any(each.status != "done" for each in run.steps[index + 1 :][:1]):
            return False
        # A task that wrote only to an untracked field saved nothing.
        if step.status == "paused" and any(list(dict(task.writes)) == ["scratch"] for task in step.tasks):
            return False
    return True


@seed(3)
@thoroughly
@given(specs.filter(lambda spec: spec.saver))
def test_a_generated_graphs_thread_agrees_with_its_trace(spec):
    with closing(Built(spec)) as traced, closing(Built(spec)) as plain:
        watched, inputs = converse(traced)
        play(plain, inputs)
        plain.called.clear()

        if spec.is_async:
            read = asyncio.run(afrom_thread(plain.graph, plain.config))
        else:
            read = from_thread(plain.graph, plain.config)

        assert not plain.called
        assert not {"steps", "declarations", "merge_results"} & read.not_observed
        is_exact = has_simple_resumes(watched)
        expected, found = facts(watched, ["marks"], is_exact), facts(read, ["marks"], is_exact)
        if type(watched.error).__name__ == "GraphRecursionError":
            # No checkpoint tells of the step limit, and the thread can be resumed.
            assert read.steps[-1].waiting or not plain.graph.get_state(plain.config).next
            expected[-1]["waiting"] = found[-1]["waiting"]
        elif is_exact:
            assert comparable(read.error) == comparable(watched.error)
        assert found == expected


def run_case(name, mended):
    """The trace of a case, and the trace of its thread. A case that has no checkpointer is given one."""
    build, inputs = variant(name, mended)
    traced, plain = (each if each.checkpointer else each.copy({"checkpointer": InMemorySaver()}) for each in (build(), build()))
    watched = sl.trace(traced, *inputs, config=THREAD)
    if hasattr(CASES[name], "reset"):
        CASES[name].reset()
    with suppress(Exception):
        for each in copy.deepcopy(inputs):
            plain.invoke(each, THREAD)
    return watched, from_thread(plain, THREAD)


@pytest.mark.parametrize("mended", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_a_cases_thread_agrees_with_its_trace_and_has_no_false_finding(name, mended):
    watched, read = run_case(name, mended)

    unsaved = mutated_fields(watched)
    assert facts(read, unsaved) == facts(watched, unsaved)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        found = sl.diagnose(read)
    true = {(each.kind, each.field) for each in sl.diagnose(watched)}
    assert {(each.kind, each.field) for each in found if each.level != "error"} <= true
    assert any(each.level == "error" for each in found) == bool(read.error)
