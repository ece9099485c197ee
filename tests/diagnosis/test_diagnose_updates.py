"""Dropped keys, shapes, wrappers and changes in place."""

import operator
import random
from dataclasses import dataclass, field
from typing import Annotated

from langchain_core.messages import HumanMessage
from langgraph.channels import UntrackedValue
from langgraph.graph import END, MessagesState
from langgraph.managed import RemainingSteps
from langgraph.types import Command, Overwrite, Send
from pydantic import BaseModel
from tests.diagnosis.graphs import LOG, SUM, chain, fields, findings_on, finds, is_clean, routed, side_by_side, stop
from tests.needs import needs_feature

import statelab as sl


def test_a_key_is_dropped_from_a_command():
    graph = chain(fields(colour=str), lambda state: Command(update={"color": "red"}))
    finds("warning dropped_key", graph, says="If you meant `colour`")


def test_a_key_is_dropped_two_subgraphs_down():
    schema = fields(n=int)
    graph = chain(schema, {"n": 1}, chain(schema, chain(schema, {}, {"typo": 1})))
    finding = finds("warning dropped_key", graph, says="In the subgraph `b > a`, `b` gave `typo`")
    assert (finding.step, finding.node) == (2, "b")


def test_a_key_is_dropped_on_its_way_to_the_parent():
    child = chain(fields(n=int), lambda state: Command(graph=Command.PARENT, update={"typo": 1}))
    finds("warning dropped_key", chain(fields(n=int), child), says="`typo`")


def test_an_input_schema_drops_a_field():
    graph = chain(fields(q=str, draft=str), {}, input_schema=fields(q=str))
    finds("note dropped_key", graph, {"q": "?", "draft": "x"}, says="input schema")


def test_a_dropped_key_is_blamed_for_the_key_error_that_follows():
    graph = chain(fields(summary=str), {"sumary": "x"}, lambda state: {"summary": state["summary"] + "!"})
    finds("error dropped_key", graph, says="that is why `b` raised `KeyError: 'summary'`")


def test_managed_values_and_payload_keys_may_be_handed_back():
    is_clean(chain(fields(n=int, left=RemainingSteps), lambda state: {**state, "n": 1}))
    is_clean(routed(fields(n=int), lambda state: [Send("a", {"item": 2})], lambda job: {**job, "n": job["item"]}))


def test_a_wrapper_is_stored_in_a_plain_field():
    finds("warning overwrite_wrapper_stored", chain(fields(n=int), {"n": Overwrite(1)}), says="bare value")
    finds("warning overwrite_wrapper_stored", chain(fields(d=dict), {"d": {"__overwrite__": {}}}))
    graph = chain(fields(n=int), {"n": Overwrite(1)}, lambda state: {"n": state["n"] + 1})
    finds("error overwrite_wrapper_stored", graph)
    is_clean(chain(fields(log=LOG), {"log": Overwrite([])}), {"log": [1]})


def test_a_reducer_refuses_an_update_of_another_shape():
    finds("error update_shape", chain(fields(log=LOG), {"log": "x"}), says="""`{"log": ['x']}`""")
    finds("error update_shape", chain(fields(log=LOG), {"log": None}), says="Leave `log` out")
    finds("error update_shape", chain(fields(n=SUM), {"n": "3"}), says="type `int`")
    finds("error update_shape", chain(fields(s=Annotated[set, operator.or_]), {"s": [1]}), says="set([1])")
    finds("error update_shape", chain(fields(d=Annotated[dict, operator.add]), {"d": {"a": 1}}), says="operator.or_")
    finds("error update_shape", chain(MessagesState, {"messages": [3]}), says="AIMessage")
    finds("error update_shape", chain(fields(log=LOG), {}), {"log": 1}, says="The input")


def test_a_reducer_refuses_an_update_before_a_router():
    graph = chain(fields(n=SUM, log=LOG), {"n": 1, "log": "x"}, router=stop)
    assert finds("error update_shape", graph).field == "log"


def test_a_reducer_that_raises_for_its_own_reasons_is_not_a_matter_of_shape():
    def capped(left, right):
        raise ValueError("over budget")

    finds("error node_error", chain(fields(n=Annotated[int, capped]), {"n": 5}), says="over budget")


def test_a_string_or_dict_is_taken_apart():
    spread = fields(log=Annotated[list, lambda left, right: [*left, *right]])
    finds("warning update_shape", chain(spread, {"log": "done"}), says="letters")
    finds("warning update_shape", chain(spread, {"log": {"who": "al", "n": 2}}), says="keys")
    finds("warning update_shape", chain(fields(s=Annotated[set, lambda a, b: a.union(b)]), {"s": "red"}))
    is_clean(chain(fields(words=Annotated[list, lambda left, right: left + right.split()]), {"words": "two words"}))


def test_a_list_is_nested_against_its_type():
    def push(left, right):
        return [*left, right]

    finds("warning update_shape", chain(fields(log=Annotated[list[str], push]), {"log": ["x"]}), says="one item")
    is_clean(chain(fields(rows=Annotated[list[list[int]], push]), {"rows": [1, 2]}))


@needs_feature("DeltaChannel")
def test_a_delta_channel_gives_its_reducer_a_list_of_updates():
    from langgraph.channels.delta import DeltaChannel

    finds("warning update_shape", chain(fields(log=Annotated[list[str], DeltaChannel(operator.add)]), {"log": ["x"]}))


