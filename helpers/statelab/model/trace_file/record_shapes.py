"""Which records a trace is made of, and what their fields may hold. Both are read from their type hints."""

import dataclasses
import functools
import types
import typing
from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple

from statelab.model.trace_file.table import MAX_RECORDS, too_large

_RECORDS_PACKAGE = "statelab.model."


class SavedField(NamedTuple):
    """A field of a record that goes into a file."""

    name: str
    hint: Any
    is_required: bool
    is_choice: bool  # It holds only words of a fixed list, which are ours and not the user's.
    holds_values: bool  # It holds the user's values, and not only names, numbers and other records.


@functools.cache
def saved_fields(record: type) -> tuple[SavedField, ...]:
    """Every field but those marked `live`, which hold a function, a class or a graph."""
    hints = typing.get_type_hints(record)
    return tuple(
        SavedField(
            each.name, hints[each.name], _is_required(each), _is_choice(hints[each.name]), _has_any(hints[each.name])
        )
        for each in dataclasses.fields(record)
        if each.init and not each.metadata.get("live")
    )


def _is_required(field: dataclasses.Field[Any]) -> bool:
    return field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING


def _is_choice(hint: Any) -> bool:
    if typing.get_origin(hint) is Literal:
        return True
    inner = [each for each in typing.get_args(hint) if each not in (type(None), ...)]
    return bool(inner) and all(map(_is_choice, inner))


def _has_any(hint: Any) -> bool:
    return hint is Any or any(map(_has_any, typing.get_args(hint)))


def record_classes(root: type) -> dict[str, type]:
    """The dataclasses of `statelab.model` that can be reached from this one, by name."""
    found: dict[str, type] = {}
    hints: list[Any] = [root]
    while hints:
        hint = hints.pop()
        hints += typing.get_args(hint)
        is_record = isinstance(hint, type) and dataclasses.is_dataclass(hint)
        if is_record and hint.__module__.startswith(_RECORDS_PACKAGE) and hint.__name__ not in found:
            found[hint.__name__] = hint
            hints += [each.hint for each in saved_fields(hint)]
    return found


class _WrongShapeError(Exception):
    """A value is not what its hint says."""


class RecordMaker:
    """Builds records from what a file says, and refuses those of the wrong shape."""

    def __init__(self, root: type) -> None:
        self._classes = record_classes(root)
        # Both are by id. The table of values keeps every object alive while a file is loaded.
        self._records_within: dict[int, int] = {}
        self._checked: dict[tuple[int, int], int] = {}

    def make(self, name: str, given: dict[str, Any]) -> Any:
        """The record. A field that it does not have is passed over, so a later release can add one to the format."""
        if name not in self._classes:
            raise ValueError("statelab has no record of that name")
        record = self._classes[name]
        values = {each.name: None for each in dataclasses.fields(record) if each.init and _is_required(each)}
        count = 1
        for field in saved_fields(record):
            if field.name in given:
                values[field.name] = given[field.name]
                try:
                    count += self._count_records(given[field.name], field.hint)
                except _WrongShapeError:
                    raise ValueError(f"{name}.{field.name} holds the wrong kind of value") from None
            elif field.is_required:
                raise ValueError(f"{name}.{field.name} is missing")
        if count > MAX_RECORDS:
            raise too_large("records", MAX_RECORDS)
        made = record(**values)
        self._records_within[id(made)] = count
        return made

    def _count_records(self, value: Any, hint: Any) -> int:
        """How many records a value holds, at any depth. It raises if the value does not fit the hint."""
        if hint is Any:
            return 0
        origin, arguments = _split(hint)
        if origin is Literal:
            _require(any(type(value) is type(each) and value == each for each in arguments))
            return 0
        if origin in (typing.Union, types.UnionType):
            return self._count_in_union(value, arguments)
        if not isinstance(origin, type):
            return 0
        _require(isinstance(value, (int, float) if origin is float else origin))
        if not arguments or not isinstance(value, Collection):
            return self._records_within.get(id(value), 0)
        key = (id(value), id(hint))
        if key not in self._checked:
            self._checked[key] = self._count_in_collection(value, origin, arguments)
        return self._checked[key]

    def _count_in_union(self, value: Any, choices: tuple[Any, ...]) -> int:
        for choice in choices:
            try:
                return self._count_records(value, choice)
            except _WrongShapeError:
                continue
        raise _WrongShapeError

    def _count_in_collection(self, value: Any, origin: type, arguments: tuple[Any, ...]) -> int:
        if origin is tuple and arguments[-1] is not ...:
            _require(len(value) == len(arguments))
            return sum(map(self._count_records, value, arguments))
        hint = arguments[-1] if isinstance(value, Mapping) else arguments[0]
        if hint is Any:
            return 0  # The keys are not checked either: a node can return a dict with any key.
        if isinstance(value, Mapping):
            return sum(self._count_records(key, arguments[0]) + self._count_records(value[key], hint) for key in value)
        return sum(self._count_records(item, hint) for item in value)


@functools.cache
def _split(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    return typing.get_origin(hint) or hint, typing.get_args(hint)


def _require(condition: bool) -> None:
    if not condition:
        raise _WrongShapeError
