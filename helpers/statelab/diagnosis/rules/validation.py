"""Pydantic states, which are checked as a node reads them and never as it writes."""

import inspect
import operator
import re
import typing
from collections.abc import Iterator
from enum import Enum
from types import UnionType
from typing import Any

from pydantic import BaseModel, ValidationError

from statelab.diagnosis.evidence import Failure, Scope, Write
from statelab.diagnosis.findings import Finding, Level
from statelab.diagnosis.quoting import code, quote, who
from statelab.diagnosis.shapes import ends_of, fits, is_number
from statelab.model.copying import same
from statelab.model.updates import offered
from statelab.model.values import ABSENT, START

_LESSON = "06_schemas"
_BOUNDS = {"gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}
_LENGTHS = {"min_length": operator.ge, "max_length": operator.le}


def unchecked_value(scope: Scope) -> Iterator[Finding]:
    """The run ended with a value that Pydantic changed for the nodes, or would have refused."""
    model = scope.run.blueprint.state_schema
    if not (inspect.isclass(model) and issubclass(model, BaseModel)) or scope.run.error:
        return
    for field, writes in scope.fields("replace", "reducer"):
        if not writes or field.name not in model.model_fields:
            continue
        write, stored = writes[-1], writes[-1].merge.result
        if any(field.name in step.edits for step in scope.run.steps[write.step.index :]):
            continue
        gave = f"{who(write.task.node, opening=True)} left {code(field.name)} holding {quote(stored)}"
        # The rest of the state goes in too, since the model may require other fields.
        checked = f'{model.__name__}.model_validate(dict(state) | {{"{field.name}": ...}}).{field.name}'
        fix = f"Pass the value through the model first: {code(checked, 160)}."
        if write.task.node == START:
            fix = f"Invoke the graph with an instance, {code(f'{model.__name__}(...)')}, in place of a dict."
        if (seen := _as_read(scope, write)) is not ABSENT:
            if (
                _is_plain(stored)
                and _is_plain(seen)
                and stored != seen
                and not isinstance(stored, tuple)
                and not isinstance(seen, tuple)
            ):
                is_cleaned = type(seen) is type(stored)
                level: Level = "warning" if is_cleaned or write.task.node != START else "note"
                message = (
                    f"{gave}, while nodes receive {quote(seen)}. "
                    "Pydantic changes only the copy that a node reads, never what is stored."
                )
                yield write.finding("pydantic_unchecked", level, message, fix, _LESSON)
        elif broken := _broken_rule(stored, field.type, model.model_fields[field.name].metadata):
            message = (
                f"{gave}, which {broken}. Pydantic checks the state only when a node reads it, and none did after this."
            )
            yield write.finding("pydantic_unchecked", "warning", message, fix, _LESSON)


def _as_read(scope: Scope, write: Write) -> Any:
    """What the next node to be handed this write saw of it."""
    name, model = write.merge.field, scope.run.blueprint.state_schema
    for step in scope.run.steps[write.step.index + 1 :]:
        for task in step.tasks:
            node = scope.run.blueprint.nodes.get(task.node)
            if node and node.schema is model and not task.sent and isinstance(task.read, dict) and name in task.read:
                return task.read[name]
    return ABSENT


def _is_plain(value: Any) -> bool:
    """Whether a value is text, numbers or a list of them. That a dict is read as a model surprises nobody."""
    return all(type(each) in (str, int, float, bool) for each in (value if type(value) is list else [value]))


def _broken_rule(value: Any, hint: Any, constraints: list[Any]) -> str | None:
    """The type or constraint that a value breaks. Validators are the user's code, and are not called."""
    if not fits(value, hint):
        if _is_raw_form(value, hint):
            return None
        return f"is not of type {code(hint.__name__ if type(hint) is type else str(hint).replace('typing.', ''))}"
    for constraint in constraints:
        for name, holds in (_BOUNDS if is_number(value) else _LENGTHS if isinstance(value, str | list) else {}).items():
            bound: Any = getattr(constraint, name, None)
            if is_number(bound) and not holds(value if is_number(value) else len(value), bound):
                return f"breaks {code(f'{name}={bound}')}"
        pattern = getattr(constraint, "pattern", None)
        if (
            isinstance(pattern, str)
            and isinstance(value, str)
            and "\\p" not in pattern
            and not re.search(pattern, value)
        ):
            return f"does not match {code(pattern)}"
    return None


def _is_raw_form(value: Any, hint: Any) -> bool:
    """Whether a value is the usual way to spell one of the hinted type: a dict for a model, a value for an Enum."""
    if inspect.isclass(hint) and issubclass(hint, Enum):
        return any(same(value, member.value) for member in hint)
    if inspect.isclass(hint) and issubclass(hint, BaseModel):
        return isinstance(value, dict) and all(
            name in value for name, info in hint.model_fields.items() if info.is_required()
        )
    if isinstance(value, list) and typing.get_origin(hint) is list:
        item = typing.get_args(hint)[0]
        return all(fits(each, item) or _is_raw_form(each, item) for each in ends_of(value))
    is_union = typing.get_origin(hint) in (typing.Union, UnionType)
    return is_union and any(_is_raw_form(value, each) for each in typing.get_args(hint))


def refused_state(failure: Failure) -> Iterator[Finding]:
    """Pydantic refused the state as a node or router was about to read it."""
    error, task, step, scope = failure.error, failure.task, failure.step, failure.scope
    if not isinstance(error, ValidationError) or step is None or failure.refused:
        return
    if task and task.attempts and not failure.in_writing:
        return  # The node's own code raised it.
    problem = error.errors()[0]
    name = str(problem["loc"][0]) if problem["loc"] else None
    says, model = code(problem["msg"]), code(error.title)
    if name not in scope.run.fields or name is None:
        message = (
            f"Pydantic refused the state as a whole, saying {says}. "
            "It checks when the state is next read, not as it is written."
        )
        yield failure.finding("pydantic_unchecked", None, message, "Look at the update just before this step.", _LESSON)
    elif problem["type"] == "missing" and len(problem["loc"]) == 1:
        message = f"{model} requires {code(name)}, and nothing had given it a value when the state was read."
        yield failure.finding("node_error", name, message, "Pass it in the input, or give it a default.", _LESSON)
    else:
        earlier = scope.last_write(name, step.index + 1)
        writer, index = (earlier.task.node, earlier.step.index) if earlier else (START, step.index)
        if task and failure.in_writing and name in offered(task.returned):
            writer, index = task.node, step.index
        source = who(writer)
        fix = f"Fix the value where it is written, in {source}."
        if edited := [each.index for each in scope.run.steps[index:] if name in each.edits]:
            source, fix, writer, index = "a fork", "Fork with a value that the model accepts.", START, edited[-1]
        message = (
            f"{code(name)} was given {quote(problem['input'])} by {source}, which Pydantic refuses: {says}. "
            "It checks the state only when that is next read, so the error comes after the write."
        )
        yield Finding("pydantic_unchecked", "error", name, writer, index, message, fix, _LESSON)
