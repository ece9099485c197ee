import operator
from typing import Annotated, TypedDict

import pytest
from langgraph.cache.memory import InMemoryCache
from langgraph.channels import EphemeralValue, NamedBarrierValue, Topic, UntrackedValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import CachePolicy, Command, Send, interrupt
from pydantic import BaseModel, ValidationError, field_validator
from tests.needs import needs_feature
from tests.recording.graphs import Ledger, abreast, asks, chain, delta_channel, fails, one_field, outline, says

import statelab as sl


def by_budget(state):
    return "splurge" if state["spent"] < 5 else "save"


def shopping(buy=lambda state: {"spent": 3}, **options):
    builder = StateGraph(Ledger).add_node("buy", buy, **options).add_edge(START, "buy")
    builder.add_node("splurge", says("splurge")).add_node("save", says("save"))
    return builder.add_conditional_edges("buy", by_budget)


@pytest.mark.parametrize("is_async", [False, True])
def test_a_router_decides_again_and_its_node_does_not_run_again(is_async):
    calls = []

    def buy(state):
        calls.append("buy")
        return {"spent": 3}

    async def abuy(state):
        return buy(state)

    run = sl.trace(shopping(abuy if is_async else buy).compile(), {})
    fork = run.fork(1, {"spent": 9})

    assert (outline(run), outline(fork), calls) == (["input", "buy", "splurge"], ["input", "buy", "save"], ["buy"])
    step = fork.steps[1]
    assert (step.edits, step.state["spent"], step.merges) == ({"spent": 9}, 9, run.steps[1].merges)
    assert [(route.read["spent"], route.chose) for route in step.tasks[0].routes] == [(9, "save")]
    assert (run.steps[1].edits, run.steps[1].state["spent"], run.steps[1].tasks[0].routes[0].chose) == (
        {},
        3,
        "splurge",
    )


def test_a_router_sees_the_edits_and_its_own_nodes_write_but_no_siblings():
    run = sl.trace(shopping().add_node("tip", says("tip", spent=10)).add_edge(START, "tip").compile(), {})
    fork = run.fork(1, {"note": "edited"})

    assert fork.steps[1].tasks[0].routes[0].read == {"spent": 3, "log": [], "note": "edited"}
    assert fork.output == {"spent": 13, "log": ["tip", "splurge"], "note": "edited"}


def test_a_router_sees_again_what_its_node_changed_in_place():
    builder = chain(fill=lambda state: state["log"].append("save")).add_node("save", says("saved"))
    run = sl.trace(builder.add_conditional_edges("fill", lambda state: state["log"] or END).compile(), {})

    assert outline(run.fork(1)) == outline(run) == ["input", "fill", "save"]


def test_a_routers_schema_converts_each_value_once():
    class Doubled(BaseModel):
        number: int
        note: str = ""

        @field_validator("number")
        @classmethod
        def double(cls, number):
            return number * 2

    run = sl.trace(
        chain(Doubled, a=lambda state: {}).add_conditional_edges("a", lambda s: END).compile(), {"number": 1}
    )

    assert run.fork(1, {"note": "x"}).fork(1).steps[1].tasks[0].routes[0].read == {"number": 2, "note": "x"}
    assert isinstance(run.fork(1, {"number": "many"}).error, ValidationError)


def test_the_router_of_a_cached_node_decides_again():
    run = sl.trace(shopping(cache_policy=CachePolicy()).compile(cache=InMemoryCache()), {}, {})

    assert run.steps[4].tasks[0].cached
    assert (outline(run.fork(4))[-1], outline(run.fork(4, {"spent": 9}))[-1]) == ("splurge", "save")


def test_sends_are_dealt_again_by_a_router_and_kept_from_a_command():
    def deal(state):
        return [Send("work", item) for item in state["log"]]

    def build(first):
        return chain(first=first).add_node("work", lambda item: {"log": [item.upper()]})

    routed = sl.trace(build(lambda state: {}).add_conditional_edges("first", deal).compile(), {"log": ["a"]})
    commanded = sl.trace(build(lambda state: Command(goto=deal(state))).compile(), {"log": ["a"]})

    assert routed.fork(1, {"log": ["x", "y"]}).output["log"] == ["x", "y", "X", "Y"]
    assert commanded.fork(1, {"log": ["x", "y"]}).output["log"] == ["x", "y", "A"]


@pytest.mark.parametrize("step", [1, 2])
def test_a_half_filled_join_and_a_deferred_node_survive(step):
    builder = abreast(short=says("short"), long=says("long")).add_node("longer", says("longer"))
    builder.add_node("join", says("join")).add_node("last", says("last"), defer=True)
    builder.add_edge("long", "longer").add_edge(["short", "longer"], "join").add_edge("short", "last")

    fork = sl.trace(builder.compile(), {}).fork(step, {"log": []})

    assert fork.output["log"] == ["longer", "join", "last"][step - 1 :]


