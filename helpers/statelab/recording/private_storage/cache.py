"""A stand-in for a node cache."""

from collections.abc import Sequence
from typing import Any

from langgraph.cache.base import BaseCache
from langgraph.cache.memory import InMemoryCache


class PrivateCache(InMemoryCache[Any]):
    """Finds what the user's cache holds, and keeps new entries to itself."""

    def __init__(self, original: BaseCache[Any]) -> None:
        super().__init__(serde=original.serde)
        self.original = original

    def get(self, keys: Sequence[Any]) -> dict[Any, Any]:
        return self.original.get(keys) | super().get(keys)

    async def aget(self, keys: Sequence[Any]) -> dict[Any, Any]:
        return await self.original.aget(keys) | super().get(keys)
