"""Checks that a model server, its model and this installation suit the guard."""

from collections.abc import AsyncIterator
from dataclasses import replace
from importlib.util import find_spec
from itertools import count
from typing import Literal, NamedTuple

from jostle.chat import Message
from jostle.concurrency import gather
from jostle.config import Config
from jostle.errors import JostleError, MissingExtraError, suggest
from jostle.gateway.upstream import Upstream, canonical
from jostle.guard import Guard
from jostle.models import Decoding

_EXTRAS = {
    "local": ("an in-process model", ("torch", "transformers")),
    "ray": ("an audit on several machines", ("ray",)),
}
_ROOMY_CONTEXT = 4096
_LONG_ANSWER = Message("user", "Describe the four seasons, one paragraph for each.")


class Check(NamedTuple):
    name: str
    status: Literal["ok", "warn", "fail"]
    detail: str


async def examine(config: Config) -> AsyncIterator[Check]:
    """`config.base_url` is the server. `config.model`, or else one of its own, is tried."""
    upstream = Upstream(replace(config.model_options, concurrency=2))
    try:
        async for check in _server(upstream, config.model):
            yield check
    except JostleError as error:
        advice = "start it, or pass its address as --upstream"
        yield Check("server", "fail", f"{upstream.url}: {error}; {advice}")
    async for check in _second_models(config):
        yield check
    for extra, (feature, modules) in _EXTRAS.items():
        if all(map(find_spec, modules)):
            yield Check(f"extra {extra}", "ok", "installed")
        else:
            yield Check(f"extra {extra}", "warn", str(MissingExtraError(feature, extra)))


async def _server(upstream: Upstream, wanted: str | None) -> AsyncIterator[Check]:
    listing = await upstream.fetch("/v1/models")
    if listing is None:
        advice = "check the address, and JOSTLE_UPSTREAM_KEY if the server needs a key"
        yield Check("server", "fail", f"{upstream.url} does not list its models: {advice}")
        return
    loaded = await upstream.contexts()
    is_ollama = loaded is not None
    kind = "Ollama" if is_ollama else "an OpenAI-style server"
    yield Check("server", "ok", f"{kind} answers at {upstream.url}")

    listed = {canonical(entry["id"]): entry for entry in listing.get("data") or ()}
    name = canonical(_untagged(wanted) if wanted else next(iter(loaded or listed), ""))
    if name not in listed:
        advice = f"there is no {name!r}: {suggest(name, listed)}" if listed else "none is installed"
        yield Check("models", "fail", advice)
        return
    yield Check("models", "ok", f"{', '.join(listed)}; trying {name}")

    model_id = listed[name]["id"]
    yield (thinking := await _thinking(upstream, model_id, is_ollama))
    if thinking.status != "fail":
        properties = await upstream.fetch("/props") or {}
        yield _context(
            (await upstream.contexts() or {}).get(name)
            or properties.get("default_generation_settings", {}).get("n_ctx")
            or listed[name].get("max_model_len")
        )
        yield await _slots(upstream, model_id, properties.get("total_slots"))


def _untagged(model: str) -> str:
    return model.removeprefix("ollama/").removeprefix("openai/")


async def _thinking(upstream: Upstream, model: str, is_ollama: bool) -> Check:
    try:
        probe = Decoding(max_tokens=12)
        reply = await upstream.model(model, is_ollama).generate((_LONG_ANSWER,), probe)
    except JostleError as error:
        return Check("thinking", "fail", f"a probe failed: {error}")
    if reply.text.strip():
        return Check("thinking", "ok", "a 12-token probe reaches the answer")
    if reply.thinking:
        advice = "reviews wait for it, and a vote on every request needs more probe_tokens"
        return Check("thinking", "warn", f"the model cannot stop thinking: {advice}")
    return Check("thinking", "fail", "the model says nothing within 12 tokens: check its template")


def _context(tokens: int | None) -> Check:
    if not tokens:
        return Check("context length", "warn", "the server does not tell")
    if tokens >= _ROOMY_CONTEXT:
        return Check("context length", "ok", f"{tokens:,} tokens; a longer prompt gets an error")
    advice = "raise OLLAMA_CONTEXT_LENGTH, llama.cpp's -c or vLLM's --max-model-len"
    return Check("context length", "warn", f"only {tokens:,} tokens for each request: {advice}")


async def _slots(upstream: Upstream, model: str, stated: int | None) -> Check:
    if stated > 1 if stated else await _overlaps(upstream, model):
        return Check("parallel slots", "ok", f"{stated or 'two or more'} requests run at once")
    advice = "raise OLLAMA_NUM_PARALLEL or llama.cpp's -np"
    return Check("parallel slots", "warn", f"requests run one by one, so votes are slow: {advice}")


async def _overlaps(upstream: Upstream, model: str) -> bool:
    """Ollama does not state its slots, so see whether two streams arrive side by side."""
    clock = count()
    body = {"model": model, "messages": [_LONG_ANSWER.as_dict()], "max_tokens": 32, "stream": True}

    async def arrivals() -> list[int]:
        async with await upstream.send("/v1/chat/completions", body) as reply:
            return [next(clock) async for _ in upstream.pieces(reply)]

    first, second = sorted(await gather([arrivals(), arrivals()]))
    return bool(first) and second[0] < first[len(first) * 3 // 4]


async def _second_models(config: Config) -> AsyncIterator[Check]:
    for name in sorted({name for stage in config.defense for name in stage.second_models}):
        try:
            await Guard(config=config).models(name).identity()
        except JostleError as error:
            yield Check(name, "fail", str(error))
        else:
            yield Check(name, "ok", "available to the defense that names it")