@pytest.mark.parametrize(
    ("channel", "later", "next_turn"),
    [
        (operator.add, ["edited"], ["edited"]),
        pytest.param(delta_channel(), ["edited"], ["edited"], marks=needs_feature("DeltaChannel")),
        (Topic(str, accumulate=True), ["edited"], ["edited"]),
        (Topic(str), None, None),
        (EphemeralValue, None, None),
        (UntrackedValue, ["edited"], None),
    ],
)
def test_an_edit_lasts_as_long_as_its_channel_keeps_a_value(channel, later, next_turn):
    builder = chain(one_field(channel), write=says("w"), next=lambda state: {}, later=lambda state: {})
    graph = builder.compile(InMemorySaver())

    fork = sl.trace(graph, {}, {}).fork(1, {"log": ["edited"]})

    assert [fork.steps[index].tasks[0].read.get("log") for index in (2, 3, 5)] == [["edited"], later, next_turn]


def test_a_channel_that_cannot_be_set_is_kept_and_says_so_if_edited():
    class Gated(Ledger):
        gate: Annotated[str, NamedBarrierValue(str, {"a", "b"})]

    graph = chain(Gated, a=lambda s: {"gate": "a"}, b=lambda s: {"gate": "b"}, c=lambda s: {"log": ["gate" in s]})
    run = sl.trace(graph.compile(), {})

    assert [run.fork(step, {"spent": 1}).output["log"] for step in (1, 2)] == [[True], [True]]
    with pytest.raises(ValueError, match="'gate' is kept by a NamedBarrierValue"):
        run.fork(1, {"gate": "open"})


def test_an_edit_at_a_pause_replaces_a_siblings_pending_write_to_that_field_alone():
    graph = abreast(ask=asks("Tea?"), note=says("noted", spent=2)).compile(InMemorySaver())
    paused = sl.trace(graph, {})
    fork = paused.fork(1, {"log": ["edited"]})

    assert fork.output == {"spent": 2, "log": ["edited"], "__interrupt__": list(paused.interrupts)}
    assert fork.then(Command(resume="tea")).output == {"spent": 2, "log": ["edited", "tea"]}
    assert paused.then(Command(resume="tea")).output == {"spent": 2, "log": ["tea", "noted"]}


def test_an_edit_at_a_resuming_input_outlasts_a_second_pause_and_stays_out_of_earlier_forks():
    graph = chain(ask=lambda state: {"log": [interrupt("Tea?"), interrupt("Milk?")]}).compile(InMemorySaver())
    run = sl.trace(graph, {}, Command(resume="tea", update={"spent": 1}), Command(resume="milk"))
    fork = run.fork(2, {"spent": 9})

    assert (run.output["spent"], fork.output) == (1, {"spent": 9, "log": ["tea", "milk"]})
    assert fork.fork(1).output == run.output


@pytest.mark.parametrize("step", [1, 2])
def test_an_edit_at_a_breakpoint_does_not_stop_there_twice(step):
    graph = chain(a=says("a"), b=says("b")).compile(InMemorySaver(), interrupt_before=["b"])

    fork = sl.trace(graph, {}, None).fork(step, {"log": ["edited"]})

    assert (outline(fork), fork.output["log"]) == (["input", "a", "input", "b"], ["edited", "b"])


def test_answers_given_by_id_reach_the_forks_own_interrupts():
    paused = sl.trace(abreast(a=asks("tea"), b=asks("cake")).compile(InMemorySaver()), {})
    run = paused.then(Command(resume={each.id: each.value.upper() for each in paused.interrupts}))

    assert run.fork(0, {"log": ["edited"]}).fork(0, {"spent": 1}).output == {
        "spent": 1,
        "log": ["edited", "TEA", "CAKE"],
    }


def test_a_fork_in_a_later_turn_keeps_the_earlier_ones_and_plays_those_after_it():
    run = sl.trace(chain(a=says("a")).compile(InMemorySaver()), {"spent": 1}, {"spent": 2}, {"spent": 4})
    fork = run.fork(2, {"spent": 0})

    assert fork.steps[:2] == run.steps[:2]
    assert fork.output == {"spent": 4, "log": ["a"] * 3}


def test_a_fork_of_a_fork_keeps_the_edits_up_to_its_step():
    first = sl.trace(shopping().compile(), {}).fork(1, {"spent": 9})

    assert first.fork(2, {"note": "x"}).output == {"spent": 9, "log": ["save"], "note": "x"}
    assert first.fork(1, {"note": "x"}).steps[1].edits == {"spent": 9, "note": "x"}
    assert first.fork(1, {"note": "x"}).output["log"] == ["save"]
    assert first.fork(0).output == {"spent": 3, "log": ["splurge"]}


