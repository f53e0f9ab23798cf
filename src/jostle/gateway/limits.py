"""Bounds on how much is asked at once, and how often. A model server sets none of its own."""

import asyncio
from collections.abc import Callable
from math import ceil
from time import monotonic

from cachetools import LRUCache

from jostle.gateway.refusals import RefusalError

_REMEMBERED_CLIENTS = 100_000


class Capacity:
    """Entering takes a place, or fails at once. Holders of a place then wait for `turns`."""

    def __init__(self, *, active: int, queue: int) -> None:
        self.turns = asyncio.Semaphore(active)
        self._places = active + queue

    def __enter__(self) -> None:
        if not self._places:
            raise RefusalError(503, "the queue is full: try again soon", {"Retry-After": "1"})
        self._places -= 1

    def __exit__(self, *_: object) -> None:
        self._places += 1


class RateLimit:
    """A token bucket for each client, which holds one minute's allowance."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = monotonic) -> None:
        self._size = per_minute
        self._clock = clock
        self._buckets: LRUCache[str, tuple[float, float]] = LRUCache(_REMEMBERED_CLIENTS)

    def spend(self, client: str) -> None:
        now, per_second = self._clock(), self._size / 60
        tokens, then = self._buckets.get(client, (self._size, now))
        tokens = min(self._size, tokens + (now - then) * per_second)
        if tokens < 1:
            wait = ceil((1 - tokens) / per_second)
            message = f"more than {self._size} requests a minute: try again in {wait} s"
            raise RefusalError(429, message, {"Retry-After": str(wait)})
        self._buckets[client] = (tokens - 1, now)
