"""`sl.record` sees a program's own calls, and the program cannot tell."""

import asyncio
import copy
import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.func import entrypoint
from langgraph.graph import END, MessagesState
from langgraph.pregel import _loop, main
from langgraph.types import Command
from tests.catalogue import CASES, variant
from tests.recording.graphs import abreast, asks, chain, fails, outline, says, thread
from tests.recording.plain import comparable

import statelab as sl
from statelab.recording.recorder import Recorder


def two_steps(**options):
    return chain(a=says("a"), b=says("b", spent=2)).compile(**options)


async def collect(chunks):
    return [chunk async for chunk in chunks]


WAYS = {
    "invoke": lambda graph, given, config: graph.invoke(given, config),
    "stream": lambda graph, given, config: list(graph.stream(given, config)),
    "ainvoke": lambda graph, given, config: asyncio.run(graph.ainvoke(given, config)),
    "astream": lambda graph, given, config: asyncio.run(collect(graph.astream(given, config, stream_mode="values"))),
    "astream_events": lambda graph, given, config: asyncio.run(collect(graph.astream_events(given, config))),
}


def facts(run):
    steps = [
        (step.turn, step.nodes, step.status, step.waiting, dict(step.state), [m.result for m in step.merges])
        for step in run.steps
    ]
    tasks = [(task.read, task.returned, dict(task.dropped)) for step in run.steps for task in step.tasks]
    return comparable([steps, tasks, run.output, run.error])


@pytest.mark.parametrize("name", CASES)
def test_a_recorded_program_gives_the_trace_that_sl_trace_gives(name):
    build, inputs = variant(name, False)
    traced = sl.trace(build(), *inputs)
    graph = build()
    with sl.record() as runs:
        try:
            # Some cases change their input in place, and other tests use the same inputs.
            outputs = [graph.invoke(each, thread()) for each in copy.deepcopy(inputs)]
        except Exception as error:
            assert runs[0].error is error
        else:
            assert comparable(runs[0].output) == comparable(outputs[-1])
    (run,) = runs
    assert facts(run) == facts(traced)
    assert [each.message for each in sl.diagnose(run)] == [each.message for each in sl.diagnose(traced)]


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_calling_is_a_turn_on_the_real_checkpointer(way):
    graph = abreast(a=says("a"), ask=asks("Well?")).compile(checkpointer=InMemorySaver())
    with sl.record() as runs:
        WAYS[way](graph, {}, thread())
        assert [each.value for each in runs[0].output["__interrupt__"]] == ["Well?"]
        WAYS[way](graph, Command(resume="yes"), thread())
    (run,) = runs
    assert outline(run) == ["input", "a ask: paused", "input", "a ask"]
    assert [(step.index, step.turn) for step in run.steps] == [(0, 0), (1, 0), (2, 1), (3, 1)]
    assert run.steps[3].tasks[0].returned == {"log": ["a"]}
    assert run.output == graph.get_state(thread()).values == {"spent": 0, "log": ["a", "yes"]}
    assert run.thread_id == "one"


def talking_graph():
    model = GenericFakeChatModel(messages=iter(["one two three"]))

    def reply(state):
        return {"messages": [model.invoke(state["messages"])]}

    inner = chain(MessagesState, reply=reply).compile()
    builder = chain(MessagesState, inner=inner, count=lambda state: {"messages": ["counted"]})
    return builder.add_conditional_edges("count", lambda state: END).compile(checkpointer=InMemorySaver())


def test_every_event_and_every_streamed_chunk_is_the_same():
    def seen():
        given = {"messages": ["hi"]}
        events = WAYS["astream_events"](talking_graph(), given, thread())
        modes = ["updates", "values", "messages", "tasks", "checkpoints"]
        chunks = talking_graph().stream(given, thread(), stream_mode=modes, subgraphs=True)
        return (
            [(each["event"], each["name"], each["tags"], len(each["parent_ids"])) for each in events],
            [
                (len(path), mode, chunk[0].content if mode == "messages" else list(chunk))
                for path, mode, chunk in chunks
            ],
        )

    plain = seen()
    with sl.record() as runs:
        assert seen() == plain
    assert [len(run.steps[1].tasks[0].subgraph.steps[1].tasks[0].calls) for run in runs] == [1, 1]


def test_there_is_a_trace_for_each_thread_and_for_each_call_without_one():
    saver = InMemorySaver()
    with sl.record() as runs:
        for name in ("one", "two", "one"):
            two_steps(checkpointer=saver).invoke({}, thread(name))
        two_steps(checkpointer=InMemorySaver()).invoke({}, thread("one"))
        two_steps(checkpointer=saver).invoke({}, thread("one"))
        two_steps().batch([{}, {}])
    assert [(run.thread_id, run.output["spent"]) for run in runs] == [
        ("one", 6),
        ("two", 2),
        ("one", 2),
        (None, 2),
        (None, 2),
    ]


def test_calls_on_other_threads_are_recorded_and_kept_apart():
    graph = chain(a=lambda state: {"log": [state["note"]]}).compile(checkpointer=InMemorySaver())

    def converse(name):
        for _ in range(3):
            graph.invoke({"note": name}, thread(name))

    with sl.record() as runs, ThreadPoolExecutor(4) as pool:
        bare = threading.Thread(target=converse, args=["bare"])
        bare.start()
        list(pool.map(converse, "abcdef"))
        bare.join()
    assert {run.thread_id: run.output["log"] for run in runs} == {name: [name] * 3 for name in [*"abcdef", "bare"]}