@pytest.mark.parametrize("step", range(4))
def test_a_subgraph_with_its_own_memory_remembers_the_visits_before_the_fork_only(step):
    inner = chain(count=lambda state: {"spent": 1}).compile(checkpointer=True)
    builder = chain(visit=lambda state: {"log": [inner.invoke({})["spent"]]})
    builder.add_conditional_edges("visit", lambda state: END if len(state["log"]) > 2 else "visit")

    fork = sl.trace(builder.compile(InMemorySaver()), {}).fork(step, {"log": []})

    assert fork.output["log"] == [step + 1, step + 2, step + 3]


def test_a_fork_at_a_failed_step_edits_the_state_that_it_started_from():
    run = sl.trace(chain(a=says("a"), pay=lambda state: {"spent": 6 // state["spent"]}).compile(), {})
    fork = run.fork(-1, {"spent": 2})

    assert (outline(fork), fork.steps[1].edits, fork.output["spent"]) == (["input", "a", "pay"], {"spent": 2}, 5)


def test_a_turn_that_mended_an_error_is_played_in_a_fork_too():
    graph = chain(pay=lambda state: {"spent": 6 // state["spent"]}).compile(InMemorySaver())
    run = sl.trace(graph, {}).then(Command(update={"spent": 2}))

    assert run.fork(0).output == run.output == {"spent": 5, "log": []}


@pytest.mark.parametrize("handler", [None, pytest.param(says("handled"), marks=needs_feature("error_handler"))])
def test_a_router_that_fails_on_the_edit_ends_the_fork_for_good(handler):
    run = sl.trace(shopping(error_handler=handler).compile(InMemorySaver()), {}, {})
    fork = run.fork(1, {"spent": "lots"})

    assert outline(fork) == ["input", "buy: failed"]
    assert isinstance(fork.error, TypeError)
    assert fork.steps[1].tasks[0].error is fork.error
    assert fork.fork(0).output == run.output
    for go_on in (lambda: fork.then(None), lambda: fork.fork(1)):
        with pytest.raises(ValueError, match="Fork the original run"):
            go_on()


def test_a_router_that_asks_a_new_question_cannot_be_forked():
    builder = chain(a=says("a")).add_conditional_edges("a", lambda state: interrupt("?") if state["spent"] else END)
    run = sl.trace(builder.compile(InMemorySaver()), {})

    with pytest.raises(ValueError, match="calls interrupt"):
        run.fork(1, {"spent": 1})


def test_a_fork_that_mutates_changes_neither_the_original_nor_the_values_given():
    run = sl.trace(chain(a=says("a"), sneak=lambda state: state["log"].append("x"), b=fails).compile(), {})
    values = {"log": ["edited"]}

    forks = run.fork(1), run.fork(1, values)

    assert [fork.steps[2].state["log"] for fork in forks] == [["a", "x"], ["edited", "x"]]
    assert (run.steps[1].state["log"], values) == (["a"], {"log": ["edited"]})


def test_a_state_that_is_one_bare_dict_forks_after_a_node():
    builder = StateGraph(dict).add_node("buy", lambda state: {"spent": 3}).add_edge(START, "buy")
    builder.add_node("splurge", lambda state: state | {"by": "splurge"}).add_node("save", lambda state: state)
    run = sl.trace(builder.add_conditional_edges("buy", by_budget).compile(), {})
    fork = run.fork(1, {"__root__": {"spent": 9}})
    assert (fork.steps[2].nodes, fork.output) == (("save",), {"spent": 9})
    assert run.fork(2).output == run.output == {"spent": 3, "by": "splurge"}


class Narrow(TypedDict):
    spent: int


def plans(state: Narrow):
    return {"note": "left"}


def routed_by_note(router, **options):
    builder = StateGraph(Ledger).add_node("plans", plans, **options).add_edge(START, "plans")
    builder.add_node("left", says("left")).add_node("right", says("right"))
    return builder.add_conditional_edges("plans", router, ["left", "right"]).compile(cache=InMemoryCache())


def test_an_edit_reaches_a_router_that_gets_the_field_only_because_its_node_returned_it():
    fork = sl.trace(routed_by_note(lambda state: state["note"]), {}).fork(1, {"note": "right"})

    assert fork.output["log"] == ["right"]
    assert fork.steps[1].tasks[0].returned == {"note": "left"}
    assert fork.fork(1, {"spent": 1}).output["log"] == ["right"]


def test_an_edit_reaches_such_a_router_of_a_cached_node():
    graph = routed_by_note(lambda state: state["note"], cache_policy=CachePolicy())
    graph.invoke({})
    run = sl.trace(graph, {})

    assert run.steps[1].tasks[0].cached
    assert run.fork(1, {"note": "right"}).output["log"] == ["right"]


def test_an_edit_stays_hidden_from_a_router_that_could_not_read_the_field():
    def by_note(state: Narrow):
        return state.get("note", "left")

    assert sl.trace(routed_by_note(by_note), {}).fork(1, {"note": "right"}).output["log"] == ["left"]
