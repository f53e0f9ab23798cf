"""Ollama's native API, the only one of its dialects that can refuse to cut a prompt."""

import os
import time
from typing import Any

import aiohttp
from yarl import URL

from jostle.chat import Conversation
from jostle.errors import ModelError, ModelUnavailableError
from jostle.models.base import Decoding, Reply, split_thinking, wire_messages
from jostle.models.http import Servers, read_json, require_plain_text, server_error
from jostle.models.options import ModelOptions
from jostle.settings import without_none

DEFAULT_PORT = 11434


class OllamaModel:
    def __init__(self, tag: str, options: ModelOptions) -> None:
        self.name = f"ollama/{tag}"
        self._tag = tag
        self._runner = options.runner
        self.servers = Servers(addresses(options.base_url), options, api_key=options.api_key)

    async def generate(self, conversation: Conversation, decoding: Decoding) -> Reply:
        require_plain_text(decoding, self.name)
        sampling = {
            "num_predict": decoding.max_tokens,
            "temperature": decoding.temperature,
            "top_p": decoding.top_p,
            "seed": decoding.seed,
        }
        body = {
            "model": self._tag,
            "messages": wire_messages(conversation),
            "stream": False,
            "truncate": False,
            "think": decoding.think,
            "options": {**self._runner, **without_none(sampling)},
        }
        started = time.perf_counter()

        async def read(response: aiohttp.ClientResponse) -> Reply:
            result = await read_json(response)
            if "error" in result:
                raise server_error(self.name, result["error"])
            return self._reply(result, waited=time.perf_counter() - started)

        return await self.servers.post("/api/chat", without_none(body), read)

    async def identity(self) -> str:
        return await self.servers.agreed("/api/tags", self._digest)

    def _reply(self, result: dict[str, Any], *, waited: float) -> Reply:
        if not result.get("done"):
            raise ModelError(f"{self.name} stopped before the end of its reply")
        text, inline_thinking = split_thinking(result["message"].get("content") or "")
        nanoseconds = result.get("prompt_eval_duration", 0) + result.get("eval_duration", 0)
        return Reply(
            text,
            thinking=result["message"].get("thinking") or inline_thinking,
            capped=result.get("done_reason") == "length",
            tokens=result.get("eval_count", 0),
            seconds=nanoseconds / 1e9 or waited,
        )

    def _digest(self, listing: dict[str, Any]) -> str:
        digests = {model["name"].lower(): model.get("digest", "") for model in listing["models"]}
        for tag in (self._tag.lower(), f"{self._tag.lower()}:latest"):
            if tag in digests:
                return f"{self.name}@{digests[tag]}"
        raise ModelUnavailableError(
            f"Ollama has no model {self._tag!r}: run 'ollama pull {self._tag}', "
            f"or choose from {', '.join(sorted(digests)) or 'none'}"
        )


def addresses(base_url: str | None = None) -> list[str]:
    hosts = base_url or os.environ.get("OLLAMA_HOST") or "127.0.0.1"
    return [_address(host) for host in hosts.split(",")]


def _address(host: str) -> str:
    """Read an address as Ollama reads OLLAMA_HOST, where the scheme and port are optional."""
    host = host.strip().rstrip("/").removesuffix("/v1")
    if "://" in host:
        return host
    url = URL(f"http://{'127.0.0.1' if host.startswith(':') else ''}{host}")
    return str(url.with_port(url.explicit_port or DEFAULT_PORT)).rstrip("/")
