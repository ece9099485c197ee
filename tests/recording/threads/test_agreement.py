"""A thread that plain `invoke` made reads as the trace of the same inputs."""

import asyncio
import copy
from contextlib import closing, suppress

import pytest
from hypothesis import given, seed
from langgraph.checkpoint.memory import InMemorySaver
from tests.catalogue import CASES, variant
from tests.recording.generated import Built, specs
from tests.recording.plain import comparable
from tests.recording.test_generated_graphs import converse, play, thoroughly
from tests.recording.threads.agreement import assert_no_false_finding, facts, has_simple_resumes, mutated_fields

import statelab as sl
from statelab.model.values import ABSENT

THREAD = {"configurable": {"thread_id": "one", "__pregel_durability": "sync"}}


@seed(3)
@thoroughly
@given(specs.filter(lambda spec: spec.saver))
def test_a_generated_graphs_thread_agrees_with_its_trace(spec):
    with closing(Built(spec)) as traced, closing(Built(spec)) as plain:
        watched, inputs = converse(traced)
        play(plain, inputs)
        plain.called.clear()

        if spec.is_async:
            read = asyncio.run(sl.afrom_thread(plain.graph, plain.config))
        else:
            read = sl.from_thread(plain.graph, plain.config)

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
        if is_exact:
            assert_no_false_finding(read, watched)


def run_case(name, mended):
    """The trace of a case, and the trace of its thread. A case that has no checkpointer is given one."""
    build, inputs = variant(name, mended)
    traced, plain = (
        each if each.checkpointer else each.copy({"checkpointer": InMemorySaver()}) for each in (build(), build())
    )
    watched = sl.trace(traced, *inputs, config=THREAD)
    with suppress(Exception):
        for each in copy.deepcopy(inputs):
            plain.invoke(each, THREAD)
    return watched, sl.from_thread(plain, THREAD)


@pytest.mark.parametrize("mended", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_a_cases_thread_agrees_with_its_trace_and_has_no_false_finding(name, mended):
    watched, read = run_case(name, mended)

    unsaved = mutated_fields(watched)
    if any(each.value is ABSENT for step in read.steps for task in step.tasks for each in task.interrupts):
        assert facts(read, unsaved, exact_resumes=False) == facts(watched, unsaved, exact_resumes=False)
    elif "ending" in read.not_observed:
        # The run failed in a way that left no sign. The steps that were saved are still the true ones.
        saved = facts(read, unsaved, exact_resumes=False)
        assert watched.error
        assert saved == facts(watched, unsaved, exact_resumes=False)[: len(saved)]
    else:
        assert facts(read, unsaved) == facts(watched, unsaved)
    assert_no_false_finding(read, watched)
    assert sl.timeline(read)
