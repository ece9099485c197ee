"""Hold the values between a step's many merges as beginnings of the last one.

When 5,000 Sends each append to one list, there are 5,000 lists between the merges. Each is the start of the next, so a
length is enough to tell it, and the list is built when someone reads it.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

_Record = TypeVar("_Record", bound=type)


@dataclass(slots=True, eq=False)
class Growing:
    """The latest form of a list, dict or string that has only been added to."""

    whole: Any

    def grow_to(self, value: Any) -> bool:
        """Take `value` as the latest form if it begins with the very same items. Return whether it does."""
        if not _begins_with(value, self.whole):
            return False
        self.whole = value
        return True


def _begins_with(value: Any, start: Any) -> bool:
    kind = type(value)
    if kind is not type(start) or kind not in (list, dict, str) or len(value) < len(start):
        return False
    if kind is str:
        return bool(value.startswith(start))
    if kind is dict and not all(map(operator.is_, value.values(), start.values())):
        return False
    return all(map(operator.is_, value, start))


@dataclass(frozen=True, slots=True, eq=False)
class Prefix:
    """The first `length` items of `source.whole`."""

    source: Growing
    length: int

    def build(self) -> Any:
        """The list, dict or string that this stands for."""
        whole = self.source.whole
        if self.length == len(whole):
            return whole
        if type(whole) is dict:
            return dict(islice(whole.items(), self.length))
        return whole[: self.length]


class _BuiltOnDemand(property):
    """Wraps a slot, so that a `Prefix` in it reads as the value that it stands for."""

    def __init__(self, slot: Any) -> None:
        super().__init__(self._read, slot.__set__)
        self.slot = slot

    def _read(self, record: Any) -> Any:
        value = self.slot.__get__(record)
        return value.build() if type(value) is Prefix else value


def built_on_demand(*names: str) -> Callable[[_Record], _Record]:
    """Let these fields of a dataclass with slots be given a `Prefix`. Whoever reads them gets the real value."""

    def decorate(record: _Record) -> _Record:
        for name in names:
            setattr(record, name, _BuiltOnDemand(getattr(record, name)))
        return record

    return decorate


def held(record: Any, name: str) -> Any:
    """A field of a record as it is held, which may be a `Prefix`."""
    attribute = getattr(type(record), name, None)
    if isinstance(attribute, _BuiltOnDemand):
        return attribute.slot.__get__(record)
    return getattr(record, name)
