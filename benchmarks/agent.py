"""What recording costs on a stock `create_agent` with middleware. Its model is scripted, and so takes no time."""

from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, TodoListMiddleware, ToolCallLimitMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from timing import Measured, least_seconds, report

import statelab as sl

LOOKUPS = 10


@tool
def price_of(item: str) -> str:
    """Look up the price of an item."""
    return f"{item} costs 3 euros."


class Shopper(BaseChatModel):
    """Looks up one price after another, and then answers."""

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **options: Any) -> "Shopper":
        return self

    def _generate(self, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any) -> ChatResult:
        done = sum(isinstance(message, ToolMessage) for message in messages)
        if done < LOOKUPS:
            call = {"name": "price_of", "args": {"item": f"Item {done}"}, "id": f"call_{done}"}
            reply = AIMessage("", tool_calls=[call])
        else:
            reply = AIMessage("Each of them costs 3 euros.")
        return ChatResult(generations=[ChatGeneration(message=reply)])


def shopping_agent() -> Any:
    limit = 2 * LOOKUPS
    middleware = [
        TodoListMiddleware(),
        ModelCallLimitMiddleware(run_limit=limit),
        ToolCallLimitMiddleware(run_limit=limit),
    ]
    return create_agent(Shopper(), [price_of], system_prompt="You look up prices.", middleware=middleware)


def question() -> dict[str, Any]:
    return {"messages": [("user", "What do the items on my list cost?")]}


def measure() -> list[Measured]:
    agent = shopping_agent()

    def traced() -> sl.Trace:
        return sl.trace(agent, question())

    def recorded() -> sl.Trace:
        with sl.record() as runs:
            agent.invoke(question())
        return runs[0]

    for run in (traced(), recorded()):
        calls = sum(len(task.calls) for step in run.steps for task in step.tasks)
        if run.error or calls != LOOKUPS + 1:
            raise RuntimeError(f"The agent's run was not recorded whole: {run} has {calls} model calls.")
    tracing, recording, plain = least_seconds(traced, recorded, lambda: agent.invoke(question()), repeats=15)
    return [
        Measured("trace, create_agent with 3 middlewares", tracing, plain, 1.25),
        Measured("record, create_agent with 3 middlewares", recording, plain, 1.25),
    ]


if __name__ == "__main__":
    raise SystemExit(report(measure()))
