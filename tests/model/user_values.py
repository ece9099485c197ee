"""Objects of classes that a file cannot bring back. Each is made from a number, and differs as the number does."""

import enum
from collections import ChainMap, UserDict
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from pathlib import PurePosixPath
from types import MappingProxyType
from typing import Generic, NamedTuple, TypeVar

from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from pydantic import BaseModel, ConfigDict, PrivateAttr, RootModel, SecretStr

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Seat:
    row: int
    note: str = field(default="aisle", repr=False)


class Ticket(BaseModel):
    model_config = ConfigDict(extra="allow")
    seat: Seat
    _checks: int = PrivateAttr(0)


class Crate(BaseModel, Generic[Item]):
    item: Item


class Meter:
    def __init__(self, units):
        self.units = units


class Safe:
    def __init__(self, code):
        self._code = code

    def __repr__(self):
        return "Safe(locked)"


class Point(NamedTuple):
    x: int
    y: int


class Basket(list):
    pass


class Settings(dict):
    pass


class Label(str):
    pass


class Verdict(AIMessage):
    score: int = 0


class SoldOutError(KeyError):
    def __init__(self, seats):
        super().__init__("no seats")
        self.seats = seats

    def __str__(self):
        return f"{self.seats} seats are sold out"


Colour = enum.Enum("Colour", "RED GREEN")
Size = enum.StrEnum("Size", "SMALL LARGE")
Level = enum.IntEnum("Level", "LOW HIGH")
Access = enum.Flag("Access", "READ WRITE")


def checked_ticket(number):
    ticket = Ticket(seat=Seat(1))
    ticket._checks = number
    return ticket


USER_VALUES = {
    "dataclass": Seat,
    "set of dataclasses": lambda number: {Seat(0), Seat(number)},
    "model": lambda number: Ticket(seat=Seat(number)),
    "model with extras": lambda number: Ticket(seat=Seat(1), gate=number),
    "model with private parts": checked_ticket,
    "generic model": lambda number: Crate[int](item=number),
    "root model": lambda number: RootModel[list[int]]([number]),
    "document": lambda number: Document(f"page {number}"),
    "object": Meter,
    "object with private parts": Safe,
    "secret": lambda number: SecretStr(f"key-{number}"),
    "named tuple": lambda number: Point(number, 0),
    "list subclass": lambda number: Basket([number]),
    "dict subclass": lambda number: Settings(volume=number),
    "str subclass": Label,
    "user dict": lambda number: UserDict(volume=number),
    "chain map": lambda number: ChainMap({"volume": number}),
    "message subclass": lambda number: Verdict("Good", id="1", score=number),
    "enum": Colour,
    "str enum": lambda number: list(Size)[number - 1],
    "int enum": Level,
    "flag": Access,
    "path": lambda number: PurePosixPath(f"notes/{number}.txt"),
    "range": range,
    "named time zone": lambda number: datetime(2024, 5, number, tzinfo=timezone(timedelta(hours=2), "CEST")),
    "class": lambda number: [Meter, Safe][number - 1],
    "function": lambda number: [checked_ticket, len][number - 1],
    "read-only dict": lambda number: [FIRST_PROXY, SECOND_PROXY][number - 1],
}
FIRST_PROXY, SECOND_PROXY = MappingProxyType({"volume": 1}), MappingProxyType({"volume": 2})
