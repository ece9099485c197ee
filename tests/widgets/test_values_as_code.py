"""Code that is written for a value gives that value in a kernel that has never seen it."""

import collections
import dataclasses
import datetime as dt
import enum
import operator
import re
import threading
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

import numpy as np
import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, RemoveMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import add_messages
from langgraph.types import Command, Overwrite, Send
from pydantic import BaseModel, ConfigDict, Field, HttpUrl, SecretStr, field_validator
from tests.graphs import day_out

from statelab.model.sameness import same
from statelab.widgets.values_as_code import Writer


class Order(BaseModel):
    model_config = ConfigDict(extra="allow")
    cups: int = Field(gt=0)
    sender: str = Field("Ada", alias="from")
    due: dt.datetime | None = None
    link: HttpUrl | None = None


class Doubled(BaseModel):
    cups: int

    @field_validator("cups")
    @classmethod
    def double(cls, cups):
        return cups * 2


@dataclasses.dataclass
class Table:
    seats: int

    def __post_init__(self):
        assert self.seats > 0


class Seat(NamedTuple):
    row: int


class Size(enum.Enum):
    SMALL = 1


VALUES = {
    "constrained model": Order(cups=2),
    "alias, extra, zone and link": Order(
        cups=2, due="2030-01-02T03:04:05+02:00", link="http://a.test", tip=1, **{"from": "Bo"}
    ),
    "model edited past its constraint": Order(cups=2).model_copy(update={"cups": -1}),
    "validator that changes the value": Doubled(cups=2),
    "checked dataclass": Table(4),
    "dates": [dt.date(2030, 1, 2), dt.datetime(2030, 1, 2, 3, 4, 5, 6, dt.UTC), dt.time(9), dt.timedelta(-1, 5)],
    "long text": "It's long.\n" * 5000,
    "long list": list(range(5000)),
    "numbers": [Decimal("1.10"), Fraction(1, 3), float("-inf"), 2j, 10**5000],
    "ids": [UUID(int=7), Path("a/b.txt"), re.compile("a+", re.I)],
    "containers": [frozenset({1}), collections.deque([1], 3), collections.defaultdict(list, a=[1]), range(3)],
    "records": [Seat(1), Size.SMALL, collections.Counter("aab"), Document("text", metadata={"page": 1})],
    "arrays": [np.arange(3), np.float32(1.5)],
    "messages": [AIMessage("", tool_calls=[{"name": "f", "args": {}, "id": "1"}]), RemoveMessage("a")],
    "commands": Command(update={"log": Overwrite([])}, goto=[Send("a", 1)]),
    "reducers": [max, operator.add, add_messages],
}


def after_a_restart(value, **names):
    """The value that the code gives where only the user's own names exist, and the code."""
    writer = Writer(dict(names))
    source = writer.write(value)
    exec("\n".join(writer.imports), names)
    return eval(source, names), source


@pytest.mark.parametrize("name", VALUES)
def test_a_value_is_written_out(name):
    assert same(after_a_restart(VALUES[name])[0], VALUES[name])


def test_a_constrained_model_is_written_as_a_person_would():
    assert after_a_restart(Order(cups=2))[1] == "Order(cups=2)"
    assert after_a_restart(Order(cups=2, due=None))[1] == "Order(cups=2, due=None)"


def test_an_import_does_not_replace_a_name_of_the_users():
    assert after_a_restart(dt.date(2030, 1, 2), date="Monday") == (dt.date(2030, 1, 2), "date_(2030, 1, 2)")


def test_a_copy_of_the_users_object_goes_by_that_objects_name():
    class Basket:
        def __init__(self, items):
            self.items = items

    assert after_a_restart([Basket([2])], other=Basket([1]), basket=Basket([2]))[1] == "[basket]"


def test_a_graph_with_no_name_is_compiled_from_its_builder():
    builder = day_out().builder
    graph = builder.compile(InMemorySaver(), interrupt_before=["book"])
    again, source = after_a_restart(graph, builder=builder)
    assert source == "builder.compile(checkpointer=InMemorySaver(), interrupt_before=['book'])"
    assert again.invoke({}, {"configurable": {"thread_id": "1"}})["spent"] == 53
    assert Writer({"builder": builder}).name(graph.with_config(recursion_limit=2)) == "explored_1"


@pytest.mark.parametrize("value", [threading.Lock(), SecretStr("hunter2"), lambda: 0], ids=["lock", "secret", "lambda"])
def test_what_cannot_be_written_out_is_lent_a_name_and_the_code_says_so(value):
    namespace = {}
    writer = Writer(namespace)
    assert writer.write([value, value]) == "[explored_1, explored_1]"
    assert namespace == {"explored_1": value}
    assert "lost when the kernel restarts" in writer.comments["explored_1"]
    assert "hunter2" not in writer.comments["explored_1"]
