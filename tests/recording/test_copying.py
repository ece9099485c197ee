"""A value that can be copied is never shared with the caller, and one that cannot is reported."""

import collections
import datetime
import decimal
import functools
import io
import pathlib
import queue
import re
import threading
import types
import uuid
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

import pytest
from langgraph.types import Command, Send
from pydantic import BaseModel, ConfigDict, PrivateAttr, RootModel
from tests.recording.graphs import chain

import statelab as sl
from statelab.model.copying import freeze
from statelab.model.records import Uncopied
from statelab.model.sameness import same


class Shop(TypedDict, total=False):
    value: Any
    seen: Any
    n: int


class Basket:
    """It has no `==`, so as a key it is known by its identity."""

    def __init__(self, items):
        self.items = items

    def add(self, item):
        self.items.append(item)


@dataclass
class Cart:
    owner: str = "Ada"

    def __post_init__(self):
        self.items = []


@dataclass(frozen=True, slots=True)
class Sealed:
    items: list


class Slotted:
    __slots__ = ("__dict__", "items", "never_set")

    def __init__(self):
        self.items = []


class TaggedList(list):
    pass


class TaggedDict(dict):
    pass


class TaggedSet(set):
    pass


class TaggedText(str):
    pass


class Pair(NamedTuple):
    items: list


class Order(BaseModel):
    model_config = ConfigDict(extra="allow")
    _notes: list = PrivateAttr(default_factory=list)


class Stamped(Basket):
    """No two copies of it look the same."""

    def __getstate__(self):
        return vars(self) | {"stamp": uuid.uuid4()}


def tagged(value):
    value.tags = []
    return value


def in_an_array():
    array = pytest.importorskip("numpy").empty(1, dtype=object)
    array[0] = []
    return array


def with_its_own_method():
    basket = Basket([])
    basket.on_sale = basket.add
    return basket


def only(collection):
    (item,) = collection
    return item


# For each kind of value: how to make one, and how to reach the list inside it.
HOLDERS = {
    "attribute set after init": (Cart, lambda cart: cart.items),
    "in a long list of dataclasses": (lambda: [Cart() for _ in range(9)], lambda carts: carts[7].items),
    "frozen dataclass": (lambda: Sealed([]), lambda sealed: sealed.items),
    "slot": (Slotted, lambda slotted: slotted.items),
    "attribute beside slots": (lambda: tagged(Slotted()), lambda slotted: slotted.tags),
    "dict key": (lambda: {Basket([]): 1}, lambda prices: only(prices).items),
    "in a tuple that is a key": (lambda: {(1, Basket([])): 1}, lambda prices: only(prices)[1].items),
    "set member": (lambda: {Basket([])}, lambda baskets: only(baskets).items),
    "frozenset member": (lambda: frozenset({Basket([])}), lambda baskets: only(baskets).items),
    "item of a list subclass": (lambda: TaggedList([[]]), only),
    "attribute of a list subclass": (lambda: tagged(TaggedList()), lambda value: value.tags),
    "attribute of a dict subclass": (lambda: tagged(TaggedDict()), lambda value: value.tags),
    "attribute of a set subclass": (lambda: tagged(TaggedSet()), lambda value: value.tags),
    "attribute of a str subclass": (lambda: tagged(TaggedText("tea")), lambda value: value.tags),
    "named tuple": (lambda: Pair([]), only),
    "defaultdict": (lambda: collections.defaultdict(lambda: [], tea=[]), lambda value: value["tea"]),
    "OrderedDict": (lambda: collections.OrderedDict(tea=[]), lambda value: value["tea"]),
    "deque": (lambda: collections.deque([[]], maxlen=3), only),
    "read-only mapping": (lambda: types.MappingProxyType({"tea": []}), lambda value: value["tea"]),
    "namespace": (lambda: types.SimpleNamespace(items=[]), lambda value: value.items),
    "extra field of a model": (lambda: Order(items=[]), lambda order: order.items),
    "private field of a model": (Order, lambda order: order._notes),
    "root model": (lambda: RootModel[list]([]), lambda model: model.root),
    "partial": (lambda: functools.partial(print, []), lambda call: call.args[0]),
    "array of objects": (in_an_array, only),
    "object with a marker": (lambda: Basket([object(), []]), lambda basket: basket.items[1]),
    "object with its own method": (with_its_own_method, lambda basket: basket.on_sale.__self__.items),
    "Send": (lambda: Send("pack", []), lambda send: send.arg),
    "Command": (lambda: Command(update=[]), lambda command: command.update),
}


