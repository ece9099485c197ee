"""A trace that lacks a fact, or a LangGraph that lacks a feature."""

import copy
import pickle
from dataclasses import replace
from typing import get_args

import pytest
from tests.catalogue import CASES, variant
from tests.diagnosis.graphs import LOG, chain, fields, findings_on

import statelab as sl
from statelab.model.records import Checkpointer, Unobserved
from statelab.model.values import ABSENT

pytestmark = pytest.mark.filterwarnings("error:diagnose left out")

# The part of a task that holds each fact, and what it holds where nothing was seen.
BLANKS = {"read": ABSENT, "returned": ABSENT, "dropped": {}, "mutations": (), "routes": (), "attempts": 0}


def without(run, *facts):
    """The run as it would be if these facts had not been observed."""
    blanks = {fact: BLANKS[fact] for fact in facts if fact in BLANKS}

    def blanked(task):
        return replace(task, **blanks, subgraphs=tuple(without(child, *facts) for child in task.subgraphs))

    steps = tuple(replace(step, tasks=tuple(map(blanked, step.tasks))) for step in run.steps)
    return replace(run, steps=steps, not_observed=frozenset(facts))


@pytest.mark.parametrize("mended", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_a_missing_fact_hides_no_fault_silently_and_invents_none(name, mended):
    build, inputs = variant(name, mended)
    run = sl.trace(build(), *inputs)
    for facts in [*([fact] for fact in get_args(Unobserved)), list(BLANKS)]:
        findings = sl.diagnose(without(run, *facts))
        if mended:
            assert not findings, facts
        else:
            assert CASES[name].KIND in [each.kind for each in findings] or findings.not_checked, facts
        assert sum(each.level == "error" for each in findings) == (run.error is not None)


def test_the_checks_that_were_not_made_are_shown_and_leave_it_false():
    findings = findings_on(without(sl.trace(chain(fields(n=int), {"n": 1}), {}), "mutations"))

    assert not findings
    assert repr(findings).startswith(
        "No findings, but 3 checks could not be made\n\n"
        "Not checked, because the trace does not show changes made in place:\n"
        "  - a node or router that mutates the state (`in_place_mutation`)\n"
    )
    page = findings._repr_html_()
    assert "3 checks could not be made" in page and page.count("<li>") == 3 and "`" not in page
    assert copy.copy(findings).not_checked == pickle.loads(pickle.dumps(findings)).not_checked == findings.not_checked


def test_a_field_name_in_a_gap_is_escaped():
    run = sl.trace(chain(fields(**{"<b>": LOG}), {"<b>": [1]}), {})
    step = replace(run.steps[1], merges=(replace(run.steps[1].merges[0], how="batch"),))

    findings = sl.diagnose(replace(run, steps=(run.steps[0], step), not_observed=frozenset({"merge_results"})))

    assert "&lt;b&gt;" in findings._repr_html_() and "<b>" not in findings._repr_html_()


def test_an_error_is_not_blamed_on_a_node_when_its_router_was_not_observed():
    run = sl.trace(chain(fields(n=int), {"n": 1}, router=lambda state: 1 / 0), {})
    assert sl.diagnose(without(run, *BLANKS))[0].message.startswith("`a` or the router after it raised")


@pytest.mark.parametrize(
    "node",
    [lambda state: {"log": []}, lambda state: {"log": state["log"][1:]}, lambda state: {"log": None}],
    ids=["empty", "shorter", "None"],
)
def test_overwrite_is_advised_only_where_langgraph_has_it(node):
    run = sl.trace(chain(fields(log=LOG), node), {"log": [1, 2, 3]})
    for features in ({"Overwrite"}, set()):
        (finding,) = findings_on(replace(run, blueprint=replace(run.blueprint, features=frozenset(features))))
        assert ("Overwrite" in finding.fix) == bool(features)


def test_a_long_text_is_reported_where_the_checkpointer_saves_text_at_every_step():
    graph = chain(fields(page=str, n=int), *[{"n": number} for number in range(8)], memory=True)
    run = sl.trace(graph, {"page": "#" * 200_000})
    postgres = Checkpointer("PostgresSaver", saves_every_field=False, saves_every_scalar=True)

    assert not sl.diagnose(run)
    assert [each.kind for each in sl.diagnose(replace(run, checkpointer=postgres))] == ["checkpoint_growth"]
