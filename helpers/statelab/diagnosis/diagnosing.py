"""Say what went wrong in a recorded run."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from statelab.diagnosis import causes
from statelab.diagnosis.evidence import Failure, Scope, failure_of, scopes_of
from statelab.diagnosis.findings import LEVELS, Finding, Findings
from statelab.diagnosis.rules import ECHOES, EXPLANATIONS, RULES
from statelab.diagnosis.rules.failures import any_error
from statelab.model.records import Trace

Given = TypeVar("Given")


def diagnose(run: Trace) -> Findings:
    """The state bugs that a run shows, errors first. It is empty, and so false, when there are none.

    A finding's level is "error" (the run raised, and this is why), "warning" (almost surely a bug) or "note" (it may be
    intended). No node is run again.
    """
    if not isinstance(run, Trace):
        raise TypeError(
            f"diagnose takes a recorded run, not a value of type {type(run).__name__}. "
            "Record one first: sl.diagnose(sl.trace(graph, input))."
        )
    scopes = list(scopes_of(run))
    found = [(scope, finding) for scope in scopes for rule in RULES for finding in _apply(rule, scope)]
    if failure := failure_of(scopes):
        found.insert(0, _explain(failure, found))
    placed = [scope.placed(finding) for scope, finding in found]
    placed.sort(key=lambda finding: (LEVELS.index(finding.level), finding.step or 0))
    return Findings(_one_per_cause(placed))


def _apply(rule: Callable[[Given], Iterable[Finding]], given: Given) -> list[Finding]:
    """A rule's findings. A value's own methods can raise anything, and that must not cost the other findings."""
    try:
        return list(rule(given))
    except Exception as error:
        name = rule.__name__
        warnings.warn(f"diagnose left out its check {name}: {type(error).__name__}.", RuntimeWarning, stacklevel=4)
        return []


def _explain(failure: Failure, found: list[tuple[Scope, Finding]]) -> tuple[Scope, Finding]:
    """The run's one error: a fault already found that led to it, or else the first explanation that fits."""
    for scope, finding in found:
        if scope is failure.scope:
            for cause in _apply(causes.as_error, (finding, failure)):
                return scope, cause if cause.step is not None else replace(cause, step=len(scope.run.steps) - 1)
    explained = (finding for explain in EXPLANATIONS for finding in _apply(explain, failure))
    return failure.scope, next(explained, None) or any_error(failure)


def _one_per_cause(findings: list[Finding]) -> list[Finding]:
    """The gravest and earliest finding of each kind on each field, without those that only follow from another."""
    kept: dict[tuple[str, str | None], Finding] = {}
    for finding in findings:
        kept.setdefault((finding.kind, finding.field or finding.node), finding)
    echoes = {
        (kind, finding.field)
        for finding in kept.values()
        if finding.level != "note"
        for kind in ECHOES.get(finding.kind, ())
    }
    return [finding for key, finding in kept.items() if finding.level == "error" or key not in echoes]
