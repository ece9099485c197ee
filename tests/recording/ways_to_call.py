"""Each way in which a node can ask a chat model. All give the pieces of text in which the reply came."""

import inspect

from langchain_core.messages import HumanMessage


async def ainvoke(model, text):
    return [(await model.ainvoke(text)).text]


async def abatch(model, text):
    return [reply.text for reply in await model.abatch([text])]


async def astream(model, text):
    return [chunk.text async for chunk in model.astream(text)]


async def astream_events(model, text):
    stream = await model.astream_events(text, version="v3")
    return [piece async for piece in stream.text]


WAYS = {
    "invoke": lambda model, text: [model.invoke(text).text],
    "batch": lambda model, text: [reply.text for reply in model.batch([text])],
    "generate": lambda model, text: [model.generate([[HumanMessage(text)]]).generations[0][0].text],
    "stream": lambda model, text: [chunk.text for chunk in model.stream(text)],
    "stream_events": lambda model, text: list(model.stream_events(text, version="v3").text),
    "ainvoke": ainvoke,
    "abatch": abatch,
    "astream": astream,
    "astream_events": astream_events,
}


def node_calling(model, way):
    """A node that sends the state's note, or "hello", and logs the pieces of the reply."""
    ask = WAYS[way]

    def node(state):
        return {"log": ask(model, state.get("note", "hello"))}

    async def async_node(state):
        return {"log": await ask(model, state.get("note", "hello"))}

    return async_node if inspect.iscoroutinefunction(ask) else node
