"""Hand over a recorded reply as the model would, so that callbacks and readers of a stream get it too."""

from collections.abc import AsyncGenerator, Generator, Sequence
from typing import Any

from langchain_core.callbacks import AsyncCallbackManager, CallbackManager
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk, ChatResult, LLMResult
from langchain_core.runnables import ensure_config

from statelab.model.copying import freeze
from statelab.recording.forking.requests import Request


def as_one_chunk(result: ChatResult) -> ChatGenerationChunk:
    """A whole reply, for a callback that listens for tokens."""
    message = result.generations[0].message
    parts = {name: value for name, value in message if name in AIMessage.model_fields and name != "type"}
    return ChatGenerationChunk(message=AIMessageChunk(**freeze(parts), chunk_position="last"))


def repeat_chunks(request: Request, config: Any, chunks: Sequence[Any]) -> Generator[Any]:
    """What `stream` does, with recorded chunks."""
    manager, arguments = _callbacks(CallbackManager, request, config)
    (run,) = manager.on_chat_model_start(**arguments)
    try:
        for chunk in freeze(chunks):
            run.on_llm_new_token(chunk.content, chunk=ChatGenerationChunk(message=chunk))
            yield chunk
    except BaseException as error:
        run.on_llm_error(error)
        raise
    run.on_llm_end(_result(chunks))


async def arepeat_chunks(request: Request, config: Any, chunks: Sequence[Any]) -> AsyncGenerator[Any]:
    """What `astream` does, with recorded chunks."""
    manager, arguments = _callbacks(AsyncCallbackManager, request, config)
    (run,) = await manager.on_chat_model_start(**arguments)
    try:
        for chunk in freeze(chunks):
            await run.on_llm_new_token(chunk.content, chunk=ChatGenerationChunk(message=chunk))
            yield chunk
    except BaseException as error:
        await run.on_llm_error(error)
        raise
    await run.on_llm_end(_result(chunks))


def repeat_events(events: Sequence[Any], stream: Any, run: Any) -> Generator[Any]:
    """What `stream_events` does, with recorded events."""
    for event in freeze(events):
        stream.dispatch(event)
        run.on_stream_event(event)
        yield event


async def arepeat_events(events: Sequence[Any], stream: Any, run: Any) -> AsyncGenerator[Any]:
    """What `astream_events` does, with recorded events."""
    for event in freeze(events):
        stream.dispatch(event)
        await run.on_stream_event(event)
        yield event


def joined(chunks: Sequence[Any]) -> Any:
    """The chunks of a stream as one chunk."""
    first, *others = chunks
    return first + others if others else first


def _result(chunks: Sequence[Any]) -> LLMResult:
    return LLMResult(generations=[[ChatGenerationChunk(message=freeze(joined(chunks)))]])


def _callbacks(kind: Any, request: Request, config: Any) -> tuple[Any, dict[str, Any]]:
    """The callback manager of a call, and the arguments with which it announces the call."""
    config = ensure_config(config)
    model: BaseChatModel = request.model
    manager = kind.configure(
        inheritable_callbacks=config.get("callbacks"),
        local_callbacks=model.callbacks,
        verbose=model.verbose,
        inheritable_tags=config.get("tags"),
        local_tags=model.tags,
        inheritable_metadata={**config.get("metadata", {}), **request.settings["standard"]},
        local_metadata=model.metadata,
    )
    arguments = {
        "serialized": model._serialized,
        "messages": [freeze(list(request.messages))],
        "invocation_params": model._get_invocation_params(**freeze(request.settings["options"])),
        "name": config.get("run_name"),
        "run_id": config.get("run_id"),
    }
    return manager, arguments
