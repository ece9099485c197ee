"""Threads that PostgreSQL holds, read with and without a loop."""

import asyncio
import random
from contextlib import closing

import pytest
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.types import Command
from tests.recording.generated import Built, make_spec
from tests.recording.graphs import asks, chain, outline, says, thread
from tests.recording.test_generated_graphs import converse, play
from tests.recording.threads.agreement import facts, has_simple_resumes

import statelab as sl


def test_generated_graphs_threads_agree_with_their_traces(postgres):
    specs = [make_spec(random.Random(number)) for number in range(30)]
    with PostgresSaver.from_conn_string(postgres) as saver:
        saver.setup()
        for spec in (spec for spec in specs if spec.saver and not spec.is_async):
            with closing(Built(spec)) as traced, closing(Built(spec)) as plain:
                watched, inputs = converse(traced)
                saver.delete_thread("one")
                plain.graph = plain.graph.copy({"checkpointer": saver})
                play(plain, inputs)

                read = sl.from_thread(plain.graph, plain.config)

                is_exact = has_simple_resumes(watched) and not watched.error
                assert facts(read, ["marks"], is_exact) == facts(watched, ["marks"], is_exact)


def test_the_async_checkpointer_gives_subgraphs_updates_and_branches(postgres):
    async def talk():
        async with AsyncPostgresSaver.from_conn_string(postgres) as saver:
            await saver.setup()
            graph = chain(a=says("a"), inner=chain(b=asks("Sure?")).compile()).compile(saver)
            await graph.ainvoke({}, thread())
            await graph.ainvoke(Command(resume="yes"), thread())
            first = await sl.afrom_thread(graph, thread())
            start = {"thread_id": "one", "checkpoint_ns": "", "checkpoint_id": first.steps[1].checkpoint_id}
            await graph.aupdate_state({"configurable": start}, {"note": "other"})
            with pytest.raises(TypeError, match="afrom_thread"):
                sl.from_thread(graph, thread())
            return first, await sl.afrom_thread(graph, thread())

    first, second = asyncio.run(talk())

    assert outline(first) == ["input", "a", "inner: paused", "input", "inner"]
    assert outline(first.steps[-1].tasks[0].subgraph) == ["input", "b"]
    assert (second.steps[-1].source, second.output["note"]) == ("update_state", "other")
    assert [branch.checkpoint_id for branch in second.branches] == [first.steps[-1].checkpoint_id]
