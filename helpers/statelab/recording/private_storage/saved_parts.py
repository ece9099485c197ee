"""Call the reading methods of a user's checkpointer, in their ordinary or their async form.

A stand-in needs both forms of everything that it reads. So its logic is written once, as coroutines that await a
`Reader`. With an ordinary reader they never have to wait, and `finish` runs them without an event loop.
"""

import asyncio
import threading
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from langgraph.checkpoint.base import BaseCheckpointSaver

from statelab.recording.event_loop import wait_for

T = TypeVar("T")

# An event loop that takes longer than this to answer is taken to be blocked by the call that is recording.
_LOOP_ANSWER_SECONDS = 1.0


@dataclass(frozen=True)
class Reader:
    """One way to read one checkpointer."""

    saver: BaseCheckpointSaver[Any]
    is_async: bool

    async def call(self, method: str, *args: Any, **options: Any) -> Any:
        """The result of a method, given by its ordinary name. That of `list` is a list."""
        if self.is_async:
            with suppress(NotImplementedError):
                return await self._call_async(method, *args, **options)
        elif _waits_for_a_blocked_loop(self.saver):
            return wait_for(self._call_async(method, *args, **options))
        result = getattr(self.saver, method)(*args, **options)
        return list(result) if method == "list" else result

    async def _call_async(self, method: str, *args: Any, **options: Any) -> Any:
        result = getattr(self.saver, f"a{method}")(*args, **options)
        if method == "list":
            return [saved async for saved in result]
        return await result


def finish(work: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that awaits nothing but an ordinary reader."""
    try:
        work.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise RuntimeError("An ordinary read of a checkpointer waited for an event loop.")


def _waits_for_a_blocked_loop(saver: BaseCheckpointSaver[Any]) -> bool:
    """Whether an ordinary call would never return.

    An async checkpointer hands such calls to the event loop that it was made on. If `run.fork` was called from that
    loop, as it is in a notebook, the loop does nothing until the fork is over.
    """
    loop = getattr(saver, "loop", None)
    if not isinstance(loop, asyncio.AbstractEventLoop) or loop.is_closed():
        return False
    with suppress(RuntimeError):
        if asyncio.get_running_loop() is loop:
            return False  # The checkpointer refuses this call by itself.
    answered = threading.Event()
    loop.call_soon_threadsafe(answered.set)
    return not answered.wait(_LOOP_ANSWER_SECONDS)
