import asyncio
import threading

import pytest
from langgraph import errors
from langgraph.cache.memory import InMemoryCache
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.func import task
from langgraph.graph import END, START, StateGraph
from langgraph.types import CachePolicy, Command, RetryPolicy, Send
from tests.needs import needs_feature
from tests.recording.graphs import Ledger, abreast, chain, fails, merges, outline, says

import statelab as sl


def uneven(**join):
    builder = abreast(short=says("short"), long=says("long")).add_node("longer", says("longer"))
    return builder.add_node("end", says("end"), **join).add_edge("long", "longer")


def alone(name, node, **options):
    return StateGraph(Ledger).add_node(name, node, **options).add_edge(START, name)


def test_plain_edges_into_a_node_run_it_once_for_each_arrival():
    run = sl.trace(uneven().add_edge("short", "end").add_edge("longer", "end").compile(), {})

    assert outline(run) == ["input", "long short", "end longer", "end"]


def test_a_join_and_a_deferred_node_both_wait():
    joined = uneven().add_edge(["short", "longer"], "end").compile()
    deferred = uneven(defer=True).add_edge("short", "end").compile()

    for graph in joined, deferred:
        run = sl.trace(graph, {})
        assert outline(run) == ["input", "long short", "longer", "end"]
        assert run.steps[3].tasks[0].read["log"] == ["long", "short", "longer"]


def test_each_send_is_a_task_that_reads_its_payload_and_merges_in_the_order_sent():
    def deal(state):
        return [Send("work", {"job": number}) for number in range(12, 0, -1)]

    builder = StateGraph(Ledger).add_node("work", lambda job: {"log": [job["job"]]})
    run = sl.trace(builder.add_conditional_edges(START, deal).compile(), {})

    assert run.steps[0].tasks[0].routes[0].chose == deal({})
    assert [(each.sent, each.read) for each in run.steps[1].tasks] == [(True, {"job": n}) for n in range(12, 0, -1)]
    assert [merge.right[0] for merge in run.steps[1].merges] == run.output["log"] == list(range(12, 0, -1))


def test_a_command_writes_and_chooses_the_next_node():
    command = Command(update={"spent": 2, "stray": 1}, goto="pay")
    run = sl.trace(chain(order=lambda state: command).add_node("pay", says("paid")).compile(), {})

    (order,) = run.steps[1].tasks
    assert (order.returned, order.writes, order.dropped) == (command, (("spent", 2),), {"stray": 1})
    assert outline(run) == ["input", "order", "pay"]


def test_a_router_in_a_loop_reads_its_nodes_write():
    def enough(state):
        return "stop" if state["spent"] > 1 else "more"

    builder = chain(buy=lambda state: {"spent": 1}).add_conditional_edges("buy", enough, {"stop": END, "more": "buy"})
    run = sl.trace(builder.compile(), {})

    routes = [(r.router, r.read["spent"], r.chose) for step in run.steps for r in step.tasks[0].routes]
    assert routes == [("enough", 1, "more"), ("enough", 2, "stop")]


def test_a_router_that_raises_fails_its_nodes_task():
    run = sl.trace(chain(buy=says("x")).add_conditional_edges("buy", fails).compile(), {})

    (buy,) = run.steps[1].tasks
    assert (buy.error, buy.returned, buy.routes[0].chose) == (run.error, {"log": ["x"]}, sl.ABSENT)
    assert run.steps[1].state["log"] == []


def test_retries_are_counted_and_only_the_last_attempt_writes():
    outcomes = iter([fails, fails, says("at last")])
    policy = RetryPolicy(initial_interval=0, jitter=False, retry_on=ValueError)
    run = sl.trace(alone("flaky", lambda state: next(outcomes)(state), retry_policy=policy).compile(), {})

    (flaky,) = run.steps[1].tasks
    assert (flaky.attempts, flaky.error, flaky.writes) == (3, None, (("log", ["at last"]),))


@needs_feature("error_handler")
def test_an_error_handler_is_a_task_of_the_step_whose_node_failed():
    builder = alone("pay", fails, error_handler=lambda state: Command(update={"log": ["sorry"]}, goto="leave"))
    run = sl.trace(builder.add_node("leave", says("left")).compile(), {})

    pay, handler = run.steps[1].tasks
    assert outline(run) == ["input", "pay __error_handler__pay", "leave"]
    assert (str(pay.error), handler.error, handler.sent, run.error) == ("The till is shut", None, False, None)
    assert merges(run.steps[1]) == [("__error_handler__pay", [], ["sorry"], ["sorry"], "reduce")]
    assert run.fork(1, {"log": []}).output["log"] == ["left"]


