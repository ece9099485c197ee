"""Whole programs as users write them: two faulty shapes of each kind with their mended twins, and correct ones."""

import pytest
from tests.diagnosis.graphs import findings_on
from tests.diagnosis.running import faulty, mended, programs, run_of

pytestmark = pytest.mark.filterwarnings("error:diagnose left out")

FAULTY = programs("faulty")  # Each title opens with the kind.
CORRECT = {f"mended {title}": mended(text) for title, text in FAULTY.items()} | programs("correct")
NOTED = {"mended overwrite_wrapper_stored in a plain dataclass field": ["note"]}
NEED_SOURCE = {
    "missing_reducer for a dict filled in a loop",
    "narrowed_state by the hint of a method",
    "send_payload that lacks a key, sent by a Command",
    "echoed_state of a whole Pydantic model in a later turn",
    "interrupt_rerun of an insert by a callable object",
    "interrupt_rerun of an awaited email in a subgraph",
    "cannot_reset a dict from a Command",
    "removal_ignored for a key filtered from a dict",
    "stale_thread_state as the node returns nothing in the second turn",
}


@pytest.mark.parametrize("title", FAULTY)
def test_the_fault_is_the_only_kind_found(title):
    assert {each.kind for each in findings_on(run_of(faulty(FAULTY[title])))} == {title.split()[0]}


@pytest.mark.parametrize("title", FAULTY)
def test_without_source_the_fault_is_found_or_nothing_is(title):
    found = {each.kind for each in findings_on(run_of(faulty(FAULTY[title]), source=False))}
    assert found == (set() if title in NEED_SOURCE else {title.split()[0]})


@pytest.mark.parametrize("title", CORRECT)
def test_a_correct_program_raises_no_alarm_with_or_without_source(title):
    assert [each.level for each in findings_on(run_of(CORRECT[title]))] == NOTED.get(title, [])
    assert {each.level for each in findings_on(run_of(CORRECT[title], source=False))} <= {"note"}
