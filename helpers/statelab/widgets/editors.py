"""One fitting control for a value. Text that does not parse stays as typed, with a message beside it."""

import dataclasses
import inspect
import types
import typing
from collections.abc import Callable, Sequence
from enum import Enum
from html import escape
from typing import Any

import ipywidgets as w
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from pydantic import BaseModel, TypeAdapter, ValidationError

from statelab.model.declarations import Field
from statelab.model.updates import entries
from statelab.model.values import ABSENT
from statelab.phrasing import clean, cut_name, role_of, show, show_error, text_of
from statelab.widgets.live_output import alert, button, reveal, set_children
from statelab.widgets.parsing import TypingError, UnquotedTextError, parse, require_small
from statelab.widgets.values_as_code import literal

_ROLES = {"human": HumanMessage, "ai": AIMessage, "system": SystemMessage}
_ROLE_NAMES = {"user": "human", "assistant": "ai"} | {role: role for role in _ROLES}
_LEFT_OUT = "not given"
_ROWS = 12
_ONE_LINE = 56  # Characters that a one-line box shows.
_MOST_MODELS = 100  # Nobody would edit a longer list by hand.
_LONGEST_MESSAGE = 2000

Changed = Callable[[Any], None]


def editor(name: str, value: Any, kind: Any, changed: Changed, *, optional: bool, messages: bool = False) -> w.Widget:
    """A labelled control that calls `changed(value)` for each good value, and for ABSENT if `optional` and emptied."""
    label = cut_name(clean(name), 22).replace("$", "＄")  # Labels go through MathJax.
    kind = _without_none(kind)
    if messages and (rows := _message_rows(value)) is not None:
        return _labelled(label, _MessageList(rows, changed))
    if (choices := _choices(kind, value)) is not None:
        return _choice(label, value, choices, changed, optional)
    if type(value) is bool:
        return _watched(w.Checkbox(value, description=label, _dom_classes=["sl-switch"]), bool, changed)
    if (type(value) is str and literal(value)) or (value is ABSENT and kind is str):
        emptied = ABSENT if value is ABSENT else ""
        words = "" if value is ABSENT else value
        return _typed(label, words, lambda text: require_small(text) or emptied, changed, value is ABSENT)
    read: Callable[[str], Any] = _number if type(value) in (int, float) or kind in (int, float) else parse
    text = "" if value is ABSENT else literal(value)
    if text is None and not isinstance(value, dict) and (parts := entries(value)) and (text := literal(parts)):
        read = _record_like(value)
    if text is None and (nested := _as_data(value)):
        text, read = nested
    if text is None:
        return _labelled(label, w.HTML(f"<code>{escape(show(value, 50))}</code> <i>Change this one in code.</i>"))

    def read_or_leave_out(typed: str) -> Any:
        return ABSENT if optional and not typed.strip() else read(typed)

    return _typed(label, text, read_or_leave_out, changed, optional or value is ABSENT)


def holds_messages(field: Field | None, value: Any) -> bool:
    """Whether a field is a list of messages: by its reducer, its type or what it holds."""
    if isinstance(value, list) and value and isinstance(value[0], BaseMessage):
        return True
    if field is None:
        return False
    kind = _without_none(field.type)
    return field.merges_messages or (typing.get_origin(kind) in (list, Sequence) and _names_a_message(kind))


def _names_a_message(kind: Any) -> bool:
    if inspect.isclass(kind) and issubclass(kind, BaseMessage):
        return True
    return any(map(_names_a_message, typing.get_args(kind)))


def _typed(label: str, text: str, read: Callable[[str], Any], changed: Changed, blank_is_absent: bool) -> w.Widget:
    control = w.Textarea if "\n" in text or len(text) > _ONE_LINE else w.Text
    box = control(text, description=label, placeholder=_LEFT_OUT if blank_is_absent else "")
    return _watched(box, read, changed)


def _watched(control: w.Widget, read: Callable[[Any], Any], changed: Changed) -> w.Widget:
    """The control, with room under it to say why its value was not taken."""
    message = w.HTML(_dom_classes=["sl-problem"])

    def edited(change: Any) -> None:
        try:
            value = read(change.new)
            message.value = ""
            changed(value)  # The record that is to hold the value may refuse it too.
        except TypingError as error:
            message.value = alert(error)

    control.observe(edited, "value")
    return w.VBox([control, message], _dom_classes=["sl-editor"])


def _labelled(label: str, control: w.Widget) -> w.Widget:
    return w.HBox([w.HTML(escape(label), _dom_classes=["sl-name"]), control], _dom_classes=["sl-editor"])


def _number(text: str) -> Any:
    """Other values are let through, since seeing what None does to a reducer is part of the point."""
    try:
        value = parse(text)
    except UnquotedTextError:
        raise TypingError(f"{show(text.strip(), 30)} is not a number.") from None
    if type(value) is tuple and "(" not in text:
        raise TypingError("Write a number without commas, as in 1200 or 1.5.")
    return value


def _record_like(original: Any) -> Callable[[str], Any]:
    if isinstance(original, BaseModel):
        return _building(original, lambda parts: type(original)(**parts))
    return _building(original, lambda parts: dataclasses.replace(original, **parts))


