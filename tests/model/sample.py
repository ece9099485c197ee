"""The run in format_1.json, which was saved with `redact=["card"]`. That file must open in every later release."""

import operator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, TypedDict

from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph, add_messages
from langgraph.types import Command, Send, interrupt

import statelab as sl


@dataclass
class Stop:
    city: str
    day: date


class Bill(TypedDict):
    total: Annotated[Decimal, operator.add]


class Approval(TypedDict):
    approved: bool


class Trip(Bill, Approval):
    messages: Annotated[list, add_messages]
    card: str
    stop: Stop


def plan(state):
    fares = [Send("price", {"fare": Decimal("12.50")})] * 2
    return Command(update={"messages": [AIMessage("Two stops.")]}, goto=fares)


def price(ticket):
    return {"total": ticket["fare"]}


def ask(state):
    return {"approved": interrupt({"pay": state["total"]}), "stop": Stop("Oslo", date(2024, 5, 17))}


def pay(state):
    return {"receipt": state["bank"]}


def sample_run():
    inner = StateGraph(Trip, input_schema=Bill, output_schema=TypedDict("Answer", {"approved": bool, "stop": Stop}))
    approve = inner.add_node(ask).add_edge(START, "ask").compile()
    builder = StateGraph(Trip).add_node(plan).add_sequence([price, ("approve", approve), pay])
    graph = builder.add_edge(START, "plan").compile(checkpointer=InMemorySaver())
    return sl.trace(graph, {"card": "4000-1234", "messages": ["My card is 4000-1234"]}, Command(resume=True))
