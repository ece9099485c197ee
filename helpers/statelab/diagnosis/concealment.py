"""Values that a file does not hold. Their types and contents are unknown, so no rule may argue from them."""

from typing import Any

from statelab.model.contents import parts_of
from statelab.model.records import Trace
from statelab.model.trace_file.scrubbing import MARK
from statelab.model.values import Placeholder


def is_concealed(*values: Any) -> bool:
    """Whether any of these values, or any part of one, was redacted or left out."""
    return any(map(_is_marked, parts_of(values)))


def _is_marked(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_is_marked, value.keys()))
    return isinstance(value, Placeholder) or (isinstance(value, str) and MARK in value)


def concealed_fields(run: Trace) -> set[str]:
    """The fields that have such a value anywhere in a run."""
    values = {name: [field.start, field.default] for name, field in run.fields.items()}
    for step in run.steps:
        writes = [write for task in step.tasks for write in task.writes]
        for name, value in (*step.before.items(), *step.state.items(), *writes):
            values[name].append(value)
    return {name for name, held in values.items() if is_concealed(*held)}
