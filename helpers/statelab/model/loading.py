"""Read a trace from a file. Nothing that the file names is imported or run."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from statelab.model.errors import TraceFileError
from statelab.model.records import Trace
from statelab.model.trace_file import table
from statelab.model.trace_file.consistency import check_steps
from statelab.model.trace_file.reader import read_table

_FOREIGN = "It is not a trace that run.save wrote."
# A file names its format in its first bytes, which tells a cut trace from some other file.
_HEAD = 200


def load(path: str | os.PathLike[str]) -> Trace:
    """The trace that `run.save` wrote. It can be drawn and diagnosed without the graph's code, but not run again."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"load takes the path of a file, not a value of type {type(path).__name__}.")
    try:
        return from_document(_parse(_read(Path(path).expanduser())))
    except TraceFileError as error:
        raise TraceFileError(f"Cannot load {os.fspath(path)!r}. {error}") from None


def from_document(document: Any) -> Trace:
    """The trace in the parsed JSON of a file."""
    if not isinstance(document, dict) or document.get("format") != table.FORMAT:
        raise TraceFileError(_FOREIGN)
    version, rows, root = document.get("version"), document.get("values"), document.get("trace")
    if type(version) is not int or version < 1:
        raise TraceFileError("It is damaged: it does not say which version of the format it has.")
    if version > table.VERSION:
        raise TraceFileError(
            f"A newer statelab wrote it, in format {version}. This one reads format {table.VERSION}. Update statelab."
        )
    if type(rows) is not list or type(root) is not int or not 0 <= root < len(rows):
        raise TraceFileError("It is damaged: its table of values or its trace is missing.")
    values = read_table(rows, Trace)
    run = values[root]
    if type(run) is not Trace:
        raise TraceFileError("It is damaged: the row that should be the trace is something else.")
    check_steps(run)
    return replace(run, origin="file")


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > table.MAX_BYTES:
            raise table.too_large("bytes", table.MAX_BYTES)
        if not path.is_file():
            raise TraceFileError("It is a folder." if path.is_dir() else "It is not a regular file.")
        return path.read_bytes()
    except OSError as error:
        raise TraceFileError(f"{error.strerror}.") from None


def _parse(data: bytes) -> Any:
    encoding = json.detect_encoding(data)
    head = data[:_HEAD].decode(encoding, errors="ignore")
    if not data.strip():
        raise TraceFileError("It is empty.")
    try:
        return json.loads(data.decode(encoding))
    except RecursionError:
        raise TraceFileError(f"It is too deep: its JSON is nested too far. {_FOREIGN}") from None
    except ValueError as error:
        if table.FORMAT not in head or not head.lstrip().startswith("{"):
            raise TraceFileError(_FOREIGN) from None
        if isinstance(error, json.JSONDecodeError):
            problem = f"its JSON breaks off at line {error.lineno}, column {error.colno}"
        else:
            problem = "it is not valid JSON in UTF-8"
        raise TraceFileError(f"It is cut short or damaged: {problem}. Copy it or save it again.") from None