def test_a_failed_step_keeps_its_finished_sibling_for_the_next_turn():
    finished, outcomes = threading.Event(), iter([fails, says("paid")])

    def pay(state):
        assert finished.wait(10)
        return next(outcomes)(state)

    builder = abreast(order=says("ordered"), pay=pay).add_conditional_edges("order", lambda s: finished.set() or END)
    run = sl.trace(builder.compile(InMemorySaver()), {})
    again = run.then(None)

    order, payment = run.steps[1].tasks
    assert (order.writes, order.error, payment.error) == ((("log", ["ordered"]),), None, run.error)
    assert (run.output, run.steps[1].merges, run.steps[1].state["log"]) == (None, (), [])
    assert outline(again) == ["input", "order pay: failed", "input", "order pay"]
    assert [(each.carried_over, each.attempts) for each in again.steps[3].tasks] == [(True, 0), (False, 1)]
    assert (again.error, again.output["log"]) == (None, ["ordered", "paid"])


def test_turns_after_an_error_do_not_run():
    assert outline(sl.trace(chain(pay=fails).compile(), {}, {})) == ["input", "pay: failed"]


def test_langgraphs_own_recursion_limit_is_the_runs_error():
    run = sl.trace(chain(a=says("a")).add_edge("a", "a").compile(), {}, config={"recursion_limit": 3})

    assert type(run.error) is GraphRecursionError
    assert run.steps[-1].state["log"] == ["a"] * 3


@pytest.mark.parametrize("nested", [False, True])
def test_a_cache_is_read_and_never_written(nested):
    calls, cache = [], InMemoryCache()
    graph = alone("look", lambda state: calls.append(1) or {"spent": 1}, cache_policy=CachePolicy()).compile(
        cache=cache
    )
    graph = chain(inner=graph).compile() if nested else graph

    def looks(run):
        tasks = [step.tasks[0] for step in run.steps if step.nodes]
        tasks = [each.subgraph.steps[1].tasks[0] for each in tasks] if nested else tasks
        return [(each.cached, each.attempts, each.writes) for each in tasks]

    assert looks(sl.trace(graph, {}, {})) == [(False, 1, (("spent", 1),)), (True, 0, (("spent", 1),))]
    graph.invoke({})
    assert len(calls) == 2
    assert looks(sl.trace(graph, {})) == [(True, 0, (("spent", 1),))]


def test_a_node_may_call_functional_tasks():
    double = task(lambda number: number * 2)
    graph = chain(a=lambda state: {"spent": double(2).result()}, b=says("b")).compile(InMemorySaver())
    run = sl.trace(graph, {})

    assert merges(run.steps[1]) == [("a", 0, 4, 4, "reduce")]
    assert run.fork(1).output == run.output


async def slowly(state):
    await asyncio.sleep(0)
    return {"log": ["slow"]}


def test_async_nodes_and_routers_are_traced_even_while_a_loop_is_running():
    async def route(state):
        return END

    async def cell():
        return sl.trace(abreast(a=slowly, b=says("b")).add_conditional_edges("a", route).compile(), {})

    run = asyncio.run(cell())

    assert merges(run.steps[1]) == [
        ("a", [], ["slow"], ["slow"], "reduce"),
        ("b", ["slow"], ["b"], ["slow", "b"], "reduce"),
    ]
    assert run.steps[1].tasks[0].routes[0].read["log"] == ["slow"]


def test_atrace_runs_nodes_on_the_callers_loop():
    async def cell():
        loop = asyncio.get_running_loop()

        async def where(state):
            return {"log": [asyncio.get_running_loop() is loop]}

        return await sl.atrace(chain(where=where).compile(), {})

    assert asyncio.run(cell()).output["log"] == [True]


@needs_feature("timeout")
def test_a_node_that_times_out_has_the_timeout_as_its_error():
    async def dawdle(state):
        await asyncio.sleep(60)

    run = sl.trace(alone("dawdle", dawdle, timeout=0.01).compile(), {})

    assert isinstance(run.error, errors.NodeTimeoutError)
    assert run.steps[1].tasks[0].error is run.error
