"""The special values that records are made of."""

from enum import Enum
from typing import Any, NoReturn

import langgraph.types

START = "__start__"
END = "__end__"


class _Absent(Enum):
    ABSENT = "ABSENT"

    def __repr__(self) -> str:
        return "ABSENT"

    __str__ = __repr__


ABSENT: Any = _Absent.ABSENT
"""Stands where there is no value at all, which is not the same as None."""


class Values(dict[str, Any]):
    """A dict that cannot be changed."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("A trace cannot be changed. To try other values, use run.fork(step, {field: value}).")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return Values, (dict(self),)


NOTHING = Values()


class _NoOverwrite:
    """Stands for `Overwrite` in the first releases of LangGraph 1.0, which lack it. Nothing is an instance of it."""


Overwrite: Any = getattr(langgraph.types, "Overwrite", _NoOverwrite)
