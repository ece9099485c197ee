"""Any value as a short, safe line of text. It takes the same time for a huge value as for a small one."""

import dataclasses
import re
import unicodedata
from collections import deque
from collections.abc import Iterator, Mapping
from enum import Enum
from itertools import islice
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.types import Command, Interrupt, Send
from pydantic import BaseModel
from wcwidth import wcwidth

from statelab.model.values import ABSENT, END, START, Overwrite

GENERATED_ID = re.compile(r"[a-z_-]{0,12}(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{12,64})(?:-\d+)?")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", deque: "[]"}
# Control characters break XML, and those that set direction would reorder the text around a value.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def clean(text: str) -> str:
    """The text on one line, with control characters written as escapes."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def width_of(text: str) -> int:
    """How many columns of a monospaced font the text takes."""
    return len(text) if text.isascii() else sum(max(wcwidth(char), 0) for char in text)


def cut(text: str, width: int) -> str:
    """The text, ending in an ellipsis if it had to be shortened to fit `width` columns."""
    if text.isascii():
        return text if len(text) <= width else text[: max(width - 1, 0)] + "…"
    text, was_longer = text[: width * 4 + 4], len(text) > width * 4 + 4  # Combining marks take no room at all.
    if not was_longer and width_of(text) <= width:
        return text
    used = 0
    for index, char in enumerate(text):
        used += max(wcwidth(char), 0)
        if used >= width:
            return text[:index] + "…"
    return text + "…"


def cut_name(name: str, width: int) -> str:
    """A name that is too long loses its middle, since long names so often differ only at the end."""
    if cut(name, width) == name:
        return name
    end = cut(name[: -width * 4 - 5 : -1], width // 2 + 2)[-2::-1]
    return cut(name, width - width_of(end)) + end


def has_right_to_left(text: str) -> bool:
    """Whether the text holds Arabic, Hebrew or the like."""
    return not text.isascii() and any(unicodedata.bidirectional(char) in ("R", "AL") for char in text)


def show(value: Any, width: int = 60) -> str:
    """The value much as Python writes it, within `width` columns. Messages show as role and text."""
    text = ""
    for piece in _pieces(value, width, ()):
        text += piece
        if len(text) > width * 2:
            break
    return cut(clean(text), width)


def show_node(name: str) -> str:
    """A node's name as the course says it."""
    return {START: "input", END: "END"}.get(name) or clean(name)


def show_error(error: BaseException, width: int = 200) -> str:
    """An error's class and message, without the links and ids that LangGraph adds."""
    try:
        message = str(error)[:5000]
    except Exception:
        message = ""
    lines = [line.strip() for line in message.splitlines() if "https://" not in line or line == message]
    text = _ADDRESS.sub("", " ".join(filter(None, lines)))
    return cut(clean(f"{type(error).__name__}: {GENERATED_ID.sub('…', text)}".removesuffix(": ")), width)


def count(number: int, noun: str) -> str:
    """`1 item`, `1,200 items`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def role_of(message: BaseMessage) -> str:
    """`human`, `ai`, `system`, `tool` or `remove`."""
    return message.type.removesuffix("MessageChunk").lower()


def text_of(message: BaseMessage, width: int) -> str:
    """What a message says: its text, the tools that it calls, or the id that it removes."""
    if message.type == "remove":
        return "all" if message.id == "__remove_all__" else f"id {GENERATED_ID.sub('…', str(message.id))}"
    parts = message.content if isinstance(message.content, list) else [message.content]
    said = [part if isinstance(part, str) else part.get("text", f"[{part.get('type')}]") for part in parts[:20]]
    calls = [
        f"{call['name']}({', '.join(show(value, width) for value in islice(call['args'].values(), 20))})"
        for call in getattr(message, "tool_calls", ())[:20]
    ]
    text = " ".join(str(part)[: width * 2] for part in said if part)
    return f"{text} calls {', '.join(calls)}".strip() if calls else text


def _pieces(value: Any, width: int, within: tuple[int, ...]) -> Iterator[str]:
    kind = type(value)
    if value is ABSENT:
        yield "no value"
    elif kind is str or kind is bytes:
        yield repr(value[: width * 2])
    elif kind is int:
        yield repr(value) if value.bit_length() < 2000 else f"<a number of {value.bit_length():,} bits>"
    elif id(value) in within:
        yield "<itself>"
    elif len(within) > 40:
        yield "…"
    elif isinstance(value, BaseMessage):
        yield f"{role_of(value)}: {text_of(value, width)}"
    elif isinstance(value, Mapping):
        named = kind.__name__ not in ("dict", "Values")
        yield f"{kind.__name__}({{" if named else "{"
        for index, (key, item) in enumerate(islice(value.items(), width)):
            yield ", " * bool(index)
            yield from _pieces(key, width, (*within, id(value)))
            yield ": "
            yield from _pieces(item, width, (*within, id(value)))
        yield "})" if named else "}"
    elif kind in _BRACKETS:
        yield from _collection(value, width, (*within, id(value)))
    elif (arguments := _arguments(value)) is not None:
        yield f"{kind.__name__}("
        for index, (name, item) in enumerate(arguments):
            yield ", " * bool(index) + (f"{name}=" if name else "")
            yield from _pieces(item, width, (*within, id(value)))
        yield ")"
    else:
        yield _other(value, width)


def _collection(value: Any, width: int, within: tuple[int, ...]) -> Iterator[str]:
    kind, items = type(value), list(islice(value, max(width, 100)))
    if kind is set or kind is frozenset:
        if not items:
            yield f"{kind.__name__}()"
            return
        # A set's order changes from one start of Python to the next.
        items.sort(key=lambda item: (0, item, "") if type(item) in (int, float) else (1, 0, show(item, width)))
    opening, closing = tuple(_BRACKETS[kind])
    yield f"{kind.__name__}({opening}" if kind in (frozenset, deque) else opening
    for index, item in enumerate(items):
        yield ", " * bool(index)
        yield from _pieces(item, width, within)
    yield "," * (kind is tuple and len(items) == 1) + closing + ")" * (kind in (frozenset, deque))


def _arguments(value: Any) -> list[tuple[str, Any]] | None:
    """What a record-like value was made from."""
    if isinstance(value, Send):
        return [("", value.node), ("", value.arg)]
    if isinstance(value, Overwrite | Interrupt):
        return [("", value.value)]
    if isinstance(value, Command):
        given = [(name, getattr(value, name)) for name in ("update", "goto", "resume")]
        to_parent = [("graph", "PARENT")] if value.graph else []
        return [
            (name, item) for name, item in given if item is not None and not (type(item) is tuple and not item)
        ] + to_parent
    if isinstance(value, BaseModel):
        return list(vars(value).items())
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [(each.name, getattr(value, each.name, ABSENT)) for each in dataclasses.fields(value) if each.repr]
    return None


def _other(value: Any, width: int) -> str:
    name = type(value).__name__
    try:
        if isinstance(value, Enum):
            return f"{name}.{value.name}"
        if isinstance(value, BaseException):
            return show_error(value, width)
        if not any("__repr__" in vars(each) for each in type(value).__mro__[:-1]) or name in ("lock", "RLock"):
            return f"<{name}>"
        if isinstance(value, list | tuple | set | str | bytearray) and len(value) > 1000:
            return f"<{name} of {len(value):,}>"
        return " ".join(_ADDRESS.sub("", repr(value)[: width * 8]).split())
    except Exception:
        return f"<{name} whose repr fails>"
