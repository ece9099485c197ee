"""Questions about recorded values. None of them calls a value's own `==` or `bool`, which an array would refuse."""

import typing
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import islice
from types import UnionType
from typing import Any

from langgraph.types import Send

from statelab.model.copying import freeze, same
from statelab.model.declarations import Field
from statelab.model.updates import entries
from statelab.model.values import ABSENT

SEQUENCES = (list, tuple, deque)
COLLECTIONS = (*SEQUENCES, set, frozenset, dict)
_SAMPLE = 20


def is_number(value: Any) -> bool:
    """Whether this is a number, and not True or False."""
    return type(value) in (int, float, Decimal, Fraction)


def is_empty(value: Any) -> bool:
    """Whether this is `[]`, `{}`, `""`, 0, False or the like. None is not."""
    return (isinstance(value, (*COLLECTIONS, str, bytes, bool)) or is_number(value)) and not value


def has_content(value: Any) -> bool:
    """Whether there is a value, other than None or an empty one."""
    return value is not ABSENT and value is not None and not is_empty(value)


def starts_with(whole: Any, start: Any) -> bool:
    """Whether a sequence or a string opens with all of another."""
    if isinstance(whole, str) and isinstance(start, str):
        return whole.startswith(start)
    if not (isinstance(whole, SEQUENCES) and isinstance(start, SEQUENCES)):
        return False
    return len(whole) >= len(start) and all(map(same, whole, start))


def is_part_of(part: Any, whole: Any) -> bool:
    """Whether a collection is another with some of its items, but not all, left out."""
    if not (isinstance(part, COLLECTIONS) and isinstance(whole, COLLECTIONS) and 0 < len(part) < len(whole)):
        return False
    if isinstance(whole, dict):
        return isinstance(part, dict) and all(same(item, whole.get(key, ABSENT)) for key, item in part.items())
    if isinstance(whole, set | frozenset):
        return isinstance(part, set | frozenset) and part < whole
    rest = iter(whole)
    return all(any(same(item, other) for other in rest) for item in part)


def adds_up(left: Any, right: Any, result: Any) -> bool:
    """Whether a merge kept all of `left` and added all of `right`: as a sum, end to end, or key by key."""
    if is_number(left) and is_number(right) and is_number(result):
        return bool(right) and Decimal not in {type(left)} ^ {type(right)} and bool(result == left + right)
    if isinstance(left, dict) and isinstance(right, dict) and isinstance(result, dict):
        return any(
            has_content(old := left.get(key)) and not isinstance(old, dict) and adds_up(old, item, result.get(key))
            for key, item in islice(right.items(), _SAMPLE)
        )
    if isinstance(left, str) and isinstance(right, str) and isinstance(result, str):
        return bool(right) and len(result) >= len(left) + len(right)
    sequences = isinstance(left, SEQUENCES) and isinstance(right, SEQUENCES) and isinstance(result, SEQUENCES)
    return sequences and len(result) == len(left) + len(right) > len(left)


def try_reducer(field: Field, left: Any, right: Any) -> Any:
    """What a field's reducer makes of copies of two values. ABSENT if it raises, or if they cannot be copied."""
    copies = freeze(left), freeze(right)
    shared = {id(part) for part in parts_of((left, right))} & {id(part) for part in parts_of(copies)}
    if field.reducer is None or any(id(part) in shared and not _is_fixed(part) for part in parts_of(copies)):
        return ABSENT
    try:
        return field.reducer(*copies)
    except Exception:
        return ABSENT


def _is_fixed(value: Any) -> bool:
    return value is None or isinstance(value, str | bytes | bool | tuple | frozenset | Enum) or is_number(value)


def parts_of(value: Any) -> Iterator[Any]:
    """A value and everything inside it, each once, outermost first."""
    queue, seen = deque([value]), set()
    while queue:
        part = queue.popleft()
        if id(part) not in seen:
            seen.add(id(part))
            yield part
            if isinstance(part, Send):
                queue.append(part.arg)
            elif (inside := entries(part)) is not None:
                queue += inside.values()
            elif isinstance(part, COLLECTIONS):
                queue += part


def fits(value: Any, hint: Any) -> bool:
    """False only where a value is surely not of the hinted type. Of a long collection, the ends are looked at."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Annotated:
        return fits(value, arguments[0])
    if origin in (typing.Union, UnionType):
        return any(fits(value, each) for each in arguments)
    if origin is typing.Literal:
        return any(same(value, each) for each in arguments)
    kind = origin or hint
    if kind is Any or not isinstance(kind, type) or getattr(kind, "_is_protocol", False):
        return True
    if hasattr(kind, "__total__"):
        return isinstance(value, dict)
    if kind is float:
        return isinstance(value, int | float)
    if not isinstance(value, kind):
        return False
    if isinstance(value, Mapping) and len(arguments) == 2:
        return all(fits(item, arguments[1]) for item in islice(value.values(), _SAMPLE))
    if isinstance(value, list | set | frozenset) and len(arguments) == 1:
        return all(fits(item, arguments[0]) for item in ends_of(value))
    return True


def ends_of(items: Collection[Any], number: int = _SAMPLE) -> list[Any]:
    """The first and last few items."""
    if len(items) <= 2 * number or not isinstance(items, list | tuple):
        return list(islice(items, 2 * number))
    return [*items[:number], *items[-number:]]


def rough_size(value: Any, depth: int = 5) -> float:
    """About how many bytes a value takes to save, from a sample of its items."""
    if isinstance(value, str | bytes | bytearray):
        return len(value)
    inside = entries(value)
    items = list(inside.values()) if inside is not None else value
    if depth and isinstance(items, COLLECTIONS) and items:
        sample = ends_of(items, 6)
        return sum(rough_size(item, depth - 1) for item in sample) * len(items) / len(sample)
    return value.nbytes if type(value).__name__ == "ndarray" else 4
