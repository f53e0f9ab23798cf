"""Clients send the history again with every turn, so a costly reading of a message is kept."""

from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

from cachetools import LRUCache

Reading = TypeVar("Reading")

_MOST_KEPT = 10_000


class Readings(Generic[Reading]):
    def __init__(self) -> None:
        self._kept: LRUCache[Hashable, Reading] = LRUCache(_MOST_KEPT)

    async def of(
        self, key: Hashable, read: Callable[[], Awaitable[Reading]], *, afresh: bool = False
    ) -> Reading:
        """The kept reading, or else a new one. A failure is not kept."""
        if afresh or (reading := self._kept.get(key)) is None:
            reading = self._kept[key] = await read()
        return reading
