"""How each kind of checkpointer stores a value, which decides what it refuses, changes and saves again.

A value is either stored inline, as a part of every checkpoint, or as a blob, once for each time that it is written.
"""

import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from importlib import import_module
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde.base import SerializerProtocol

Packed = tuple[str, bytes]  # As a serializer gives it: the name of an encoding, and the bytes.

_SURROGATE = re.compile("[\ud800-\udfff]")


class Format:
    """Stores every value as a blob, as `InMemorySaver` does. An unknown checkpointer is taken to do the same."""

    saves_every_field = False
    saves_every_scalar = False

    def __init__(self, serde: SerializerProtocol) -> None:
        self.serde = serde

    def is_inline(self, value: Any) -> bool:
        return False

    def pack_inline(self, name: str, value: Any) -> Packed:
        # Inside a checkpoint, a value misses the special cases that a serializer has for bare bytes and the like.
        return self.serde.dumps_typed([value])

    def unpack_inline(self, packed: Packed) -> Any:
        return self.serde.loads_typed(packed)[0]

    def pack_metadata(self, metadata: Mapping[str, Any]) -> Packed:
        return self.serde.dumps_typed(metadata)


class SqliteFormat(Format):
    """Stores the whole state in every checkpoint."""

    saves_every_field = True
    saves_every_scalar = True

    def is_inline(self, value: Any) -> bool:
        return True


class PostgresFormat(Format):
    """Stores strings, numbers and None in the checkpoint's `jsonb` column, which the serializer never sees."""

    saves_every_scalar = True

    def is_inline(self, value: Any) -> bool:
        return value is None or isinstance(value, str | int | float)

    def pack_inline(self, name: str, value: Any) -> Packed:
        _require_jsonb(f"The field {name!r}", value)
        return "json", json.dumps(value).encode()

    def unpack_inline(self, packed: Packed) -> Any:
        return json.loads(packed[1], parse_float=_read_jsonb_number)

    def pack_metadata(self, metadata: Mapping[str, Any]) -> Packed:
        for key, value in metadata.items():
            _require_jsonb(f"The config's {key!r}", value)
        return super().pack_metadata(metadata)


_FORMATS_BY_MODULE = {
    "langgraph.checkpoint.sqlite": SqliteFormat,
    "langgraph.checkpoint.sqlite.aio": SqliteFormat,
    "langgraph.checkpoint.postgres": PostgresFormat,
    "langgraph.checkpoint.postgres.aio": PostgresFormat,
}


def format_of(saver: BaseCheckpointSaver[Any]) -> type[Format]:
    """The format of a checkpointer, or of the one that it is a subclass of."""
    for kind in type(saver).__mro__:
        if kind.__module__ in _FORMATS_BY_MODULE:
            return _FORMATS_BY_MODULE[kind.__module__]
    return Format


def _require_jsonb(holder: str, value: Any) -> None:
    """Raise the error that the server gives for a value that `jsonb` cannot hold."""
    if isinstance(value, float) and not math.isfinite(value):
        kind, complaint = "InvalidTextRepresentation", "invalid input syntax for type json"
        cause = json.dumps(value)
    elif isinstance(value, str) and "\0" in value:
        kind, complaint = "UntranslatableCharacter", "unsupported Unicode escape sequence"
        cause = "a NUL character (\\u0000)"
    elif isinstance(value, str) and _has_lone_surrogate(value):
        kind, complaint = "InvalidTextRepresentation", "invalid input syntax for type json"
        cause = "half of a Unicode surrogate pair"
    else:
        return
    # The user's checkpointer has imported psycopg already. statelab itself does not depend on it.
    error = getattr(import_module("psycopg.errors"), kind)
    raise error(f"{complaint}\nDETAIL:  {holder} holds {cause}, which PostgreSQL cannot save.")


def _has_lone_surrogate(text: str) -> bool:
    # Passing through JSON joins the two halves of each whole pair.
    return bool(_SURROGATE.search(text) and _SURROGATE.search(json.loads(json.dumps(text))))


def _read_jsonb_number(text: str) -> int | float:
    """`jsonb` has no exponents and no negative zero. It gives 1e+20 back in digits, which Python reads as an int."""
    if "e+" in text:
        return int(Decimal(text))
    return float(text) or 0.0
