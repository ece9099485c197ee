"""Runs of real size, each with something in it that a picture must not hide."""

import operator
from functools import cache
from types import SimpleNamespace
from typing import Annotated, TypedDict

from langchain.agents.middleware import ModelCallLimitMiddleware, TodoListMiddleware, ToolCallLimitMiddleware
from langgraph.graph import END, START, StateGraph
from tests.agents import BOOK, PLAN, WEATHER, travel_agent, uses_tools

import statelab as sl
from statelab.drawing.scenes import Text


@cache
def agent_run():
    """Two turns and 48 steps, most of which are middleware."""
    limits = ModelCallLimitMiddleware(run_limit=30), ToolCallLimitMiddleware(run_limit=20)
    agent = travel_agent(uses_tools(PLAN, WEATHER, BOOK), TodoListMiddleware(), *limits)
    return sl.trace(agent.graph, *agent.inputs)


@cache
def long_run(steps=100, fields=20):
    """`docs` is empty after step 52 only, `status` changes in step 63, and `log` doubles in step 81."""
    metrics = [f"metric_{n}" for n in range(fields - 4)]
    named = {"n": int, "status": str, "log": Annotated[list, operator.add], "docs": list}
    schema = TypedDict("Long", {**dict.fromkeys(metrics, int), **named})

    def work(state):
        n = state["n"] + 1
        update = {"n": n, metrics[n % len(metrics)]: n, "docs": [] if n == 52 else list(range(20))}
        if n == 63:
            update["status"] = "failed"
        return update | {"log": state["log"] if n == 81 else [f"item {n}"]}

    builder = StateGraph(schema).add_node(work).add_edge(START, "work")
    builder.add_conditional_edges("work", lambda state: END if state["n"] >= steps else "work")
    return sl.trace(builder.compile(), {"n": 0, "status": "ok"}, max_steps=steps + 1)


def finding(step, field=None, level="warning"):
    return SimpleNamespace(step=step, field=field, level=level)


def words(picture):
    return [shape.text for shape in picture.scene.shapes if isinstance(shape, Text)]
