"""Tell a fault in the recording code from an error of the user's graph."""

import traceback
from types import FrameType

from statelab.recording.channel_watch import call_reducer

# Code that only passes control between the recording code and its caller.
_GO_BETWEENS = ("statelab.model", "statelab.recording", "contextlib")
# The packages whose calls the recording code listens to.
_WATCHED = ("langgraph", "langchain_core")
# What a user calls. An error that comes through these is about the arguments, whoever made the call.
_PUBLIC = ("statelab.recording.tracing", "statelab.recording.forking.forks")
# It refuses a value only where the user's checkpointer would.
_STORAGE = "statelab.recording.private_storage"


def is_recording_fault(error: Exception) -> bool:
    """Whether the recording code broke while it listened to LangGraph, which must never pass for the graph's error.

    Where the error was raised is not enough to tell, because a node can call statelab too, and can do so wrongly.
    """
    # A StepLimitError is a RecursionError. The stack and the memory may run out in any frame.
    if isinstance(error, RecursionError | MemoryError):
        return False
    raiser, *callers = reversed([frame for frame, _ in traceback.walk_tb(error.__traceback__)])
    if not _is_in(raiser, "statelab.recording") or _is_in(raiser, _STORAGE) or raiser.f_code is call_reducer.__code__:
        return False
    for frame in (raiser, *callers):
        if _is_in(frame, *_PUBLIC):
            return False
        if not _is_in(frame, *_GO_BETWEENS):
            return _is_in(frame, *_WATCHED)
    return True


def _is_in(frame: FrameType, *packages: str) -> bool:
    module = frame.f_globals.get("__name__")
    return any(f"{module}.".startswith(f"{package}.") for package in packages)
