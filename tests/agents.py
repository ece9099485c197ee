"""Stock agents of LangChain on scripted models, each with the inputs of a short conversation.

Every script decides by the messages that it receives, so an agent can be run any number of times.
"""

from dataclasses import dataclass

from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    SummarizationMiddleware,
    TodoListMiddleware,
    ToolCallLimitMiddleware,
)
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from tests.scripted import ScriptedModel, asks_for


@dataclass(frozen=True)
class Agent:
    """A graph that has a checkpointer, the turns to give it, and the models that it calls."""

    graph: object
    inputs: tuple
    models: tuple

    def calls_made(self):
        """How many times a model has really been called."""
        return sum(len(model.log) for model in self.models)

    def invoke(self, thread="one"):
        """Give the graph every turn, as its own program would. Return the last output."""
        for given in self.inputs:
            output = self.graph.invoke(given, {"configurable": {"thread_id": thread}})
        return output


def user_says(text):
    return {"messages": [("user", text)]}


def uses_tools(*uses, answer="Done."):
    """A model that calls these (tool, arguments) one by one after each question, and then answers."""

    def script(messages):
        asked_at = max(index for index, message in enumerate(messages) if message.type == "human")
        used = [call["name"] for message in messages[asked_at:] for call in getattr(message, "tool_calls", ())]
        for name, arguments in uses:
            if name not in used:
                return asks_for(name, **arguments)
        return answer

    return ScriptedModel(script=script)


@tool
def weather(city: str) -> str:
    """Today's weather in a city."""
    return f"It is raining in {city}."


@tool
def book(city: str) -> str:
    """Book a train to a city."""
    return f"Booked a train to {city}."


WEATHER = ("weather", {"city": "Oslo"})
BOOK = ("book", {"city": "Oslo"})
PLAN = ("write_todos", {"todos": [{"content": "Book the train", "status": "in_progress"}]})
QUESTION = user_says("Plan a trip to Oslo.")
FOLLOW_UP = user_says("Do the same for tomorrow.")
APPROVAL = Command(resume={"decisions": [{"type": "approve"}]})


def travel_agent(model, *middleware, inputs=(QUESTION, FOLLOW_UP), other_models=()):
    graph = create_agent(
        model, [weather, book], system_prompt="You plan trips.", middleware=middleware, checkpointer=InMemorySaver()
    )
    return Agent(graph, inputs, (model, *other_models))


def plain_agent():
    return travel_agent(uses_tools(WEATHER, BOOK))


def agent_that_asks_first():
    approving = HumanInTheLoopMiddleware({"book": True})
    return travel_agent(uses_tools(WEATHER, BOOK), approving, inputs=(QUESTION, APPROVAL, FOLLOW_UP, APPROVAL))


def agent_that_summarises():
    summariser = ScriptedModel(script=lambda messages: "A trip to Oslo is booked.", model_name="summariser")
    summarising = SummarizationMiddleware(summariser, trigger=("messages", 7), keep=("messages", 1))
    return travel_agent(uses_tools(WEATHER, BOOK), summarising, other_models=[summariser])


def agent_with_a_todo_list():
    return travel_agent(uses_tools(PLAN, BOOK), TodoListMiddleware())


def agent_with_call_limits():
    """Its model never stops asking for the weather, so the limits end each turn."""
    model = ScriptedModel(script=lambda messages: asks_for("weather", city="Oslo"))
    return travel_agent(model, ModelCallLimitMiddleware(run_limit=3), ToolCallLimitMiddleware(run_limit=2))


def agent_with_a_model_in_a_tool():
    poet = ScriptedModel(model_name="poet")

    @tool
    def poem(about: str) -> str:
        """Write a poem."""
        return poet.invoke(f"a poem about {about}").text

    model = uses_tools(("poem", {"about": "Oslo"}))
    return Agent(create_agent(model, [poem], checkpointer=InMemorySaver()), (QUESTION,), (model, poet))


STOCK_AGENTS = [
    plain_agent,
    agent_that_asks_first,
    agent_that_summarises,
    agent_with_a_todo_list,
    agent_with_call_limits,
    agent_with_a_model_in_a_tool,
]
