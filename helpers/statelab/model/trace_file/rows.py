"""Add rows to a table, so that nothing is written twice."""

from collections import defaultdict, deque
from typing import Any

# Below these lengths, a reference to an earlier value saves too little to be worth the search.
_SHORTEST_RUN = 4
_LONG_ROW = 24
_LONG_TEXT = 200

# How many earlier values of one place are tried. A field's updates come between the values that the field holds.
_REMEMBERED = 4
# A row of this many parts is short enough, and no other earlier value is tried.
_FEW_PARTS = 8

Part = int | tuple[int, int, int]


class Rows:
    """A growing table. A `place` names where a value was found: its earlier forms were probably found there too."""

    def __init__(self) -> None:
        self.rows: list[Any] = []
        self._numbers: dict[Any, int] = {}
        self._recent_rows: dict[tuple[str, str], deque[tuple[int, list[int]]]] = defaultdict(deque)
        self._recent_texts: dict[str, deque[tuple[int, str]]] = defaultdict(deque)

    def append(self, row: Any) -> int:
        """Add a row even if an equal one is there, and return its number."""
        self.rows.append(row)
        return len(self.rows) - 1

    def plain(self, value: str | float | None) -> int:
        """The row of a value that JSON has."""
        # Python holds 1, 1.0 and True to be equal, and also 0.0 and -0.0.
        key = value if type(value) is str else (None, repr(value))
        if key not in self._numbers:
            self._numbers[key] = self.append(value)
        return self._numbers[key]

    def row(self, kind: str, *parts: Part) -> int:
        """The row of this kind with these parts."""
        key = (kind, *parts)
        if key not in self._numbers:
            written = [part if isinstance(part, int) else list(part) for part in parts]
            self._numbers[key] = self.append([kind, *written])
        return self._numbers[key]

    def text(self, text: str, place: str) -> int:
        """The row of a text. One that grew at either end is its earlier form and the rest."""
        if len(text) < _LONG_TEXT or text in self._numbers:
            return self.plain(text)
        recent = self._recent_texts[place]
        for earlier_row, earlier in sorted(recent, key=lambda each: -len(each[1])):
            if text.startswith(earlier):
                number = self.row("text", earlier_row, self.plain(text[len(earlier) :]))
                break
            if text.endswith(earlier):
                number = self.row("text", self.plain(text[: -len(earlier)]), earlier_row)
                break
        else:
            number = self.plain(text)
        self._numbers[text] = number
        _remember(recent, number, text)
        return number

    def collection(self, kind: str, parts: list[int], place: str) -> int:
        """The row of a collection, with runs for what it has in common with an earlier one."""
        if len(parts) < _LONG_ROW:
            return self.row(kind, *parts)
        recent = self._recent_rows[kind, place]
        for earlier_row, earlier in recent:
            if parts == earlier:
                return earlier_row
        shortest: list[Any] = parts
        for earlier_row, earlier in recent:
            shortest = min(shortest, _with_runs(parts, earlier_row, earlier), key=len)
            if len(shortest) <= _FEW_PARTS:
                break
        number = self.row(kind, *shortest)
        _remember(recent, number, parts)
        return number


def _remember(recent: deque[Any], number: int, value: Any) -> None:
    """Put a value first and forget the oldest, unless that is the longest: updates come between two states."""
    recent.appendleft((number, value))
    if len(recent) > _REMEMBERED:
        oldest = recent.pop()
        if all(len(oldest[1]) > len(other) for _, other in recent):
            recent[-1] = oldest


def _with_runs(parts: list[int], earlier_row: int, earlier: list[int]) -> list[Part]:
    written: list[Part] = []
    first_places: dict[int, int] = {}
    position = expected = 0
    while position <= len(parts) - _SHORTEST_RUN:
        start = expected
        if start >= len(earlier) or earlier[start] != parts[position]:
            first_places = first_places or dict(zip(reversed(earlier), reversed(range(len(earlier))), strict=True))
            start = first_places.get(parts[position], len(earlier))
        length = _common_length(parts, position, earlier, start)
        if length >= _SHORTEST_RUN:
            written.append((earlier_row, start, start + length))
            position, expected = position + length, start + length
        else:
            written.append(parts[position])
            position, expected = position + 1, expected + 1
    return [*written, *parts[position:]]


def _common_length(one: list[int], start: int, other: list[int], other_start: int) -> int:
    """How far two lists agree from these positions. It compares slices, which is much faster than a loop over items."""
    most = min(len(one) - start, len(other) - other_start)
    length, stride = 0, 1
    while stride := min(stride, most - length):
        here, there = start + length, other_start + length
        if one[here : here + stride] == other[there : there + stride]:
            length, stride = length + stride, stride * 2
        else:
            most, stride = length + stride - 1, stride // 2
    return length
