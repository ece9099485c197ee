"""Keep a snapshot of a field up to date without copying all of it at every step."""

import operator
from typing import Any

from langchain_core.messages import BaseMessage

from statelab.model.copying import freeze, same
from statelab.model.values import ABSENT

# Up to this length a list is compared item by item, which also tells 1 from True. Beyond it, `==` is trusted.
_SHORT = 4


class FieldSnapshot:
    """The latest snapshot of one field. A new one reuses whatever parts of the last are unchanged."""

    def __init__(self) -> None:
        self.live: Any = ABSENT
        self.frozen: Any = ABSENT
        self._items: list[Any] = []  # For a list: its live items, when the snapshot was taken.
        self._faces: tuple[list[Any], list[Any]] = [], []  # Of those items, and of their copies.
        self._values: FieldSnapshot | None = None  # For a dict: the snapshot of the list of its values.
        self._newest: Any = None  # The last lone message copied. A step meets it as write, router's view and result.

    def look(self, live: Any, *, trust_items: bool = False) -> Any:
        """A snapshot of `live`. It is the last snapshot itself if nothing has changed.

        With `trust_items`, the caller knows that no item of the list seen last time has been edited since.
        """
        self.live, old = live, self.frozen
        if type(live) is list:
            if not (type(old) is list and len(live) == len(old) and all(map(operator.is_, live, old))):
                self._look_at_list(live.copy(), trust_items)
        elif type(live) is dict:
            self._look_at_dict(live.copy(), trust_items)
        elif live is not old and not same(live, old):
            self._items, self._faces, self._values, self.frozen = [], ([], []), None, freeze(live)
        return self.frozen

    def borrow(self, value: Any) -> tuple[Any, int]:
        """A snapshot of a value that may repeat this field's items, and how many of them it begins with."""
        if value is self.live:
            return self.frozen, 0
        if type(value) is dict and self._values:
            pairs = value.copy()
            return dict(zip(pairs, self._values.borrow(list(pairs.values()))[0], strict=True)), 0
        if type(value) is not list or not self._items:
            return freeze(value), 0
        if self._begins(value):
            return self.frozen + self._copy(value[len(self._items) :]), len(self._items)
        if len(value) <= _SHORT:
            return self._copy(value), 0
        known = dict(zip(map(id, self._items), self.frozen, strict=True))
        return [known[id(item)] if id(item) in known else freeze(item) for item in value], 0

    def _copy(self, items: list[Any]) -> Any:
        if len(items) != 1 or BaseMessage not in (kind := type(items[0])).__mro__:
            return freeze(items)
        if kind is not type(self._newest) or not _equal(items[0].__dict__, self._newest.__dict__):
            self._newest = freeze(items[0])
        return [self._newest]

    def _begins(self, items: list[Any]) -> bool:
        return len(items) >= len(self._items) and all(map(operator.is_, items, self._items))

    def _look_at_dict(self, pairs: dict[Any, Any], trust_items: bool) -> None:
        if self._values is None or type(self.frozen) is not dict:
            self._items, self._faces, self._values = [], ([], []), FieldSnapshot()
        old = self._values.frozen
        values = self._values.look(list(pairs.values()), trust_items=trust_items)
        if values is not old or not _equal(list(pairs), list(self.frozen)):
            self.frozen = dict(zip(pairs, values, strict=True))

    def _look_at_list(self, items: list[Any], trust_items: bool) -> None:
        old, was_list = self.frozen, type(self.frozen) is list
        if was_list and self._begins(items) and (trust_items or _match(self._items, old, *self._faces)):
            if added := items[len(old) :]:
                copies = self._copy(added)
                self.frozen = old + copies
                self._faces[0].extend(_faces(added))
                self._faces[1].extend(_faces(copies))
        else:
            if not same(items, self.frozen):
                known = dict(zip(map(id, self._items), self.frozen, strict=True)) if was_list else {}
                self.frozen = [
                    known[id(item)] if id(item) in known and alike([item], [known[id(item)]]) else freeze(item)
                    for item in items
                ]
            self._faces = _faces(items), _faces(self.frozen)
        self._items = items


def alike(items: list[Any], frozen: list[Any]) -> bool:
    """`same` for two lists, but quick where they are long or hold messages."""
    return _match(items, frozen, _faces(items), _faces(frozen))


def _match(items: list[Any], frozen: list[Any], faces: list[Any], frozen_faces: list[Any]) -> bool:
    trusts_equality = not items or faces[0] is not items[0] or len(items) > _SHORT
    return (trusts_equality and _equal(faces, frozen_faces)) or same(items, frozen)


def _faces(items: list[Any]) -> list[Any]:
    """What to compare for each item. A message's `==` is slow Python; that of its attribute dict runs in C."""
    return [item.__dict__ if BaseMessage in type(item).__mro__ else item for item in items]


def _equal(a: Any, b: Any) -> bool:
    try:
        return bool(a == b)
    except Exception:
        return False  # Arrays have no plain answer to `==`.
