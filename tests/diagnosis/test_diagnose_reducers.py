"""Reducers that are hidden, missing or badly started, and updates that mistake one for replacing."""

import operator
from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated, Any, NotRequired, TypedDict

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import END, MessagesState, add_messages
from pydantic import AfterValidator, BaseModel
from tests.diagnosis.graphs import LOG, SUM, chain, fields, finds, is_clean, is_not_alarming, side_by_side
from typing_extensions import ReadOnly


def smaller(left, right):
    return min(left, right)


def test_a_reducer_is_hidden():
    for hint in (Annotated[list, operator.add, "note"], LOG | None, ReadOnly[LOG], Annotated[list, "operator.add"]):
        finds("warning reducer_hidden", chain(fields(log=hint), {"log": [1]}, {"log": [2]}), says="replaced `[1]`")
    finds("warning reducer_hidden", chain(fields(log=list[Annotated[str, operator.add]]), {}))


def test_a_hidden_reducer_is_blamed_for_a_conflict():
    graph = side_by_side(fields(n=Annotated[int, operator.add, "calls"]), {"n": 1}, {"n": 2})
    finds("error reducer_hidden", graph, says="Move `operator.add`")


def test_notes_and_validators_are_not_reducers():
    class Named(BaseModel):
        name: Annotated[str, AfterValidator(str.strip), "name"]

    is_clean(chain(Named, {"name": "b"}), {"name": "a"})
    is_clean(chain(fields(log=NotRequired[LOG], q=Annotated[str, "add the question here"]), {"log": [1], "q": "?"}))


def test_a_conversation_is_replaced():
    plain = fields(chat=list)
    asked = {"chat": [{"role": "user", "content": "hi"}]}
    finds("warning missing_reducer", chain(plain, {"chat": [{"role": "assistant", "content": "hello"}]}), asked)
    by_hand = chain(plain, lambda state: {"chat": [*state["chat"], ("ai", "ok")]}, memory=True)
    finds("warning missing_reducer", by_hand, {"chat": [("user", "one")]}, {"chat": [("user", "two")]})
    is_clean(by_hand, {"chat": [("user", "one")]}, {"chat": [("user", "one"), ("ai", "ok"), ("user", "two")]})


def test_entries_are_replaced_unread():
    finds("note missing_reducer", chain(fields(log=list), {"log": ["a"]}, {"log": ["b"]}), says="operator.add")
    finds("note missing_reducer", chain(fields(d=dict), {"d": {"a": 1}}, {"d": {"b": 2}}), says="operator.or_")
    is_clean(chain(fields(todo=list), {"todo": ["a"]}, lambda state: {"todo": [state["todo"][0] * 2]}))


def test_advice_stays_true_when_a_rule_is_swapped():
    graph = chain(fields(log=LOG), {"log": ["a"]}, {"log": ["b"]})
    finds("note missing_reducer", graph, reducers={"log": None}, says="Put its reducer back")
    graph = chain(MessagesState, {"messages": [AIMessage("b")]})
    finds("note missing_reducer", graph, {"messages": [HumanMessage("a")]}, reducers={"messages": None}, says="swapped")
    graph = side_by_side(fields(n=SUM), {"n": 1}, {"n": 1})
    finds("error concurrent_write", graph, reducers={"n": None}, says="Put its reducer back")
    is_clean(chain(fields(n=SUM), {"n": 1}, {"n": 2}), reducers={"n": None})
    graph = chain(fields(n=int), lambda state: {"n": state["n"] + 1})
    finds("warning echoed_state", graph, {"n": 2}, reducers={"n": operator.add}, says="swapped")


def test_the_starting_value_beats_every_real_one():
    finds("warning reducer_seed", chain(fields(low=Annotated[int, smaller]), {"low": 5}, {"low": 2}), says="int | None")
    finds("warning reducer_seed", chain(fields(top=Annotated[float, lambda a, b: max(a, b)]), {"top": -5}))
    finds("warning reducer_seed", chain(fields(ok=Annotated[bool, operator.and_]), {"ok": True}))
    finds("warning reducer_seed", chain(fields(odds=Annotated[float, operator.mul]), {"odds": 0.5}))
    finds("warning reducer_seed", chain(fields(common=Annotated[set, operator.and_]), {"common": {1}}))


