"""What the clinic's checks read from the run of a learner's graph."""

from statelab.course.grading.authoring import Trial, rule_of
from statelab.model.records import Merge


def steps_of(trial: Trial, node: str) -> list[int]:
    """The number of each step in which a node ran."""
    return [step.index for step in trial.trace.steps if node in step.nodes]


def merges_of(trial: Trial, field: str) -> list[Merge]:
    """Every write to a field, in order, starting with the input."""
    return [merge for step in trial.trace.steps for merge in step.merges if merge.field == field]


def has_no_reducer(trial: Trial, field: str) -> bool:
    return rule_of(trial, field) == "replace"
