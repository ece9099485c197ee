"""The runs that the saved page is tested and measured with."""

import operator
from typing import Annotated, TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, TodoListMiddleware, ToolCallLimitMiddleware
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send
from tests.agents import BOOK, PLAN, QUESTION, WEATHER, travel_agent, uses_tools
from tests.graphs import Trip, asking, buying, chain

import statelab as sl

TIMETABLE = (
    "\n".join(f"Train {number:03} leaves from platform {number % 9}.".ljust(49, "-") for number in range(60)) + "!"
)


def six_steps():
    prices = {"coffee": 18, "lunch": 35, "book": 68, "museum": 12, "bus": 4}
    return sl.trace(chain(Trip, **{name: buying(name, price) for name, price in prices.items()}), {"budget": 200})


def agent_of_48_steps():
    middleware = TodoListMiddleware(), ModelCallLimitMiddleware(run_limit=30), ToolCallLimitMiddleware(run_limit=20)
    agent = travel_agent(uses_tools(PLAN, WEATHER, BOOK), *middleware)
    return sl.trace(agent.graph, *agent.inputs)


def thousand_steps():
    """It has 40 fields. Step 700 writes a rare word, and step 850 a misspelt key."""
    meters = {f"meter_{number}": int for number in range(37)}
    state = TypedDict("Meters", {"done": int, "status": str, "log": Annotated[list, operator.add], **meters})

    def read_meter(state):
        step = state["done"] + 1
        update = {"done": step, "log": [f"reading {step}"], f"meter_{step % len(meters)}": step}
        return update | {700: {"status": "overheated"}, 850: {"stauts": "cool"}}.get(step, {})

    builder = StateGraph(state).add_node(read_meter).add_edge(START, "read_meter")
    builder.add_conditional_edges("read_meter", lambda state: END if state["done"] == 999 else "read_meter")
    return sl.trace(builder.compile(), {"done": 0, "status": "ok"}, max_steps=2000)


def long_tool_result():
    @tool
    def timetable(city: str) -> str:
        """Every train to a city."""
        return TIMETABLE

    model = uses_tools(("timetable", {"city": "Oslo"}))
    return sl.trace(create_agent(model, [timetable], system_prompt="You plan trips."), QUESTION)


def eight_subgraphs():
    """They run in one step. The last one has a subgraph in it, which has another."""
    builder = StateGraph(TypedDict("Street", {"log": Annotated[list, operator.add]}))
    shops = {f"shop_{number}": chain(Trip, pay=buying(f"gift {number}", number)) for number in range(7)}
    shops["mall"] = chain(Trip, floor=chain(Trip, kiosk=chain(Trip, pay=buying("stamp", 1))))
    for name, shop in shops.items():
        builder.add_node(name, shop).add_edge(START, name)
    return sl.trace(builder.compile(), {"log": []})


def sends():
    builder = StateGraph(Trip).add_node("plan", lambda state: {"last": "plan"}).add_edge(START, "plan")
    builder.add_node("visit", lambda job: {"spent": job["nights"]})
    jobs = [Send("visit", {"city": "Oslo", "nights": 2}), Send("visit", {"city": "Bergen", "nights": 3})]
    return sl.trace(builder.add_conditional_edges("plan", lambda state: jobs, ["visit"]).compile(), {})


def waiting_join():
    builder = StateGraph(Trip)
    for name in ("tea", "dough", "bread", "serve"):
        builder.add_node(name, lambda state, name=name: {"log": [name]})
    builder.add_edge(START, "tea").add_edge(START, "dough").add_edge("dough", "bread")
    return sl.trace(builder.add_edge(["tea", "bread"], "serve").compile(), {})


def answered_interrupt():
    return sl.trace(asking(InMemorySaver()), {"budget": 200}, Command(resume="Only a bun"))
