"""Names and values as a finding quotes them: short, between backticks, and the same on every run."""

from collections.abc import Iterable
from typing import Any

from statelab.model.declarations import Field
from statelab.model.values import ABSENT, START
from statelab.phrasing import GENERATED_ID, clean, cut, show, show_error


def code(text: Any, width: int = 90) -> str:
    """A name or a piece of code. A backtick inside it would end the quotation, so a look-alike takes its place."""
    return f"`{cut(clean(text), width).replace('`', 'ˋ') or ' '}`" if isinstance(text, str) else quote(text)


def quote(value: Any, width: int = 50) -> str:
    """A value. Two long lists may be cut to the same text, so a cut one is followed by its length."""
    if value is ABSENT:
        return "no value"
    text = code(GENERATED_ID.sub("…", show(value, width + 40)), width)
    return f"{text} ({len(value):,} items)" if text.endswith("…`") and type(value) is list and len(value) > 1 else text


def quote_error(error: BaseException) -> str:
    """An error's class and message."""
    return code(show_error(error, 120), 120)


def update(field: str, value: str) -> str:
    """The update that gives a field this piece of code."""
    return code(f'{{"{field}": {value}}}')


def who(node: str, *, opening: bool = False) -> str:
    """A writer: a node by name, or the input."""
    return code(node) if node != START else "The input" if opening else "the input"


def listed(names: Iterable[str], joint: str = "and") -> str:
    """Up to four names, each once."""
    *most, last = shown = [who(name) for name in dict.fromkeys(names)]
    if len(shown) > 4:
        most, last = shown[:3], f"{len(shown) - 3} more"
    return f"{', '.join(most)} {joint} {last}" if most else last


def reducer_of(field: Field) -> str:
    """A field's reducer."""
    return "the reducer" if field.label == "lambda" else code(field.label)


def type_name(kind: Any) -> str:
    """A class's name, or that of the class behind a hint such as `list[str]`."""
    return str(getattr(kind, "__name__", "..."))


def capital(text: str) -> str:
    """The text as the start of a sentence."""
    return text[:1].upper() + text[1:]
