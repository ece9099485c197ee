"""The fixed tables of what a file can bring back as itself. No name in a file is looked up anywhere else."""

import base64
import builtins
import dataclasses
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any, NamedTuple
from uuid import UUID

import langgraph.errors
from langchain_core import messages
from langgraph.types import Command, Interrupt, Send
from pydantic import BaseModel, ValidationError

from statelab.model.errors import StepLimitError, UnsupportedError
from statelab.model.values import Overwrite


@dataclasses.dataclass(frozen=True, repr=False)
class NamedZone(tzinfo):
    """A time zone as it was at one moment. To look up the real one would open a file that the trace names."""

    offset: timedelta | None = None
    shown: str = ""

    def utcoffset(self, moment: datetime | None) -> timedelta | None:
        return self.offset

    def dst(self, moment: datetime | None) -> None:
        return None

    def tzname(self, moment: datetime | None) -> None:
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        return NamedZone, (self.offset, self.shown)

    def __repr__(self) -> str:
        return self.shown


class Simple(NamedTuple):
    """A kind of value that is written as a few texts or numbers."""

    kind: str
    write: Callable[[Any], tuple[Any, ...]]
    read: Callable[..., Any]


def _write_moment(moment: datetime | time) -> tuple[str, str | None]:
    text = moment.isoformat()
    is_exact = repr(type(moment).fromisoformat(text).tzinfo) == repr(moment.tzinfo)
    return text, None if is_exact else repr(moment.tzinfo)


def _in_zone(moment: datetime | time, zone: str | None) -> datetime | time:
    return moment if zone is None else moment.replace(tzinfo=NamedZone(moment.utcoffset(), str(zone)))


def _write_bytes(value: bytes) -> tuple[str]:
    return (base64.b64encode(value).decode(),)


def _write_text(value: Any) -> tuple[str]:
    return (str(value),)


SIMPLE: dict[type, Simple] = {
    int: Simple("int", lambda value: (hex(value),), lambda text: int(text, 16)),
    float: Simple("float", _write_text, float),
    complex: Simple("complex", _write_text, complex),
    Decimal: Simple("decimal", _write_text, Decimal),
    UUID: Simple("uuid", _write_text, UUID),
    bytes: Simple("bytes", _write_bytes, lambda text: base64.b64decode(text, validate=True)),
    bytearray: Simple("bytearray", _write_bytes, lambda text: bytearray(base64.b64decode(text, validate=True))),
    date: Simple("date", _write_text, date.fromisoformat),
    datetime: Simple("datetime", _write_moment, lambda text, zone: _in_zone(datetime.fromisoformat(text), zone)),
    time: Simple("time", _write_moment, lambda text, zone: _in_zone(time.fromisoformat(text), zone)),
    timedelta: Simple("timedelta", lambda value: (value.days, value.seconds, value.microseconds), timedelta),
    Fraction: Simple("fraction", Fraction.as_integer_ratio, lambda above, below: Fraction(above, int(below))),
}

# The built-in classes whose subclasses have contents, each with the plain type that holds those in a file.
CONTENTS: dict[type, type] = {
    dict: dict,
    list: list,
    deque: list,
    tuple: tuple,
    set: set,
    frozenset: frozenset,
    str: str,
    bytes: bytes,
    int: int,
    float: float,
}

# A blank of each of LangGraph's own values. It supplies an attribute that the version which wrote the file lacked.
BLANKS: tuple[Any, ...] = (Send("", None), Command(), Interrupt(None))
if hasattr(Overwrite, "__dataclass_fields__"):  # The stand-in for a LangGraph that lacks it is no dataclass.
    BLANKS += (Overwrite(None),)

_MESSAGES = (
    messages.BaseMessage,
    messages.BaseMessageChunk,
    messages.AIMessage,
    messages.AIMessageChunk,
    messages.ChatMessage,
    messages.ChatMessageChunk,
    messages.FunctionMessage,
    messages.FunctionMessageChunk,
    messages.HumanMessage,
    messages.HumanMessageChunk,
    messages.RemoveMessage,
    messages.SystemMessage,
    messages.SystemMessageChunk,
    messages.ToolMessage,
    messages.ToolMessageChunk,
)
_ERRORS = [
    each
    for each in (*vars(builtins).values(), *vars(langgraph.errors).values())
    if isinstance(each, type) and issubclass(each, BaseException)
]
_OTHERS = (
    object,
    Enum,
    BaseModel,
    Counter,
    OrderedDict,
    defaultdict,
    ValidationError,
    StepLimitError,
    UnsupportedError,
)


def _key(module: str, name: str) -> tuple[str, str]:
    """A class is known by its package, because a new version may move it to another module."""
    return module.partition(".")[0], name


_CLASSES: dict[tuple[str, str], type] = {
    _key(each.__module__, each.__qualname__): each
    for each in (*CONTENTS, *map(type, BLANKS), *_MESSAGES, *_ERRORS, *_OTHERS)
}


def known_class(module: str, name: str) -> type | None:
    """The real class of this name, if it is in the table."""
    return _CLASSES.get(_key(module, name))


def is_known(kind: type) -> bool:
    """Whether a file brings this class back as itself."""
    return known_class(str(kind.__module__), kind.__qualname__) is kind


def blank_of(kind: type) -> Any:
    """The blank Send, Command, Interrupt or Overwrite that this class is a kind of, or None."""
    return next((blank for blank in BLANKS if issubclass(kind, type(blank))), None)


def built_in_base(kind: type) -> type | None:
    """The built-in collection, text or number that this class is a kind of."""
    return next((base for base in kind.__mro__ if base in CONTENTS), None)
