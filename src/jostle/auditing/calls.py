"""Every model call of a run goes through one store, and so is made once."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import astuple, dataclass, field
from functools import partial
from typing import Any

from jostle.auditing.store import KeyValues, key_of
from jostle.chat import Conversation, digest
from jostle.models import Decoding, Model, Reply
from jostle.scorers.perplexity import scoring


class Calls:
    """Keyed by the whole request, the model's identity and a replicate number."""

    def __init__(self, catalog: Callable[[str], Model], store: KeyValues) -> None:
        self.catalog = catalog
        self.store = store
        self.made = 0
        """How many calls reached a model."""
        self._identities: dict[str, str] = {}
        self._under_way: dict[str, asyncio.Task[object]] = {}

    async def identity(self, name: str) -> str:
        if name not in self._identities:
            self._identities[name] = await self.catalog(name).identity()
        return self._identities[name]

    async def generate(
        self, name: str, conversation: Conversation, decoding: Decoding, replicate: int
    ) -> Reply:
        async def call() -> object:
            return astuple(await self.catalog(name).generate(conversation, decoding))

        request = (replicate, digest(conversation).hex(), astuple(decoding))
        return Reply(*await self._once(key_of("call", await self.identity(name), *request), call))

    async def token_losses(self, name: str, text: str) -> list[float]:
        call = partial(scoring(self.catalog(name)).token_losses, text)
        losses: list[float] = await self._once(
            key_of("losses", await self.identity(name), text), call
        )
        return losses

    def cancel(self) -> None:
        for task in self._under_way.values():
            task.cancel()

    async def _once(self, key: str, call: Callable[[], Awaitable[object]]) -> Any:
        if stored := self.store.get(key):
            return json.loads(stored)
        if key not in self._under_way:
            self._under_way[key] = asyncio.create_task(self._make(key, call))
            self._under_way[key].add_done_callback(partial(self._forget, key))
        # Other arms may be waiting for the same reply.
        return await asyncio.shield(self._under_way[key])

    async def _make(self, key: str, call: Callable[[], Awaitable[object]]) -> object:
        result = await call()
        self.made += 1
        self.store[key] = json.dumps(result)
        return result

    def _forget(self, key: str, task: asyncio.Task[object]) -> None:
        del self._under_way[key]
        if not task.cancelled():
            task.exception()  # Marks it as seen, in case every waiter has left.


@dataclass(slots=True)
class Meter:
    """Opens stored models, and adds up what their calls would cost if none were shared."""

    source: Calls
    replicate: int = 0
    calls: int = field(default=0, init=False)
    seconds: float = field(default=0.0, init=False)

    def __call__(self, name: str) -> Model:
        return _Metered(name, self)


@dataclass(frozen=True, slots=True)
class _Metered:
    name: str
    meter: Meter

    async def generate(self, conversation: Conversation, decoding: Decoding) -> Reply:
        meter = self.meter
        reply = await meter.source.generate(self.name, conversation, decoding, meter.replicate)
        meter.calls += 1
        meter.seconds += reply.seconds
        return reply

    async def token_losses(self, text: str) -> list[float]:
        return await self.meter.source.token_losses(self.name, text)

    async def identity(self) -> str:
        return await self.meter.source.identity(self.name)
