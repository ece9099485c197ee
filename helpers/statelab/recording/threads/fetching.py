"""Fetch a thread's checkpoints from a checkpointer, and leave the checkpointer as it was."""

import asyncio
import copy
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.memory import InMemorySaver

from statelab.recording import versions
from statelab.recording.threads.saved_checkpoints import SavedThread


def fetch(saver: BaseCheckpointSaver[Any], thread_id: str) -> SavedThread:
    """Every checkpoint of the thread, in all namespaces."""
    saver = _safe_to_read(saver, thread_id)
    advice = f"{type(saver).__name__} can only be read asynchronously. Use `await sl.afrom_thread(graph, config)`."
    loop = getattr(saver, "loop", None)
    if isinstance(loop, asyncio.AbstractEventLoop) and not loop.is_running():
        # The checkpointer would pass the request to its loop, and wait for ever.
        raise TypeError(advice)
    try:
        listed = list(saver.list({"configurable": {"thread_id": thread_id}}))
    except (NotImplementedError, asyncio.InvalidStateError) as error:
        raise TypeError(advice) from error
    for each, name, pointer in _transcript_pointers(listed):
        _put_transcript(each, name, saver.get_transcript(config=each.config, ref=pointer))
    return SavedThread(listed)


async def afetch(saver: BaseCheckpointSaver[Any], thread_id: str) -> SavedThread:
    """As `fetch`, on the running loop. A checkpointer that has no async methods is read by its ordinary ones."""
    saver = _safe_to_read(saver, thread_id)
    try:
        listed = [each async for each in saver.alist({"configurable": {"thread_id": thread_id}})]
    except NotImplementedError:
        return fetch(saver, thread_id)
    for each, name, pointer in _transcript_pointers(listed):
        _put_transcript(each, name, await saver.aget_transcript(config=each.config, ref=pointer))
    return SavedThread(listed)


def _safe_to_read(saver: BaseCheckpointSaver[Any], thread_id: str) -> BaseCheckpointSaver[Any]:
    """An InMemorySaver adds an empty entry for whatever it is asked about, so a copy of it is asked."""
    if not isinstance(saver, InMemorySaver):
        return saver
    view = copy.copy(saver)
    namespaces = dict(saver.storage.get(thread_id, {}))
    view.storage = defaultdict(lambda: defaultdict(dict))
    view.storage[thread_id].update({name: dict(checkpoints) for name, checkpoints in namespaces.items()})
    view.writes = defaultdict(dict)
    for name, checkpoints in view.storage[thread_id].items():
        for checkpoint_id in checkpoints:
            place = thread_id, name, checkpoint_id
            view.writes[place] = dict(saver.writes.get(place, {}))
    return view


def _transcript_pointers(listed: list[CheckpointTuple]) -> Iterator[tuple[CheckpointTuple, str, Any]]:
    """The fields whose messages are stored apart from their checkpoint."""
    for each in listed:
        for name, value in list(each.checkpoint["channel_values"].items()):
            if isinstance(value, versions.TranscriptRef):
                yield each, name, value


def _put_transcript(listed: CheckpointTuple, name: str, transcript: Any) -> None:
    listed.checkpoint["channel_values"][name] = [entry.value for entry in transcript.entries]
