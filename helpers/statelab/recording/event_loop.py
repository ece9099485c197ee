"""Wait for a coroutine from ordinary code, even in a notebook, whose own loop is busy running the calling cell."""

import asyncio
import contextvars
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

_POLL_SECONDS = 0.2  # On Windows, an endless wait cannot be interrupted.
_GRACE_SECONDS = 1.0  # A node that blocks its loop cannot be cancelled, and must not hold the kernel.


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` on a loop in another thread. KeyboardInterrupt cancels it."""
    started: Future[asyncio.Task[T]] = Future()
    finished: Future[T] = Future()

    async def run() -> T:
        task = asyncio.ensure_future(work)
        started.set_result(task)
        return await task

    def serve() -> None:
        try:
            finished.set_result(asyncio.run(run()))
        except BaseException as error:
            finished.set_exception(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=(serve,), daemon=True)
    try:
        thread.start()
        while not finished.done():
            wait([finished], _POLL_SECONDS)
    except KeyboardInterrupt:
        with suppress(RuntimeError, TimeoutError):  # The loop has closed already, or never opened.
            task = started.result(_GRACE_SECONDS)
            task.get_loop().call_soon_threadsafe(task.cancel)
            wait([finished], _GRACE_SECONDS)
        raise
    return finished.result()