@pytest.mark.parametrize(("make", "reach"), HOLDERS.values(), ids=HOLDERS)
def test_a_change_in_place_is_seen_and_does_not_reach_the_caller(make, reach):
    graph = chain(Shop, idle=lambda state: {}, add=lambda state: reach(state["value"]).append("tea")).compile()
    value = make()

    run = sl.trace(graph, {"value": value})

    _, idle, add = run.steps
    assert (run.error, run.uncopied, reach(value)) == (None, (), [])
    assert (reach(idle.state["value"]), idle.tasks[0].mutations) == ([], ())
    assert reach(only(add.tasks[0].mutations).after) == ["tea"]


def test_values_that_cannot_change_are_equal_to_their_copies_and_are_not_reported():
    values = [
        datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC),
        decimal.Decimal("1.10"),
        pathlib.Path("menu.txt"),
        uuid.uuid4(),
        re.compile("tea"),
        re.IGNORECASE,
        list[int],
        int | None,
        ...,
        len,
        Basket,
    ]
    run = sl.trace(chain(Shop, idle=lambda state: {}).compile(), {"value": values})

    assert (run.steps[1].state["value"], run.uncopied, run.steps[1].tasks[0].mutations) == (values, (), ())


@pytest.mark.parametrize("hold", [lambda user: {user: 7}, lambda user: {user}, lambda user: [user]])
def test_one_object_in_two_places_stays_one_object(hold):
    user = Basket([])
    graph = chain(Shop, find=lambda state: {"n": int(state["value"] in state["seen"])}).compile()

    run = sl.trace(graph, {"value": user, "seen": hold(user)})

    assert run.output["n"] == 1
    assert all(only(step.state["seen"]) is step.state["value"] is not user for step in run.steps)


def test_a_list_inside_an_object_and_beside_it_stays_one_list():
    items = []
    basket, copied = freeze((Basket(items), items))

    assert basket.items is copied is not items


def test_objects_that_hold_each_other_are_copied_as_a_circle():
    basket = Basket(set())
    basket.items.add(basket)

    made = freeze(basket)

    assert only(made.items) is made is not basket
    assert same(made, basket)


def test_sets_of_objects_are_the_same_only_if_every_member_has_its_like():
    assert same({Basket([1]), Basket([2])}, {Basket([2]), Basket([1])})
    assert not same({Basket([1]), Basket([1])}, {Basket([1]), Basket([2])})


def test_arrays_are_compared_to_their_last_item_whatever_their_layout():
    numpy = pytest.importorskip("numpy")
    array = numpy.full((300, 300), numpy.nan).T
    made = freeze(array)
    assert same(array, made)

    made[-1, -1] = 0
    assert not same(array, made)


@pytest.mark.parametrize(
    "make", [threading.Lock, queue.Queue, io.StringIO, lambda: (n for n in range(3)), lambda: Basket(threading.Lock())]
)
def test_a_value_that_cannot_be_copied_is_shared_and_reported_once(make):
    value = make()
    run = sl.trace(chain(Shop, idle=lambda state: {}, rest=lambda state: {}).compile(), {"value": value, "n": 1})

    assert run.output["value"] is value
    assert run.uncopied == run.steps[0].uncopied == (Uncopied("value", type(value).__name__),)
    assert not any(step.uncopied or step.tasks[0].mutations for step in run.steps[1:])


def test_the_rest_of_a_record_that_holds_a_lock_is_still_copied():
    @dataclass
    class Till:
        sales: list
        lock: Any = field(default_factory=threading.Lock)

    till = Till([])
    run = sl.trace(chain(Shop, sell=lambda state: state["value"].sales.append(3)).compile(), {"value": till})

    assert (till.sales, run.output["value"].lock) == ([], till.lock)
    assert run.uncopied == (Uncopied("value", type(till.lock).__name__),)


def test_a_value_unlike_its_own_copies_is_kept_from_the_caller_and_reported():
    basket = Stamped([])
    run = sl.trace(chain(Shop, add=lambda state: state["value"].add("tea")).compile(), {"value": basket})

    assert (basket.items, run.uncopied) == ([], (Uncopied("value", "Stamped"),))


def test_what_a_node_writes_is_reported_in_its_step_and_in_a_fork():
    graph = chain(Shop, connect=lambda state: {"value": queue.Queue()}, idle=lambda state: {}).compile()
    run = sl.trace(graph, {})

    assert [len(step.uncopied) for step in run.steps] == [0, 1, 0]
    assert run.fork(1, {"n": 1}).uncopied == (Uncopied("value", "Queue"),)
