"""Teams of agents from deepagents, langgraph-supervisor and langgraph-swarm, on scripted models."""

from deepagents import create_deep_agent
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph_supervisor import create_supervisor
from langgraph_swarm import create_handoff_tool, create_swarm
from tests.agents import BOOK, FOLLOW_UP, QUESTION, WEATHER, Agent, book, uses_tools, weather


def deep_agent():
    """It writes a file, and gives a task to a sub-agent."""
    forecaster = uses_tools(WEATHER, answer="Take an umbrella.")
    lead = uses_tools(
        ("write_file", {"file_path": "/plan.md", "content": "Go to Oslo."}),
        ("task", {"subagent_type": "forecaster", "description": "Find the weather in Oslo."}),
    )
    sub_agent = {
        "name": "forecaster",
        "description": "Finds the weather.",
        "system_prompt": "You find the weather.",
        "tools": [weather],
        "model": forecaster,
    }
    graph = create_deep_agent(lead, subagents=[sub_agent], checkpointer=InMemorySaver())
    return Agent(graph, (QUESTION, FOLLOW_UP), (lead, forecaster))


def supervised_team():
    forecaster = uses_tools(WEATHER, answer="Take an umbrella.")
    booker = uses_tools(BOOK, answer="The train is booked.")
    lead = uses_tools(("transfer_to_forecaster", {}), ("transfer_to_booker", {}))
    members = [create_agent(forecaster, [weather], name="forecaster"), create_agent(booker, [book], name="booker")]
    graph = create_supervisor(members, model=lead).compile(checkpointer=InMemorySaver())
    return Agent(graph, (QUESTION, FOLLOW_UP), (lead, forecaster, booker))


def swarm():
    forecaster = uses_tools(WEATHER, ("transfer_to_booker", {}))
    booker = uses_tools(BOOK, answer="The train is booked.")
    members = [
        create_agent(forecaster, [weather, create_handoff_tool(agent_name="booker")], name="forecaster"),
        create_agent(booker, [book, create_handoff_tool(agent_name="forecaster")], name="booker"),
    ]
    graph = create_swarm(members, default_active_agent="forecaster").compile(checkpointer=InMemorySaver())
    return Agent(graph, (QUESTION, FOLLOW_UP), (forecaster, booker))


TEAMS = [deep_agent, supervised_team, swarm]