def test_a_node_returns_no_dict():
    finds("error update_shape", chain(fields(n=int), lambda state: 3), says="Put it in a dict")
    finds("error update_shape", chain(fields(n=int), lambda state: END), says="add_conditional_edges")


def test_a_bare_string_becomes_a_human_message():
    finds("note update_shape", chain(MessagesState, {"messages": ["hello"]}), {"messages": "hi"})


def test_an_attribute_is_set_and_not_returned():
    @dataclass
    class Door:
        locked: bool = False

    class Cart(BaseModel):
        items: list = []

    def lock(state):
        state.locked = True

    finds("warning in_place_mutation", chain(Door, lock))
    finds("warning in_place_mutation", chain(Cart, lambda state: state.items.append("tea")), {"items": []})


def test_a_nested_value_is_changed_in_place():
    graph = chain(fields(user=dict), lambda state: state["user"]["tags"].append("new"))
    finds("warning in_place_mutation", graph, {"user": {"tags": []}}, says="`{'tags': ['new']}`")


def test_a_change_far_into_a_value_is_the_part_quoted():
    graph = chain(fields(ns=list), lambda state: state["ns"].__setitem__(70, "x"))
    finds("warning in_place_mutation", graph, {"ns": list(range(99))}, says="`ns[70]` in place, from `70` to `'x'`")


def test_an_update_is_not_blamed_for_the_reducer_or_for_a_fork():
    graph = chain(fields(log=LOG), {"log": [1]}, {"log": [2]})
    assert "The update is sound" in findings_on(sl.trace(graph, {}).fork(1, {"log": "x"}))[0].fix
    graph = chain(fields(log=list), {"log": "x"})
    finds("error node_error", graph, reducers={"log": operator.or_}, says="swapped that reducer in")


def test_appending_and_returning_is_one_finding():
    def note(state):
        state["log"].append("x")
        return state

    finds("warning in_place_mutation", chain(fields(log=LOG), note), {"log": ["a"]}, says="['a', 'x', 'a', 'x']")
    finds("note in_place_mutation", chain(fields(log=list), note), {"log": ["a"]}, says="right here")


def test_a_change_in_a_subgraph_or_beside_other_nodes_is_reported_once():
    schema = fields(log=list, n=int)
    finds("warning in_place_mutation", chain(schema, chain(schema, lambda s: s["log"].append(1))), {"log": []})
    graph = side_by_side(schema, lambda s: {"n": 1}, lambda s: s["log"].append(1))
    assert finds("warning in_place_mutation", graph, {"log": []}).node == "b"


def test_a_count_kept_by_a_router_never_ends_the_loop():
    def again(state):
        state["tries"] += 1
        return "a" if state["tries"] < 3 else END

    graph = chain(fields(tries=int), {}, router=again)
    finds("error in_place_mutation", graph, {"tries": 0}, max_steps=10, says="the loop never ended")


def test_assigning_and_returning_works():
    def bump(state):
        state["n"] += 1
        return state

    is_clean(chain(fields(n=int, name=str), bump, bump), {"n": 0, "name": "x"})


def test_scratch_values_and_handles_are_no_alarm():
    def tidy(state):
        state["q"] = state["q"].strip()
        return {"answer": state["q"].upper()}

    finds("note in_place_mutation", chain(fields(q=str, answer=str), tidy), {"q": " a "})
    schema = fields(dice=Annotated[object, UntrackedValue], n=int)
    is_clean(chain(schema, lambda state: {"n": state["dice"].randint(1, 6)}), {"dice": random.Random(1)})


def test_a_message_may_gain_an_id_in_place():
    child = chain(MessagesState, {})
    graph = chain(fields(asked=list, n=int), lambda s: {"n": len(child.invoke({"messages": s["asked"]}))})
    is_clean(graph, {"asked": [HumanMessage("hi")]})


def test_a_reducer_changes_its_left_argument():
    @dataclass
    class Tally:
        log: Annotated[list, operator.iadd] = field(default_factory=list)

    finds("warning impure_reducer", chain(Tally, {"log": [1]}, router=stop), says="twice")
    finds("note impure_reducer", chain(Tally, {"log": [1]}))
    forgetful = fields(log=Annotated[list, lambda left, right: left.extend(right)])
    finds("warning impure_reducer", chain(forgetful, {"log": [1]}), says="became None")
    finds("error impure_reducer", chain(forgetful, {"log": [1]}, {"log": [2]}), says="became None")
    finds("note impure_reducer", chain(fields(d=Annotated[dict, operator.ior]), {"d": {"a": 1}}, router=stop))


def test_a_shortened_key_is_matched_to_its_field():
    finds("warning dropped_key", chain(fields(priority=int), {"prio": 1}), says="If you meant `priority`")


def test_a_managed_value_that_a_subgraph_hands_up_is_no_dropped_key():
    def hand_over(state):
        assert "remaining_steps" in state
        return Command(graph=Command.PARENT, update={**state, "n": 2})

    parent = chain(fields(n=int), chain(fields(n=int, remaining_steps=RemainingSteps), hand_over))
    assert "remaining_steps" in sl.trace(parent, {"n": 1}).steps[1].tasks[0].dropped
    is_clean(parent, {"n": 1})
