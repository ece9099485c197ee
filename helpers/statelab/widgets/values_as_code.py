"""Values as Python source."""

import dataclasses
import itertools
import math
import sys
from collections.abc import Callable, Mapping
from enum import Enum
from types import BuiltinFunctionType
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.graph.message import add_messages
from langgraph.types import Command
from pydantic import BaseModel

from statelab.phrasing import show

_LONGEST = 2000
_MOST_ITEMS, _DEEPEST = 300, 20  # Nobody would read or edit a larger value as text.


class _NotLiteral(Exception):
    pass


def literal(value: Any) -> str | None:
    """Text that `parse` turns back into the value, or None if there is none of a length fit to edit."""

    def refuse(_: Any) -> str:
        raise _NotLiteral

    try:
        text = _written(value, refuse, ())
    except _NotLiteral:
        return None
    return text if len(text) <= _LONGEST else None


def _written(value: Any, other: Callable[[Any], str], within: tuple[int, ...]) -> str:
    kind = type(value)
    if value is None or kind is bool or (kind is float and math.isfinite(value)):
        return repr(value)
    if (kind is int and value.bit_length() < _LONGEST) or (kind in (str, bytes) and len(value) <= _LONGEST):
        return repr(value)
    if (
        kind not in (list, tuple, set, dict)
        or len(value) > _MOST_ITEMS
        or id(value) in within
        or len(within) > _DEEPEST
    ):
        return other(value)
    within = (*within, id(value))
    if kind is dict:
        pairs = (f"{_written(key, other, within)}: {_written(item, other, within)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    items = [_written(item, other, within) for item in value]
    if kind is set:
        return f"{{{', '.join(sorted(items))}}}" if items else "set()"
    listed = ", ".join(items)
    if kind is list:
        return f"[{listed}]"
    return f"({listed},)" if len(items) == 1 else f"({listed})"


class Writer:
    """Writes values for one script, and gathers the imports that it needs.

    What cannot be written out is called by its name in the user's `namespace`. If it has none, it is given one there.
    """

    def __init__(self, namespace: dict[str, Any], reserved: frozenset[str] = frozenset()) -> None:
        self._namespace, self._reserved = namespace, reserved
        self._open: set[int] = set()
        self.imports: set[str] = set()
        self.comments: dict[str, str] = {}

    def write(self, value: Any) -> str:
        return _written(value, self._object, ())

    def name(self, value: Any) -> str:
        """The user's name for the very object."""
        names = [name for name, held in list(self._namespace.items()) if held is value and not name.startswith("_")]
        name = next((name for name in names if name not in self._reserved), None)
        if name is None:
            name = next(n for n in (f"explored_{i}" for i in itertools.count(1)) if n not in self._namespace)
            self._namespace[name] = value
        if name.startswith("explored_"):
            self.comments[name] = f"# {name} is {show(value, 50)}. It had no name, so the explorer gave it this one."
        return name

    def _object(self, value: Any) -> str:
        if value is add_messages:
            self.imports.add("from langgraph.graph import add_messages")
            return "add_messages"
        if isinstance(value, BuiltinFunctionType) and value.__module__ == "_operator":
            self.imports.add("import operator")
            return f"operator.{value.__name__}"
        if isinstance(value, Enum):
            return f"{self._class(type(value))}({self.write(value.value)})"
        if id(value) in self._open or (arguments := _arguments(value)) is None:
            return self.name(value)
        self._open.add(id(value))
        written = ", ".join(f"{name}={self.write(item)}" for name, item in arguments.items())
        self._open.remove(id(value))
        return f"{self._class(type(value))}({written})"

    def _class(self, kind: type[object]) -> str:
        module = "langchain_core.messages" if kind.__module__.startswith("langchain_core.messages") else kind.__module__
        name = kind.__name__
        if module.startswith("lang") and getattr(sys.modules.get(module), name, None) is kind:
            self.imports.add(f"from {module} import {name}")
            return name
        return self.name(kind)


def _arguments(value: Any) -> Mapping[str, Any] | None:
    """Keyword arguments that build the value again, for the kinds of object where that is certain."""
    if isinstance(value, BaseMessage):
        fields = type(value).model_fields
        usual = {name: info.get_default(call_default_factory=True) for name, info in fields.items()}
        given = {name: item for name, item in vars(value).items() if item != usual.get(name)}
        return {"id": value.id} if value.type == "remove" else given
    if isinstance(value, Command):
        return {
            each.name: item
            for each in dataclasses.fields(value)
            if (item := getattr(value, each.name)) is not None and not (type(item) is tuple and not item)
        }
    if isinstance(value, BaseModel):
        model = type(value)
        decorators = model.__pydantic_decorators__
        is_plain = not (decorators.field_validators or decorators.model_validators or value.__pydantic_extra__)
        if is_plain and not any(info.alias or info.metadata for info in model.model_fields.values()):
            return dict(vars(value))
    elif dataclasses.is_dataclass(value) and not isinstance(value, type) and not hasattr(value, "__post_init__"):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value) if each.init}
    return None
