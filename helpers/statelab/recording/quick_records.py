"""Quicker constructors for the records that are made at every step.

A frozen dataclass sets each field by a call of `object.__setattr__`, which takes several times as long as a plain
assignment. So these fill a twin that has the same slots but is not frozen, and then give it the record's own class.
"""

import dataclasses
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from statelab.model.records import Merge, ModelCall, Route, Schedule, Step, Task

_Fields = ParamSpec("_Fields")
_Record = TypeVar("_Record")


def _constructor_of(record: Callable[_Fields, _Record]) -> Callable[_Fields, _Record]:
    kind: Any = record

    def become_the_record(twin: Any) -> None:
        twin.__class__ = kind

    fields = [
        (each.name, Any, dataclasses.field(default=each.default, default_factory=each.default_factory))
        for each in dataclasses.fields(kind)
    ]
    namespace = {"__post_init__": become_the_record}
    return dataclasses.make_dataclass(kind.__name__, fields, namespace=namespace, slots=True, eq=False, repr=False)


new_merge = _constructor_of(Merge)
new_model_call = _constructor_of(ModelCall)
new_route = _constructor_of(Route)
new_schedule = _constructor_of(Schedule)
new_step = _constructor_of(Step)
new_task = _constructor_of(Task)
