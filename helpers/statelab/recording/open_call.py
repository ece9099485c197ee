"""The record of one model call while it is being made."""

import operator
import threading
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage

from statelab.model.copying import freeze
from statelab.recording.forking.requests import Form, Request
from statelab.recording.forking.reuse import REPLIES, Exchange
from statelab.recording.quick_records import new_model_call
from statelab.recording.taps import Tap

# Providers keep the name of the model under one of these attributes.
_NAME_ATTRIBUTES = ("model_name", "model", "model_id")

_PARTS_OF_MESSAGE = operator.attrgetter("__class__", "__dict__", "__pydantic_extra__")

_lock = threading.Lock()  # `batch` makes its calls on threads.


class OpenCall:
    """Takes its place in the task's calls at once, so that they stand in the order in which they began."""

    def __init__(
        self, tap: Tap, model: BaseChatModel, messages: Sequence[BaseMessage], options: Mapping[str, Any], form: Form
    ) -> None:
        sent = _snapshots(messages, tap.live.values())
        self.recorded_answer: Any = None  # If it is not None, the model must not be called.
        self._exchange: Exchange | None = None
        if replies := REPLIES.get():
            request = replies.request(model, sent, options, form)
            self._exchange = Exchange(request, _place(tap), by_router=tap.has_returned)
            self.recorded_answer = replies.take(request, self._exchange.place)
        reused = self.recorded_answer is not None
        self._begun = new_model_call(_name(model, options), sent, None, reused=reused, _exchange=self._exchange)
        self._calls = tap.calls
        with _lock:
            self._index = len(self._calls)
            self._calls.append(self._begun)

    @property
    def can_be_reused(self) -> bool:
        """Whether the call is part of a trace that can be forked."""
        return self._exchange is not None

    @property
    def request(self) -> Request:
        """The request of a call that has a recorded answer."""
        assert self._exchange is not None
        return self._exchange.request

    def finish(self, reply: Any, answer: Any) -> None:
        """The model has replied. `answer` is what a fork may give again, if anything. Both are snapshots."""
        begun, exchange = self._begun, self._exchange
        if exchange:
            exchange = Exchange(exchange.request, exchange.place, exchange.by_router, answer)
        self._calls[self._index] = new_model_call(begun.model, begun.messages, reply, None, begun.reused, exchange)

    def fail(self, error: BaseException) -> None:
        """The model raised, or the call was cancelled."""
        self._calls[self._index] = replace(self._begun, error=error)


def _place(tap: Tap) -> Hashable:
    """The path of the task, and that of the task which runs its graph. Paths tell Sends apart, and hold no id."""
    loop = tap.recorder.loop
    outer_path = loop.config.get("metadata", {}).get("langgraph_path") if loop else None
    return outer_path, tap.task.path


def _name(model: BaseChatModel, options: Mapping[str, Any]) -> str:
    for name in (options.get("model"), *map(vars(model).get, _NAME_ATTRIBUTES)):
        if name and isinstance(name, str):
            return name
    return type(model).__name__


def _snapshots(messages: Sequence[BaseMessage], state: Mapping[str, Any]) -> tuple[BaseMessage, ...]:
    """A snapshot of each message: the one in the state's snapshot where they are equal, and otherwise a copy."""
    chats = [value for value in state.values() if isinstance(value, list) and value and _is_message(value[-1])]
    for chat in chats:
        # The commonest request is a whole conversation, alone or after a system message.
        before = len(messages) - len(chat)
        if before in (0, 1) and _are_equal(messages[before:], chat):
            return (freeze(messages[0]), *chat) if before else tuple(chat)
    known = {_key(item): item for chat in chats for item in chat if _is_message(item)}
    snapshots = []
    for message in messages:
        snapshot = known.get(_key(message))
        snapshots.append(snapshot if snapshot is not None and _are_equal([message], [snapshot]) else freeze(message))
    return tuple(snapshots)


def _key(message: BaseMessage) -> Any:
    """Only `add_messages` gives every message an id. A snapshot also has the very same string as its content."""
    return message.id or id(message.content)


def _is_message(value: Any) -> bool:
    return BaseMessage in type(value).__mro__


def _are_equal(messages: Sequence[BaseMessage], snapshots: Sequence[Any]) -> bool:
    """A message's own `==` is slow Python, and that of its dict of attributes runs in C."""
    try:
        return list(map(_PARTS_OF_MESSAGE, messages)) == list(map(_PARTS_OF_MESSAGE, snapshots))
    except Exception:
        return False  # A tool's artifact may be an array, which has no plain answer to `==`.
