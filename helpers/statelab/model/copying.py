"""Copies of live values, cheap enough to take at every step, and exact enough to show a change made in place."""

import copy
import dataclasses
import functools
import types
from enum import Enum
from typing import Any

from langgraph.types import Send
from pydantic import BaseModel

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range})
_SHARED = (type, Enum, types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.ModuleType, BaseException)
_MODEL_PARTS = ("__dict__", "__pydantic_extra__", "__pydantic_private__")

# Anything nested deeper is shared, so that neither copying nor comparing runs out of stack.
_DEEPEST = 100


def freeze(value: Any) -> Any:
    """A deep copy. What cannot be copied safely, such as a lock or an open file, is shared."""
    return _freeze(value, {}, 0)


def _freeze(value: Any, memo: dict[int, Any], depth: int) -> Any:
    kind: Any = type(value)
    if kind in _ATOMS or depth > _DEEPEST:
        return value
    if id(value) in memo:
        return memo[id(value)]
    depth += 1
    made: Any
    if kind is list:
        made = memo[id(value)] = []
        made += [item if type(item) in _ATOMS else _freeze(item, memo, depth) for item in value]
    elif kind is dict:
        # Copied in one call first, because a parallel node may be changing it.
        made = memo[id(value)] = value.copy()
        for key, item in made.items():
            if type(item) not in _ATOMS:
                made[key] = _freeze(item, memo, depth)
    elif kind is tuple:
        made = tuple([_freeze(item, memo, depth) for item in value])
    elif kind is set:
        made = memo[id(value)] = value.copy()
    elif _is_shared(kind):
        made = value
    elif BaseModel in kind.__mro__ and not kind.__pydantic_root_model__:
        made = _freeze_model(value, memo, depth)
    else:
        made = memo[id(value)] = _freeze_object(value, memo, depth)
    return made


@functools.lru_cache(maxsize=256)
def _is_shared(kind: Any) -> bool:
    """A bare object is a marker. The finaliser of a copy would close or delete what the original still uses."""
    return kind is object or issubclass(kind, _SHARED) or hasattr(kind, "__del__")


def _freeze_model(value: Any, memo: dict[int, Any], depth: int) -> Any:
    made = memo[id(value)] = object.__new__(type(value))
    attributes = value.__dict__.copy()
    for name, item in attributes.items():
        if (kind := type(item)) not in _ATOMS:
            # Most of a message is empty lists and dicts, which are not worth a call.
            attributes[name] = kind() if (kind is list or kind is dict) and not item else _freeze(item, memo, depth)
    put = object.__setattr__
    put(made, "__dict__", attributes)
    put(made, "__pydantic_fields_set__", value.__pydantic_fields_set__.copy())
    put(made, "__pydantic_extra__", _freeze(value.__pydantic_extra__, memo, depth))
    put(made, "__pydantic_private__", _freeze(value.__pydantic_private__, memo, depth))
    return made


def _freeze_object(value: Any, memo: dict[int, Any], depth: int) -> Any:
    try:
        if isinstance(value, Send) or dataclasses.is_dataclass(value):
            made = memo[id(value)] = copy.copy(value)
            for name in ("arg",) if isinstance(value, Send) else [each.name for each in dataclasses.fields(value)]:
                object.__setattr__(made, name, _freeze(getattr(value, name), memo, depth))
            return made
        made = copy.deepcopy(value)
    except Exception:
        return value
    # A copy that cannot be recognised as one would look like a change at every step.
    return made if same(value, made) else value


def same(a: Any, b: Any) -> bool:
    """Whether two values have the same types and contents. Copes with cycles, arrays and objects without `==`."""
    try:
        return _same(a, b, {})
    except RecursionError:
        return False


def _same(a: Any, b: Any, met: dict[tuple[int, int], Any]) -> bool:
    if a is b:
        return True
    kind = type(a)
    if kind is not type(b):
        return False
    if kind in _ATOMS:
        return bool(a == b or (a != a and b != b))
    if (id(a), id(b)) in met:
        return True
    met[id(a), id(b)] = a, b  # Held, so that no temporary object's id is met twice.
    if kind is list or kind is tuple:
        return len(a) == len(b) and all(x is y or _same(x, y, met) for x, y in zip(a, b, strict=False))
    if isinstance(a, dict):
        if list(a) != list(b):
            return False
        for key, x in list(a.items()):
            y = b.get(key)
            if x is not y and not _same(x, y, met):
                return False
        return True
    if isinstance(a, _SHARED):
        return bool(a == b)
    if BaseModel in kind.__mro__:
        return all(_same(getattr(a, part), getattr(b, part), met) for part in _MODEL_PARTS)
    try:
        if kind is set or kind is frozenset:
            return bool(a == b)
        return _same(_parts(a), _parts(b), met)
    except RecursionError:
        raise
    except Exception:
        return False


def _parts(value: Any) -> list[Any]:
    """What pickle would rebuild the value from."""
    recipe = value.__reduce_ex__(4)
    if isinstance(recipe, str):
        return [recipe]
    return [*recipe[1:3], *(list(items or ()) for items in recipe[3:5])]