def _as_data(value: Any) -> tuple[str, Callable[[str], Any]] | None:
    """Text and its reader for a list of models, or one that holds models, enums or dates, if nothing is lost."""
    first = value[0] if type(value) is list and 0 < len(value) <= _MOST_MODELS else value
    if not isinstance(first, BaseModel):
        return None
    try:
        kind: Any = type(first) if first is value else types.GenericAlias(list, type(first))
        adapter = TypeAdapter(kind)
        data = adapter.dump_python(value, mode="json", by_alias=True, warnings="error")
        if (text := literal(data)) and adapter.validate_python(data) == value:
            return text, _building(value, adapter.validate_python)
    except Exception:  # The model is the user's, and may hold or raise anything.
        pass
    return None


def _building(original: Any, build: Callable[[Any], Any]) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        parts = parse(text)
        try:
            return build(parts)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise TypingError(f"{place}: {first['msg']}." if place else f"{first['msg']}.") from None
        except Exception as error:
            raise TypingError(f"That is not a {type(original).__name__}. {show_error(error, 120)}") from None

    return read


def _without_none(kind: Any) -> Any:
    if typing.get_origin(kind) in (typing.Union, types.UnionType):
        others = [each for each in typing.get_args(kind) if each is not type(None)]
        return others[0] if len(others) == 1 else kind
    return kind


def _choices(kind: Any, value: Any) -> list[Any] | None:
    if typing.get_origin(kind) is typing.Literal:
        return list(typing.get_args(kind))
    if isinstance(value, Enum) and value is not ABSENT:
        return list(type(value))
    if inspect.isclass(kind) and issubclass(kind, Enum):
        return list(kind)
    return [True, False] if kind is bool and type(value) is not bool else None


def _choice(label: str, value: Any, choices: list[Any], changed: Changed, optional: bool) -> w.Widget:
    offered = [ABSENT, *choices] if optional else choices
    by_words = {_LEFT_OUT if each is ABSENT else show(each, 40): each for each in [*offered, value]}
    menu = w.Dropdown(
        options=list(by_words), value=_LEFT_OUT if value is ABSENT else show(value, 40), description=label
    )
    return _watched(menu, by_words.__getitem__, changed)


def _message_rows(value: Any) -> list[Any] | None:
    if value is ABSENT:
        return []
    rows = value if type(value) is list else [value]
    return rows if all(map(_role_and_text, rows)) else None


def _role_and_text(message: Any) -> tuple[str, str] | None:
    """From any of the forms that add_messages accepts."""
    match message:
        case BaseMessage():
            is_text = isinstance(message.content, str) and not getattr(message, "tool_calls", None)
            words = str(message.content) if is_text and message.type != "remove" else text_of(message, 80)
            return role_of(message), words
        case str():
            return "human", message
        case (str(role), str(text)) | {"role": str(role), "content": str(text)}:
            return _ROLE_NAMES.get(role, role), text
    return None


class _MessageList(w.VBox):  # type: ignore[misc]
    """A row of role and text for each message. One that nobody edits is passed on exactly as it was."""

    def __init__(self, messages: list[Any], changed: Changed) -> None:
        self._earlier, self._changed = messages[:-_ROWS], changed
        self._rows: dict[w.Widget, Any] = {}
        self._problem = w.HTML(_dom_classes=["sl-problem"])
        self._note = w.HTML(f"<i>{len(self._earlier):,} earlier messages stay as they are.</i>")
        reveal(self._note, bool(self._earlier))
        self._adder = button("Add a message", self._add, "sl-small")
        super().__init__(_dom_classes=["sl-messages"])
        for message in messages[-_ROWS:]:
            self._rows[self._row(message)] = message
        self._lay_out()

    def _row(self, message: Any) -> w.Widget:
        role, text = _role_and_text(message) or ("", "")
        is_fixed = role == "remove" or bool(getattr(message, "tool_calls", None)) or not literal(text)
        is_fixed = is_fixed or not isinstance(getattr(message, "content", ""), str)
        roles = w.Dropdown(options=list(dict.fromkeys([*_ROLES, role])), value=role, disabled=is_fixed, tooltip="role")
        words = (w.Textarea if "\n" in text else w.Text)(text[:_LONGEST_MESSAGE], disabled=is_fixed, placeholder="text")
        row: w.HBox = w.HBox([roles, words, button("Remove", lambda: self._remove(row), "sl-small")])

        def edited(_: Any) -> None:
            try:
                self._rows[row] = _rewritten(message, roles.value, require_small(words.value))
            except TypingError as error:
                self._problem.value = alert(error)
                return
            self._report()

        roles.observe(edited, "value")
        words.observe(edited, "value")
        return row

    def _add(self) -> None:
        message = HumanMessage("")
        self._rows[self._row(message)] = message
        self._lay_out()
        self._report()

    def _remove(self, row: w.Widget) -> None:
        del self._rows[row]
        self._lay_out()
        self._report()

    def _lay_out(self) -> None:
        set_children(self, [self._note, *self._rows, self._problem, self._adder])

    def _report(self) -> None:
        self._problem.value = ""
        self._changed([*self._earlier, *self._rows.values()])


def _rewritten(message: Any, role: str, text: str) -> Any:
    """The message with a new role and text, in the form that it had, and with its id."""
    if isinstance(message, BaseMessage):
        if role == role_of(message):
            return message.model_copy(update={"content": text})
        return _ROLES[role](text, id=message.id)
    if isinstance(message, dict):
        return message | {"role": role, "content": text}
    return text if isinstance(message, str) and role == "human" else (role, text)
