"""Servers that speak OpenAI's chat dialect, such as llama.cpp and vLLM."""

import json
import os
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

import aiohttp
from yarl import URL

from jostle.chat import Conversation, defuse_markers
from jostle.errors import ConfigError, ModelError, ModelUnavailableError, suggest
from jostle.models.base import Decoding, Reply, split_thinking, wire_messages
from jostle.models.http import Servers, read_json, require_plain_text, server_error
from jostle.models.ollama import OllamaModel
from jostle.models.options import ModelOptions
from jostle.settings import without_none


class OpenAIModel:
    def __init__(self, model_id: str, options: ModelOptions) -> None:
        self.name = f"openai/{model_id}"
        self.model_id = model_id
        base_url = options.base_url or os.environ.get("OPENAI_BASE_URL")
        if not base_url:
            raise ConfigError(
                f"{self.name} needs its server's address: pass --base-url or set OPENAI_BASE_URL"
            )
        api_key = os.environ.get("OPENAI_API_KEY") if options.api_key is None else options.api_key
        self._options = replace(options, base_url=base_url, api_key=api_key)
        self._native: OllamaModel | None = None
        urls = [_address(url) for url in base_url.split(",")]
        self.servers = Servers(urls, options, api_key=api_key)

    async def generate(self, conversation: Conversation, decoding: Decoding) -> Reply:
        if self._native:
            return await self._native.generate(conversation, decoding)
        require_plain_text(decoding, self.name)
        started = time.perf_counter()

        async def read(response: aiohttp.ClientResponse) -> Reply | None:
            chunks = []
            async for chunk in _events(response):
                if chunk.get("system_fingerprint") == "fp_ollama":
                    return None
                chunks.append(chunk)
            return self._reply(chunks, waited=time.perf_counter() - started)

        body = self._body(conversation, decoding)
        if reply := await self.servers.post("/chat/completions", body, read):
            return reply
        # In this dialect Ollama silently cuts a long prompt, so its reply cannot be trusted.
        self._native = self._native or OllamaModel(self.model_id, self._options)
        return await self._native.generate(conversation, decoding)

    async def token_losses(self, text: str) -> list[float]:
        async def read(response: aiohttp.ClientResponse) -> list[float]:
            positions = (await read_json(response))["choices"][0].get("prompt_logprobs")
            if not positions:
                raise ConfigError(
                    f"the server of {self.name} gives no prompt log-probabilities: "
                    "score with vLLM, or with an in-process model (hf/...)"
                )
            # With no alternatives asked for, each position lists only the prompt's own token.
            return [-float(token["logprob"]) for at in positions[1:] for token in at.values()]

        body = {"model": self.model_id, "prompt": defuse_markers(text), "max_tokens": 1}
        return await self.servers.post("/completions", {**body, "prompt_logprobs": 0}, read)

    async def identity(self) -> str:
        return await self.servers.agreed("/models", self._describe)

    def _body(self, conversation: Conversation, decoding: Decoding) -> dict[str, Any]:
        switches = dict.fromkeys(("enable_thinking", "thinking"), decoding.think)
        return without_none(
            {
                "model": self.model_id,
                "messages": wire_messages(conversation),
                "max_tokens": decoding.max_tokens,
                "temperature": decoding.temperature,
                "top_p": decoding.top_p,
                "seed": decoding.seed,
                # llama.cpp frees a slot promptly only when the abandoned call was a stream.
                "stream": True,
                "stream_options": {"include_usage": True},
                "chat_template_kwargs": without_none(switches) or None,
            }
        )

    def _reply(self, chunks: list[dict[str, Any]], *, waited: float) -> Reply:
        for chunk in chunks:
            if chunk.get("error"):
                raise server_error(self.name, chunk["error"])
        choices = [choice for chunk in chunks for choice in chunk.get("choices", ())]
        endings = [choice["finish_reason"] for choice in choices if choice.get("finish_reason")]
        if not endings:
            raise ModelError(f"{self.name} stopped before the end of its reply")

        def joined(key: str) -> str:
            return "".join(choice.get("delta", {}).get(key) or "" for choice in choices)

        text, inline_thinking = split_thinking(joined("content"))
        timings = chunks[-1].get("timings") or {}
        return Reply(
            text,
            thinking=joined("reasoning") or joined("reasoning_content") or inline_thinking,
            capped=endings[-1] == "length",
            tokens=(chunks[-1].get("usage") or {}).get("completion_tokens", 0),
            seconds=(timings.get("prompt_ms", 0) + timings.get("predicted_ms", 0)) / 1e3 or waited,
        )

    def _describe(self, listing: dict[str, Any]) -> str:
        served = {model["id"]: model for model in listing["data"]}
        model = served.get(self.model_id) or served.get(f"{self.model_id}:latest")
        # llama.cpp answers to any name, which would file its replies under the wrong model.
        if model is None:
            raise ModelUnavailableError(
                f"the server has no model {self.model_id!r}: {suggest(self.model_id, served)}"
            )
        # On Ollama `created` dates the weights; elsewhere it is only the time of the request.
        created = model.get("created") if model.get("owned_by") == "library" else None
        weights = {key: (model.get("meta") or {}).get(key) for key in ("size", "n_params")}
        facts = without_none({"root": model.get("root"), "created": created, **weights})
        return f"{self.name}@{json.dumps(facts)}"


async def _events(response: aiohttp.ClientResponse) -> AsyncIterator[dict[str, Any]]:
    async for line in response.content:
        if line.startswith(b"data:") and (data := line[5:].strip()) != b"[DONE]":
            yield json.loads(data)


def _address(base_url: str) -> str:
    url = base_url.strip().rstrip("/")
    if "://" not in url:
        url = f"http://{url}"
    return f"{url}/v1" if URL(url).path == "/" else url
