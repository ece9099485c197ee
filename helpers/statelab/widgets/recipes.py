"""For each kind of object that has no literal, the call that builds it again."""

import dataclasses
import re
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from langchain_core.messages import BaseMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, Send
from pydantic import AnyUrl, BaseModel

from statelab.model.sameness import same

_BUILT_FROM_TEXT = (float, complex, Decimal, Fraction, UUID, PurePosixPath, PureWindowsPath, IPv4Address, IPv6Address)


@dataclasses.dataclass(frozen=True)
class Recipe:
    """`maker(*arguments, **keywords)`, or with a `method`, `maker.method(*arguments, **keywords)`."""

    maker: Any
    arguments: tuple[Any, ...] = ()
    keywords: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    method: str = ""

    def gives(self, value: Any) -> bool:
        """Whether the call builds this value. A validator or `__post_init__` may refuse it, or change it again."""
        try:
            make = getattr(self.maker, self.method) if self.method else self.maker
            return same(make(*self.arguments, **self.keywords), value)
        except Exception:  # The class is the user's, and may raise anything.
            return False


_BY_TYPE: dict[type, Callable[[Any], Recipe]] = {
    date: lambda day: Recipe(date, (day.year, day.month, day.day)),
    datetime: lambda moment: Recipe(datetime, (moment.year, moment.month, moment.day, *_clock(moment)), _zone(moment)),
    time: lambda moment: Recipe(time, _clock(moment), _zone(moment)),
    timedelta: lambda span: Recipe(timedelta, (), _those_set(span, "days", "seconds", "microseconds")),
    timezone: lambda zone: Recipe(timezone, (zone.utcoffset(None),)),
    ZoneInfo: lambda zone: Recipe(ZoneInfo, (zone.key,)),
    range: lambda numbers: Recipe(range, (numbers.start, numbers.stop, numbers.step)),
    frozenset: lambda items: Recipe(frozenset, (set(items),)),
    bytearray: lambda data: Recipe(bytearray, (bytes(data),)),
    deque: lambda items: Recipe(deque, (list(items),), {} if items.maxlen is None else {"maxlen": items.maxlen}),
    OrderedDict: lambda items: Recipe(OrderedDict, (dict(items),)),
    Counter: lambda counts: Recipe(Counter, (dict(counts),)),
    defaultdict: lambda items: Recipe(defaultdict, (items.default_factory, dict(items))),
    SimpleNamespace: lambda parts: Recipe(SimpleNamespace, (), vars(parts)),
    re.Pattern: lambda pattern: Recipe(re, (pattern.pattern, pattern.flags), method="compile"),
    Send: lambda send: Recipe(Send, (send.node, send.arg)),
}


def recipe_for(value: Any) -> Recipe | None:
    """How to build the value again, or None if that is not certain."""
    kind = type(value)
    if kind in _BY_TYPE:
        return _BY_TYPE[kind](value)
    if kind in _BUILT_FROM_TEXT or isinstance(value, AnyUrl):
        return Recipe(kind, (str(value),))
    if isinstance(value, Path):
        return Recipe(Path, (str(value),))
    if isinstance(value, Enum):
        return Recipe(kind, (value.value,))
    if isinstance(value, BaseMessage):
        return _message(value)
    if isinstance(value, Command):
        given = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
        return Recipe(kind, (), {name: item for name, item in given.items() if not (item is None or same(item, ()))})
    if kind is InMemorySaver and not value.storage:
        return Recipe(kind)
    return next((recipe for recipe in _candidates(value) if recipe.gives(value)), None)


def compiling(graph: Any) -> Recipe | None:
    """How a graph came from its builder, unless one of the two has been changed since."""
    if not isinstance(graph, CompiledStateGraph):
        return None
    options = _those_set(graph, "checkpointer", "store", "cache")
    pauses = {"interrupt_before": graph.interrupt_before_nodes, "interrupt_after": graph.interrupt_after_nodes}
    options |= {name: nodes for name, nodes in pauses.items() if nodes}
    try:
        again = graph.builder.compile(**options)
    except ValueError:
        return None
    if (list(again.nodes), again.config) != (list(graph.nodes), graph.config):
        return None
    return Recipe(graph.builder, (), options if again.name == graph.name else options | {"name": graph.name}, "compile")


def _candidates(value: Any) -> list[Recipe]:
    """Calls that may build the value, the plainest first."""
    kind = type(value)
    if isinstance(value, BaseModel):
        return _model(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = [each.name for each in dataclasses.fields(value) if each.init]
        return [Recipe(kind, (), {name: getattr(value, name) for name in names})]
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return [Recipe(kind, (), value._asdict())]
    if (numpy := sys.modules.get("numpy")) and kind is numpy.ndarray:
        return [Recipe(numpy, (value.tolist(),), {"dtype": str(value.dtype)}, "array")]
    if numpy and isinstance(value, numpy.number | numpy.bool_):
        return [Recipe(kind, (value.item(),))]
    if kind.__name__ == "TzInfo":  # Pydantic's own class for the time zone of a date that it has parsed.
        return [Recipe(kind, (value.utcoffset(None).total_seconds(),))]
    return []


def _model(value: BaseModel) -> list[Recipe]:
    """A field that was never set is left out, since LangGraph tells a None that was given from one that was not."""
    kind, fields = type(value), type(value).model_fields
    given = {
        name: item
        for name, item in vars(value).items()
        if name in fields and (name in value.model_fields_set or not same(item, fields[name].default))
    }
    aliases = {name: info.validation_alias for name, info in fields.items() if isinstance(info.validation_alias, str)}
    given |= value.model_extra or {}
    by_alias = {aliases.get(name, name): item for name, item in given.items()}
    return [Recipe(kind, (), by_alias), Recipe(kind, (), given, "model_construct")]


def _message(message: BaseMessage) -> Recipe:
    kind = type(message)
    usual = {name: info.get_default(call_default_factory=True) for name, info in kind.model_fields.items()}
    given = {name: item for name, item in vars(message).items() if not same(item, usual.get(name))}
    return Recipe(kind, (), {"id": message.id} if message.type == "remove" else given)


def _clock(moment: datetime | time) -> tuple[int, ...]:
    if moment.second or moment.microsecond:
        return moment.hour, moment.minute, moment.second, moment.microsecond
    return moment.hour, moment.minute


def _zone(moment: datetime | time) -> dict[str, Any]:
    return _those_set(moment, "tzinfo", "fold")


def _those_set(value: Any, *names: str) -> dict[str, Any]:
    return {name: item for name in names if (item := getattr(value, name)) not in (None, 0)}
