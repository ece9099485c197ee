"""Wrap a name in another package for as long as any recording needs it."""

import threading
from collections.abc import Callable
from typing import Any

# The garbage collector can close a forgotten stream, and so release a patch, while this thread holds the lock.
_LOCK = threading.RLock()


class Patch:
    """A context manager that any number of recordings, on any threads, can hold at once.

    `wrap` receives whatever the name holds when the first of them begins, which may be another tool's patch. It returns
    the replacement, which must pass on unchanged every call that is not being recorded.
    """

    def __init__(self, owner: Any, name: str, wrap: Callable[[Any], Any]) -> None:
        self._owner, self._name, self._wrap = owner, name, wrap
        self._holders = 0
        self._original: Any = None
        self._replacement: Any = None

    def __enter__(self) -> None:
        with _LOCK:
            self._holders += 1
            if self._holders == 1 and not self._is_in_place():
                original = getattr(self._owner, self._name)
                if original is not self._original:  # Wrapping again for every trace would slow down the short ones.
                    self._original, self._replacement = original, self._wrap(original)
                setattr(self._owner, self._name, self._replacement)

    def __exit__(self, *error: object) -> None:
        with _LOCK:
            self._holders -= 1
            # If another tool has patched the name since, putting the original back would undo that tool's patch.
            if self._holders == 0 and self._is_in_place():
                setattr(self._owner, self._name, self._original)

    def _is_in_place(self) -> bool:
        return getattr(self._owner, self._name) is self._replacement


class Patches:
    """Several patches that are always held together."""

    def __init__(self, *patches: Patch) -> None:
        self._patches = patches

    def __enter__(self) -> None:
        for patch in self._patches:
            patch.__enter__()

    def __exit__(self, *error: object) -> None:
        for patch in self._patches:
            patch.__exit__()
