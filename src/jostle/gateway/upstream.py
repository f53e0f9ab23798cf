"""The model server behind the gateway."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import aiohttp
from pydantic_core import from_json, to_json
from yarl import URL

from jostle.chat import Conversation
from jostle.errors import ConfigError, ModelError
from jostle.gateway.dialects import Json
from jostle.gateway.refusals import UpstreamError
from jostle.models import Decoding, Model, ModelOptions, Reply
from jostle.models.http import shared_session
from jostle.models.ollama import OllamaModel
from jostle.models.openai import OpenAIModel

KEY_VARIABLE = "JOSTLE_UPSTREAM_KEY"

# Clients choose the name, so what is kept for each must be bounded.
_OPEN_MODELS = 64
_SMALLEST_CONTEXT = 2048


@dataclass(frozen=True, slots=True)
class _Queued:
    """A model whose calls take turns with those of all others on its server."""

    model: Model
    slots: asyncio.Semaphore

    @property
    def name(self) -> str:
        return self.model.name

    async def generate(self, conversation: Conversation, decoding: Decoding) -> Reply:
        async with self.slots:
            return await self.model.generate(conversation, decoding)

    async def identity(self) -> str:
        return await self.model.identity()


class Upstream:
    def __init__(self, options: ModelOptions, *, max_reply_bytes: int = 2**26) -> None:
        self.url = _address(options.base_url)
        # Empty and not None, or the probes would hand this server the OPENAI_API_KEY.
        key = os.environ.get(KEY_VARIABLE, "")
        self._options = replace(options, base_url=self.url, api_key=key)
        self._headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
        self._timeout = aiohttp.ClientTimeout(sock_connect=10, sock_read=options.timeout)
        self._slots = asyncio.Semaphore(options.concurrency)
        self.max_reply_bytes = max_reply_bytes
        self.may_be_ollama = True
        self._url_of = lru_cache(lambda path: URL(self.url + path))
        self.model = lru_cache(_OPEN_MODELS)(self._open)

    async def send(self, path: str, body: Json | None = None) -> aiohttp.ClientResponse:
        """`path` is a constant of the gateway's. No path, header or byte of a client's is sent."""
        with _translated():
            try:
                return await self._send(path, body)
            except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
                # llama.cpp drops pooled connections. No output has begun, so this is safe.
                return await self._send(path, body)

    async def pieces(self, response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
        with _translated():
            while piece := await response.content.readany():
                yield piece

    async def read(self, response: aiohttp.ClientResponse) -> bytes:
        whole = bytearray()
        async for piece in self.pieces(response):
            whole += piece
            self.check_size(len(whole))
        return bytes(whole)

    def check_size(self, held: int) -> None:
        if held > self.max_reply_bytes:
            raise UpstreamError("too_large", "sent more than max_reply_bytes: lower the token cap")

    async def fetch(self, path: str, body: Json | None = None) -> Json | None:
        """The object at a route, or None if the server does not have it."""
        async with await self.send(path, body) as response:
            raw = await self.read(response)
        return decode(raw) if response.status == 200 else None

    async def identities(self) -> dict[str, str]:
        """For each model that the server lists, text that changes when its weights do."""
        self.may_be_ollama = await self.contexts() is not None
        found = {}
        for entry in (await self.fetch("/v1/models") or {}).get("data") or ():
            with suppress(ModelError):
                found[entry["id"]] = await self.model(entry["id"], self.may_be_ollama).identity()
        return found

    async def require_fit(self, name: str, conversation: Conversation) -> None:
        """Raise if Ollama would cut this prompt, which on its `/v1` routes it does silently."""
        # A token is at least a byte, so most prompts are known to fit without asking.
        most_tokens = sum(len(turn.content.encode()) + 8 for turn in conversation)
        if most_tokens <= _SMALLEST_CONTEXT or not self.may_be_ollama:
            return
        loaded = await self.contexts()
        if loaded is None or most_tokens <= loaded.get(canonical(name), 0):
            return
        # If there is no such model, the request itself gets the better error.
        if canonical(name) in loaded or await self.fetch("/api/show", {"model": name}):
            await self.model(name, True).generate(conversation, Decoding(max_tokens=1, think=None))

    async def contexts(self) -> dict[str, int] | None:
        """The context length of each model that Ollama has loaded. None on other servers."""
        running = await self.fetch("/api/ps")
        if running is None or "models" not in running:
            return None
        return {canonical(m["name"]): m.get("context_length", 0) for m in running["models"] or ()}

    def _open(self, name: str, native: bool, runner: tuple[tuple[str, int], ...] = ()) -> Model:
        # Not through `open_model`, to which a name can also give an address.
        options = replace(self._options, runner=dict(runner))
        return _Queued((OllamaModel if native else OpenAIModel)(name, options), self._slots)

    async def _send(self, path: str, body: Json | None) -> aiohttp.ClientResponse:
        session = await shared_session()
        return await session.request(
            "GET" if body is None else "POST",
            self._url_of(path),
            data=None if body is None else to_json(body),
            headers=self._headers,
            timeout=self._timeout,
            allow_redirects=False,
        )


def canonical(name: str) -> str:
    """One spelling for the names that Ollama reads as the same model."""
    return name.strip().lower().removesuffix(":latest")


def decode(raw: bytes) -> Json:
    value: Any = None
    with suppress(ValueError):
        value = from_json(raw, cache_strings="keys")
    if not isinstance(value, dict):
        raise UpstreamError("malformed", "sent something other than a JSON object")
    return value


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise UpstreamError("timeout", "did not answer in time", 504) from None
    except aiohttp.ClientPayloadError:
        raise UpstreamError("cut_short", "stopped before the end of its reply") from None
    except aiohttp.ClientError:
        raise UpstreamError("unreachable", "cannot be reached") from None


def _address(given: str | None) -> str:
    example = "such as --upstream http://127.0.0.1:11434"
    if not given:
        raise ConfigError(f"name the model server, {example}")
    address = given.strip().rstrip("/").removesuffix("/v1")
    with suppress(ValueError):
        url = URL(address if "://" in address else f"http://{address}")
        if url.scheme in ("http", "https") and url.host and "," not in address:
            return str(url)
    raise ConfigError(f"the upstream must be one HTTP address, {example}")