def test_there_is_no_step_limit_but_langgraphs_own():
    builder = chain(a=says("a", spent=1))
    graph = builder.add_conditional_edges("a", lambda state: "a" if state["spent"] < 600 else END).compile()
    with sl.record() as runs:
        graph.invoke({}, {"recursion_limit": 1000})
        with pytest.raises(GraphRecursionError) as raised:
            graph.invoke({}, {"recursion_limit": 5})
    assert len(runs[0].steps) == 601
    assert (runs[1].error, runs[1].output) == (raised.value, None)


def test_an_error_reaches_the_program_and_the_trace_survives_it():
    with pytest.raises(ValueError, match="shut") as raised, sl.record() as runs:
        chain(a=says("a"), b=fails).compile().invoke({})
    assert outline(runs[0]) == ["input", "a", "b: failed"]
    assert runs[0].error is raised.value


def test_a_stream_that_is_left_early_runs_and_saves_no_more_than_it_would():
    def leave_early():
        graph = two_steps(checkpointer=InMemorySaver())
        for _ in graph.stream({}, thread()):
            break
        gc.collect()
        return [(each.values, each.next) for each in graph.get_state_history(thread())]

    plain = leave_early()
    with sl.record() as runs:
        assert leave_early() == plain
    (last_saved, next_nodes), last = plain[0], runs[0].steps[-1]
    assert (last.status, last.state, last.nodes) == ("stopped", last_saved, next_nodes)
    assert runs[0].error is None and not sl.diagnose(runs[0])


def test_a_cancelled_call_is_stopped_and_not_failed():
    async def slow(state):
        await asyncio.sleep(60)

    with sl.record() as runs, pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(chain(slow=slow).compile().ainvoke({}), 0.5))
    assert outline(runs[0]) == ["input", "slow: stopped"]
    assert runs[0].error is None


def test_a_stream_that_outlives_the_block_finishes_and_langgraph_is_then_as_it_was():
    before = main.SyncPregelLoop, main.AsyncPregelLoop, _loop.apply_writes
    with sl.record() as runs:
        chunks = two_steps().stream({})
        next(chunks)
    two_steps().invoke({})
    assert list(chunks) == [{"b": {"log": ["b"], "spent": 2}}]
    assert [outline(run) for run in runs] == [["input", "a", "b"]]
    assert (main.SyncPregelLoop, main.AsyncPregelLoop, _loop.apply_writes) == before


def test_recordings_can_overlap_and_leave_out_what_sl_trace_runs():
    with sl.record() as outer:
        two_steps().invoke({"spent": 1})
        with sl.record() as inner:
            two_steps().invoke({"spent": 2})
            assert sl.trace(two_steps(), {}).output["spent"] == 2
    assert [run.output["spent"] for run in outer] == [3, 4]
    assert [run.output["spent"] for run in inner] == [4]


def test_the_functional_api_runs_and_is_said_not_to_be_recorded():
    @entrypoint()
    def double(number):
        return 2 * number

    @entrypoint()
    def uses_a_graph(given):
        return two_steps().invoke(given)["log"]

    with sl.record() as runs:
        assert double.invoke(4) == 8
        with pytest.raises(IndexError, match="No graph was recorded. A functional-API"):
            runs[0]
        assert uses_a_graph.invoke({}) == ["a", "b"]
    assert [outline(run) for run in runs] == [["input", "a", "b"]]


@pytest.mark.parametrize("method", ["entering", "entered", "starting", "_watch", "_merged", "leaving"])
def test_a_failure_of_the_recorder_is_reported_and_does_not_reach_the_program(method, monkeypatch):
    def broken(*args):
        raise RuntimeError("oops")

    with sl.record() as runs:
        monkeypatch.setattr(Recorder, method, broken)
        assert two_steps().invoke({}) == {"spent": 2, "log": ["a", "b"]}
    assert "statelab failed with RuntimeError: oops" in repr(runs)


def test_a_recorded_trace_says_why_it_cannot_be_forked():
    with sl.record() as runs:
        two_steps().invoke({})
    with pytest.raises(ValueError, match="Use sl.trace"):
        runs[0].fork(1)


def test_another_tools_patches_are_used_and_kept(monkeypatch):
    seen, apply_writes = [], _loop.apply_writes

    class SpyLoop(main.SyncPregelLoop):
        def after_tick(self):
            seen.append("tick")
            super().after_tick()

    def spy(*args, **options):
        seen.append("merge")
        return apply_writes(*args, **options)

    sl.trace(two_steps(), {})
    monkeypatch.setattr(main, "SyncPregelLoop", SpyLoop)
    monkeypatch.setattr(_loop, "apply_writes", spy)
    two_steps().invoke({})
    plain, seen[:] = seen.copy(), []
    assert outline(sl.trace(two_steps(), {})) == ["input", "a", "b"]
    assert seen == plain
    assert (main.SyncPregelLoop, _loop.apply_writes) == (SpyLoop, spy)


def test_a_patch_made_during_a_recording_is_kept(monkeypatch):
    monkeypatch.setattr(_loop, "apply_writes", _loop.apply_writes)
    with sl.record():
        ours = _loop.apply_writes
        _loop.apply_writes = theirs = lambda *args: ours(*args)
    assert _loop.apply_writes is theirs
    assert [len(step.merges) for step in sl.trace(two_steps(), {}).steps] == [0, 1, 2]
