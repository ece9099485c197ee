"""Errors as a checkpointer keeps them: as their `repr`, with no class and no traceback."""

import ast
import re
from functools import lru_cache
from typing import Any

_REPR = re.compile(r"(\w+)\((.*)\)", re.DOTALL)
_ONE_STRING = re.compile(r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\"""")


class SavedError(Exception):
    """Stands for an error of which only the text was saved. Its class has the name of the real one."""

    text = ""

    def __repr__(self) -> str:
        return self.text


def error_from(saved: Any) -> BaseException:
    """The error behind what a checkpointer saved. Nothing that the text names is imported or called."""
    if isinstance(saved, BaseException):
        return saved
    text = str(saved)
    if match := _REPR.fullmatch(text):
        error = _class_named(match[1])(_message(match[1], match[2]))
    else:
        error = SavedError(text)
    error.text = text
    return error


@lru_cache(maxsize=256)
def _class_named(name: str) -> type[SavedError]:
    return type(name, (SavedError,), {})


def _message(name: str, arguments: str) -> str:
    """What `str` gave for the real error. A KeyError keeps the quotes around its key."""
    if name == "KeyError" or not _ONE_STRING.fullmatch(arguments):
        return arguments
    try:
        return str(ast.literal_eval(arguments))
    except (SyntaxError, ValueError):
        return arguments