def test_a_floor_or_a_filter_may_keep_the_starting_value():
    is_clean(chain(fields(stock=Annotated[int, lambda a, b: max(0, a + b)]), {"stock": -5}))
    is_clean(chain(fields(low=Annotated[int | None, smaller]), {"low": 5}, {"low": 2}))
    is_clean(chain(fields(top=Annotated[int, lambda a, b: max(a, b)]), {"top": -5}, {"top": 3}))
    is_clean(chain(fields(even=Annotated[list, lambda a, b: a + [n for n in b if n % 2 == 0]]), {"even": [1]}))


def test_the_first_write_skips_the_reducer():
    finds("warning reducer_seed", chain(fields(t=Annotated[Any, lambda a, b: [*a, b]]), {"t": "sea"}, {"t": "sky"}))
    finds("error reducer_seed", chain(fields(t=Annotated[list | None, lambda a, b: a + [b]]), {"t": 1}, {"t": 2}))
    finds("error reducer_seed", chain(fields(t=Annotated[list | None, operator.add]), {"t": [1]}), {"t": None})
    finds("warning reducer_seed", chain(fields(chat=Annotated[list | None, add_messages]), {"chat": AIMessage("hi")}))
    is_clean(chain(fields(t=Annotated[list | None, operator.add]), {"t": [1]}, {"t": [2]}))


def test_a_default_is_ignored():
    @dataclass
    class Wallet:
        coins: SUM = 100

    class Brew(TypedDict):
        cups: int = 2
        made: int

    finds("warning default_ignored", chain(Wallet, {"coins": -5}), says="default `100`")
    is_clean(chain(Wallet, {"coins": -5}), {"coins": 100})
    graph = chain(Brew, lambda state: {"made": state.get("cups", 0)})
    finds("warning default_ignored", graph)
    is_clean(graph, {"cups": 3})
    finds("error default_ignored", chain(fields(n=Annotated[int, 0]), lambda state: {"n": state["n"] + 1}))


def test_a_default_that_the_first_node_writes_is_not_ignored():
    @dataclass
    class Wallet:
        coins: SUM = 100

    is_clean(chain(Wallet, {"coins": 100}, {"coins": -5}))
    finds("warning default_ignored", chain(Wallet, {"coins": 95}), says="change the default to `0`")
    finds("warning default_ignored", chain(Wallet, {}, {"coins": 100}))


def test_a_counter_that_adds_its_default_each_time_has_still_ignored_it():
    @dataclass
    class Attempts:
        number: SUM = 1

    graph = chain(Attempts, {"number": 1}, router=lambda state: "a" if state.number < 3 else END)
    finds("warning default_ignored", graph)


def test_a_default_factory_is_not_called():
    calls = []

    @dataclass
    class Notes:
        log: LOG = field(default_factory=lambda: calls.append(1) or [])

    is_clean(chain(Notes, {"log": [1]}))
    assert not calls


def test_an_update_repeats_what_the_field_holds():
    def grow(state):
        found = list(state["x"])
        found.append(2)
        return {"x": found}

    def spend(state):
        total = state.get("x", 0)
        total += 1.5
        return {"x": total}

    finds("warning echoed_state", chain(fields(x=LOG), grow), {"x": [1]}, says='`{"x": [2]}`')
    finds("warning echoed_state", chain(fields(x=Annotated[float, operator.add]), spend), {"x": 2.0})
    text = fields(x=Annotated[str, operator.add])
    finds("warning echoed_state", chain(text, lambda state: {"x": f"{state['x']} more"}), {"x": "some"})
    tally = fields(x=Annotated[Counter, operator.add])
    finds("warning echoed_state", chain(tally, lambda s: {"x": s["x"] + Counter("b")}), {"x": Counter("a")})


def test_a_whole_model_is_returned():
    class Trip(BaseModel):
        stops: LOG = []
        miles: SUM = 0
        town: str = ""

    graph = chain(Trip, lambda state: state.model_copy(update={"town": "Ely"}))
    finds("warning echoed_state", graph, {"stops": ["Ayr"], "miles": 3}, says="The same happened to `miles`")


