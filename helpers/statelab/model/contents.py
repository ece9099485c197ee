"""What a recorded value holds. Nothing here calls a value's own `==` or `bool`, which an array would refuse."""

from collections import deque
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.types import Send

from statelab.model.updates import entries
from statelab.model.values import ABSENT

SEQUENCES = (list, tuple, deque)
COLLECTIONS = (*SEQUENCES, set, frozenset, dict)


def is_number(value: Any) -> bool:
    """Whether this is a number, and not True or False."""
    return type(value) in (int, float, Decimal, Fraction)


def is_empty(value: Any) -> bool:
    """Whether this is `[]`, `{}`, `""`, 0, False or the like. None is not."""
    return (isinstance(value, (*COLLECTIONS, str, bytes, bool)) or is_number(value)) and not value


def has_content(value: Any) -> bool:
    """Whether there is a value, other than None or an empty one."""
    return value is not ABSENT and value is not None and not is_empty(value)


def inside_of(value: Any) -> list[Any]:
    """The values that a value holds directly."""
    if isinstance(value, Send):
        return [value.arg]
    if (named := entries(value)) is not None:
        return list(named.values())
    return list(value) if isinstance(value, COLLECTIONS) else []


def parts_of(value: Any) -> Iterator[Any]:
    """A value and everything inside it, each once, outermost first."""
    queue, seen = deque([value]), set()
    while queue:
        part = queue.popleft()
        if id(part) not in seen:
            seen.add(id(part))
            yield part
            queue += inside_of(part)


def places_of(value: Any) -> dict[Any, Any]:
    """What an update puts where: under each key of a dict, or each id among messages. ABSENT is the whole field."""
    if isinstance(value, dict):
        return value
    items = value if isinstance(value, list) else [value]
    if items and all(BaseMessage in type(each).__mro__ and each.id for each in items):
        return {each.id: each for each in items}
    return {ABSENT: value}
