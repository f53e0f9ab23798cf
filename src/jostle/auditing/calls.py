"""Every model call of a run goes through one store, and so is made once."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import astuple, dataclass, field

from jostle.auditing.store import KeyValues, key_of
from jostle.chat import Conversation, digest
from jostle.models import Decoding, Model, Reply


class Calls:
    """Keyed by the whole request, the model's identity and a replicate number."""

    def __init__(self, catalog: Callable[[str], Model], store: KeyValues) -> None:
        self.catalog = catalog
        self.store = store
        self.made = 0
        """How many calls reached a model."""
        self._identities: dict[str, str] = {}
        self._under_way: dict[str, asyncio.Task[Reply]] = {}

    async def identity(self, name: str) -> str:
        if name not in self._identities:
            self._identities[name] = await self.catalog(name).identity()
        return self._identities[name]

    async def generate(
        self, name: str, conversation: Conversation, decoding: Decoding, replicate: int
    ) -> Reply:
        identity = await self.identity(name)
        key = key_of("call", identity, replicate, digest(conversation).hex(), astuple(decoding))
        if stored := self.store.get(key):
            return Reply(*json.loads(stored))
        if key not in self._under_way:
            call = self._make(key, self.catalog(name), conversation, decoding)
            self._under_way[key] = asyncio.create_task(call)
            self._under_way[key].add_done_callback(lambda task: self._forget(key, task))
        # Other arms may be waiting for the same reply.
        return await asyncio.shield(self._under_way[key])

    def cancel(self) -> None:
        for task in self._under_way.values():
            task.cancel()

    async def _make(
        self, key: str, model: Model, conversation: Conversation, decoding: Decoding
    ) -> Reply:
        reply = await model.generate(conversation, decoding)
        self.made += 1
        self.store[key] = json.dumps(astuple(reply))
        return reply

    def _forget(self, key: str, task: asyncio.Task[Reply]) -> None:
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

    async def identity(self) -> str:
        return await self.meter.source.identity(self.name)
