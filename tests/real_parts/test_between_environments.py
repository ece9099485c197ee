"""A program is recorded in a project's environment, and its file is opened and diagnosed in this one.

STATELAB_PROJECT_ENVIRONMENT names the folder of an environment that has LangGraph 1.1, LangChain and the tool.
"""

import os
import shutil
import subprocess

import pytest

import statelab as sl
from statelab.recording import versions

# It knows nothing of statelab. Its middleware has two faults: a misspelt key, and a total that is added to itself.
AGENT = '''
import operator
from importlib.metadata import version
from typing import Annotated

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import after_model
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver

class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self

class Trip(AgentState):
    spent: Annotated[int, operator.add]

def weather(city: str) -> str:
    """Today's weather in a city."""
    return f"It is raining in {city}."

@after_model(state_schema=Trip)
def charge(state, runtime):
    return {"spent": state["spent"] + 3, "spnet": 3}

asking = AIMessage("", tool_calls=[{"name": "weather", "args": {"city": "Oslo"}, "id": "call_1"}])
model = Model(messages=iter([asking, "Take a coat.", "Goodbye."]))
agent = create_agent(model, [weather], middleware=[charge], checkpointer=InMemorySaver())
print(version("langgraph"))
for question in ["What should I wear in Oslo?", "Thank you."]:
    state = agent.invoke({"messages": [("user", question)]}, {"configurable": {"thread_id": "trip"}})
    print(state["messages"][-1].content, state["spent"])
'''


def run_in_project(folder, program, *arguments):
    environment = os.environ.get("STATELAB_PROJECT_ENVIRONMENT")
    if not environment:
        pytest.skip("STATELAB_PROJECT_ENVIRONMENT is not set. `.ci/environments parts` sets it.")
    path = shutil.which(program, path=os.path.join(environment, "Scripts" if os.name == "nt" else "bin"))
    assert path, f"{environment} has no {program}."
    # Without PYTHONPATH, the command is the one that is installed there.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run([path, *arguments], cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_an_unchanged_agent_is_recorded_on_langgraph_1_1_and_diagnosed_here(tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    plain = run_in_project(tmp_path, "python", "agent.py")
    recorded = run_in_project(tmp_path, "statelab", "record", "-o", "run.json", "agent.py")
    (tmp_path / "agent.py").unlink()

    version, *answers = plain.stdout.splitlines()
    assert version.startswith("1.1.") and not versions.INSTALLED_VERSION.startswith("1.1.")
    assert answers == ["Take a coat. 9", "Goodbye. 21"]
    assert recorded.stdout == plain.stdout

    run = sl.load(tmp_path / "run.json")
    said = ["What should I wear in Oslo?", "", "It is raining in Oslo.", "Take a coat.", "Thank you.", "Goodbye."]
    assert [message.content for message in run.output["messages"]] == said
    assert [len(call.messages) for step in run.steps for task in step.tasks for call in task.calls] == [1, 3, 5]

    findings = sl.diagnose(run)
    assert {(each.kind, each.field) for each in findings} == {("dropped_key", "spnet"), ("echoed_state", "spent")}
    assert str(findings) in recorded.stderr
    assert "spent" in sl.timeline(run).to_svg()