def test_an_echo_through_a_helper_shows_in_the_values():
    def extended(state, item):
        return {"log": [*state["log"], item]}

    finds("warning echoed_state", chain(fields(log=LOG), lambda state: extended(state, "c")), {"log": ["a"]})
    graph = chain(fields(log=LOG), lambda state: {"log": operator.concat(state["log"], ["c"])})
    finds("warning echoed_state", graph, {"log": ["a", "b"]})
    graph = chain(fields(log=LOG), {"log": ["b"]}, memory=True)
    finds("warning echoed_state", graph, {"log": ["a"]}, {"log": ["a", "b", "c"]}, says="thread")


def test_an_echo_in_every_round_is_one_finding():
    graph = chain(fields(n=SUM), lambda state: {"n": state["n"] + 1}, router=lambda s: END if s["n"] > 2**200 else "a")
    assert finds("warning echoed_state", graph).step == 2


def test_amounts_that_only_look_like_totals():
    is_clean(chain(fields(n=SUM), {"n": 1}, {"n": 1}, {"n": 2}, {"n": 4}, {"n": 8}))
    is_clean(chain(fields(n=SUM), {"n": 1}, {"n": 2}, {"n": 4}, {"n": 8}))
    is_clean(chain(fields(n=SUM), *[lambda state: {"n": 18 if state["n"] + 18 < 200 else 0}] * 3))
    is_clean(chain(fields(n=SUM), lambda state: {"n": 10 - state["n"]}, lambda state: {"n": -state["n"]}), {"n": 5})
    is_clean(chain(fields(n=SUM), lambda state: {"n": state["n"] * 2}), {"n": 5})
    is_clean(chain(fields(rolls=LOG), {"rolls": [3]}, {"rolls": [3]}, {"rolls": [3, 3, 5]}))
    is_not_alarming(chain(fields(cells=SUM), lambda state: {"cells": state["cells"]}), {"cells": 1})


def test_an_empty_update_clears_nothing():
    finds("note cannot_reset", chain(fields(d=Annotated[dict, operator.or_]), lambda s: {"d": {}}), {"d": {"a": 1}})
    finds("note cannot_reset", chain(fields(n=SUM), {"n": 1}, memory=True), {"n": 0}, {"n": 0}, says="Overwrite(0)")
    graph = chain(fields(errors=SUM), lambda state: {"errors": 0}, router=lambda s: "a" if s["errors"] else END)
    finds("error cannot_reset", graph, {"errors": 2}, max_steps=10, says="never ended")


def test_an_empty_update_may_mean_nothing_to_add():
    graph = chain(fields(text=str, odd=LOG), {"odd": ["x"]}, lambda s: {"odd": [c for c in s["text"] if c.isdigit()]})
    is_clean(graph, {"text": "abc"})
    is_clean(chain(fields(wet=Annotated[bool, operator.or_]), {"wet": True}, lambda state: {"wet": False}))
    is_clean(side_by_side(fields(odd=LOG), {"odd": ["x"]}, lambda state: {"odd": []}), {"odd": ["w"]})


def test_leaving_items_out_removes_nothing():
    finds(
        "warning removal_ignored", chain(fields(log=LOG), lambda state: {"log": state["log"][1:]}), {"log": [1, 2, 3]}
    )
    merged = fields(d=Annotated[dict, operator.or_])
    graph = chain(merged, lambda state: {"d": {k: v for k, v in state["d"].items() if k != "a"}})
    finds("warning removal_ignored", graph, {"d": {"a": 1, "b": 2}})
    finds(
        "warning removal_ignored",
        chain(fields(s=Annotated[set, operator.or_]), lambda s: {"s": s["s"] - {1}}),
        {"s": {1, 2}},
    )
    is_clean(chain(merged, {"d": {"b": 2}}), {"d": {"a": 1, "b": 2}})
    is_clean(chain(fields(log=LOG), lambda state: {"log": [state["log"][-1]]}), {"log": [1, 2]})
