"""The table in which a file keeps its values, and the limits on it.

The table is a JSON array of rows. A row is a JSON string, number, boolean or null, which stands for itself, or an
array `[kind, part, part, ...]`. A part is the number of an earlier row, counted from 0. A part can also be a run,
`[row, start, stop]`, which stands for that slice of the parts of an earlier row, once its own runs are expanded. So
equal values are one row, and a list that grew by one item is a run and one more part.

    kind                            parts
    list, tuple, set, frozenset     the items
    dict, fields                    key, value, key, value, ... "fields" is a dict that cannot be changed
    text                            texts to join (never runs)
    prefix                          a list, dict or text, and how many of its first items this value has. Only a
                                    merge's `left` and `result` can be one
    absent                          none. There is no value at all
    placeholder                     the reason why the value is not in the file, a variant
    record                          a class name of `statelab.model`, a tuple of field names, then a value for each
    class                           module, qualified name, a dict of dataclass fields (name: is it shown) or null,
                                    is it a mapping, then the base classes
    object                          class, a dict of attributes, contents, shown text, a variant
    error                           class, a dict of attributes, a tuple of arguments, message, cause
    int, float, complex, decimal,   one text. An int beyond 2**53 is in hexadecimal, a float is "nan", "inf" or
    uuid, date, bytes, bytearray    "-inf", a date is in ISO 8601, and bytes are in Base64
    datetime, time                  ISO 8601 text, the shown text of a named time zone or null
    timedelta, fraction             days, seconds, microseconds; numerator, denominator

An object's contents are what it holds as a subclass of list, dict, str and the like, or null. Its shown text is null if
it is shown by its attributes or contents. A variant is a number that tells apart values which differ only in what the
file does not hold.

One row breaks the rule: in `["cycle", row]` the row is a later one, which holds this one. So a value can hold itself.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from statelab.model.errors import TraceFileError

FORMAT = "statelab-trace"
VERSION = 1

# A few rows that refer to each other can stand for more than any computer holds. These limits are far above a real run.
MAX_BYTES = 200_000_000
MAX_DEPTH = 1_000
MAX_ITEMS = 100_000_000  # In all lists, dicts and texts together, with runs expanded. Each takes 8 bytes once loaded.
MAX_VALUE_SIZE = 20_000_000  # The items of one value, where a shared item counts each time that it appears.
MAX_RECORDS = 5_000_000
MAX_CLASSES = 5_000

_CHARACTERS_PER_ITEM = 8


def damaged(number: int, problem: str) -> TraceFileError:
    """The error for a row that breaks the format."""
    return TraceFileError(f"It is damaged: row {number} {problem}.")


def too_large(what: str, limit: int) -> TraceFileError:
    """The error for a table that is past a limit."""
    return TraceFileError(f"It is too large: it has more than {limit:,} {what}.")


def check(rows: Sequence[Any]) -> None:
    """Raise a TraceFileError unless every reference is sound and the values are within the limits. Builds no value."""
    _check_references(rows)
    _check_sizes(rows)


def expanded(rows: Sequence[Any]) -> Iterator[list[int]]:
    """The parts of each row in turn, with runs expanded. A plain value and a cycle have none."""
    last_use = {
        part[0]: number for number, row in enumerate(rows) if type(row) is list for part in row if type(part) is list
    }
    kept: dict[int, list[int]] = {}
    for number, row in enumerate(rows):
        parts: list[int] = []
        if type(row) is list and row[0] != "cycle":
            sources = set()
            for part in row[1:]:
                if type(part) is int:
                    parts.append(part)
                else:
                    source, start, stop = part
                    parts += kept[source][start:stop]
                    sources.add(source)
            for source in sources:
                if last_use[source] == number:
                    del kept[source]
        if number in last_use:
            kept[number] = parts
        yield parts


def _check_references(rows: Sequence[Any]) -> None:
    lengths = [0] * len(rows)
    for number, row in enumerate(rows):
        if type(row) is dict or (type(row) is list and not (row and type(row[0]) is str)):
            raise damaged(number, "is neither a plain value nor an array that starts with a kind")
        if type(row) is not list:
            continue
        if row[0] == "cycle":
            if not (len(row) == 2 and type(row[1]) is int and number < row[1] < len(rows)):
                raise damaged(number, "is a cycle that leads to no later row")
            continue
        for part in row[1:]:
            if type(part) is int and 0 <= part < number:
                lengths[number] += 1
            elif _is_run(part, number, lengths):
                lengths[number] += part[2] - part[1]
            else:
                raise damaged(number, "refers to something that is not in an earlier row")
        if lengths[number] > MAX_ITEMS:
            raise too_large("items", MAX_ITEMS)
    if sum(lengths) > MAX_ITEMS:
        raise too_large("items", MAX_ITEMS)


def _is_run(part: Any, number: int, lengths: list[int]) -> bool:
    if type(part) is not list or [type(each) for each in part] != [int, int, int]:
        return False
    source, start, stop = part
    return bool(0 <= source < number and 0 <= start < stop <= lengths[source])


def _check_sizes(rows: Sequence[Any]) -> None:
    sizes: list[int] = []
    depths: list[int] = []
    lengths: list[int] = []  # What it costs to copy each value, without what is inside its items.
    work = 0
    for row, parts in zip(rows, expanded(rows), strict=True):
        if type(row) is not list:
            sizes.append(1 + len(row) // _CHARACTERS_PER_ITEM if type(row) is str else 1)
            depths.append(0)
            lengths.append(sizes[-1])
            continue
        kind = row[0]
        # Each step holds the whole state, so a record's size says nothing. Records are counted as they are built.
        size = 1 if kind in ("record", "class", "prefix") else 1 + sum(map(sizes.__getitem__, parts))
        depth = 0 if kind == "text" else 1 + max(map(depths.__getitem__, parts), default=0)
        # Loading walks through all of a value that it has to hash, join, decode or print.
        if kind in ("dict", "fields"):
            work += sum(map(sizes.__getitem__, parts[::2]))
        elif kind in ("object", "class"):
            work += sum(map(lengths.__getitem__, parts))
        elif kind not in ("list", "tuple"):
            work += size
        if size > MAX_VALUE_SIZE:
            raise too_large("items in one value", MAX_VALUE_SIZE)
        if work > MAX_ITEMS:
            raise too_large("items", MAX_ITEMS)
        if depth > MAX_DEPTH:
            raise TraceFileError(f"It is too deep: its values are nested more than {MAX_DEPTH:,} levels.")
        sizes.append(size)
        depths.append(depth)
        lengths.append(len(parts) if kind in ("list", "tuple", "dict") else size)
