"""A chat model for tests, whose replies follow a script, and which notes how it was called."""

import json
import re
from collections.abc import Callable
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field


def echo(messages):
    return f"You said {messages[-1].text}"


class ScriptedModel(BaseChatModel):
    """`script` receives the messages, and returns a text or a message. `log` has an entry for each real call."""

    script: Callable = echo
    model_name: str = "scripted"
    temperature: float = 0
    log: list = Field(default_factory=list, exclude=True)

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], **options)

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.log.append("generate")
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages))])

    def _stream(self, messages, stop=None, run_manager=None, **options):
        self.log.append("stream")
        reply = self._reply(messages)
        for word in re.findall(r"\S+\s*", reply.text):
            yield ChatGenerationChunk(message=AIMessageChunk(word))
        for index, call in enumerate(reply.tool_calls):
            piece = {"name": call["name"], "args": json.dumps(call["args"]), "id": call["id"], "index": index}
            yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=[piece]))

    def _reply(self, messages):
        reply = self.script(messages)
        return AIMessage(reply) if isinstance(reply, str) else reply


def asks_for(tool, /, **arguments):
    """A reply that calls a tool. As with a real model, the id is new each time."""
    return AIMessage("", tool_calls=[{"name": tool, "args": arguments, "id": f"call_{uuid4().hex}"}])


def calls_of(run):
    """Every model call of a trace, in subgraphs too."""
    found = []
    for step in run.steps:
        for task in step.tasks:
            found += task.calls
            for subgraph in task.subgraphs:
                found += calls_of(subgraph)
    return found
