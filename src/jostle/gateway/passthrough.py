"""Routes that generate no text: health, model lists, model details and embeddings."""

from functools import partial

from aiohttp import web

from jostle.gateway.dialects import Json
from jostle.gateway.dialects import shapes as s
from jostle.gateway.dialects.ollama import LOADING
from jostle.gateway.exchange import Exchange
from jostle.gateway.refusals import RefusalError
from jostle.gateway.relay import require_success
from jostle.gateway.upstream import canonical, decode

STATUS_PATHS = ("/api/version", "/health", "/ping", "/version")
LIST_PATHS = ("/api/tags", "/api/ps", "/v1/models", "/models")
MODEL_PREFIX = "/v1/models/"

_INPUT = s.either({str: s.as_given, list: s.as_given})
EMBEDDINGS = {
    "/api/embed": s.record("model", **LOADING, input=_INPUT, truncate=s.flag, dimensions=s.integer),
    "/api/embeddings": s.record("model", **LOADING, prompt=s.either({str: s.as_given})),
    "/v1/embeddings": s.record(
        "input",
        model=s.model_name,
        input=_INPUT,
        encoding_format=s.one_of("float", "base64"),
        dimensions=s.integer,
        user=s.dropped,
    ),
}
_SHOW = s.record(model=s.model_name, name=s.model_name, verbose=s.flag)
_OPERATOR_TEXT = ("modelfile", "template", "system", "messages")


async def root(exchange: Exchange) -> web.Response:
    """Clients look here for Ollama's greeting. llama.cpp would send its web interface."""
    greeting = await _ask(exchange, "/") if exchange.deployment.upstream.may_be_ollama else b""
    return exchange.respond(greeting, 200, "text/plain; charset=utf-8")


async def status(path: str, exchange: Exchange) -> web.Response:
    return exchange.respond(await _ask(exchange, path))


async def models(path: str, exchange: Exchange) -> web.Response:
    return exchange.respond_json(await _served_models(exchange, path))


async def one_model(exchange: Exchange) -> web.Response:
    """Picked from the list, so that no part of the client's path reaches the upstream."""
    wanted = canonical(exchange.http.path.removeprefix(MODEL_PREFIX))
    for model in (await _served_models(exchange, "/v1/models")).get("data") or ():
        if canonical(model["id"]) == wanted:
            return exchange.respond_json(model)
    raise RefusalError(404, "there is no such model: GET /v1/models lists them")


async def embeddings(path: str, exchange: Exchange) -> web.Response:
    body = await _read(exchange, "embeddings", EMBEDDINGS[path])
    exchange.deployment.restrain(body)
    return exchange.respond(await _ask(exchange, path, body))


async def show(exchange: Exchange) -> web.Response:
    """Clients need a model's capabilities, not the operator's prompt."""
    body = await _read(exchange, "show", _SHOW)
    older_name = body.pop("name", "")
    body["model"] = body.get("model") or older_name
    exchange.deployment.restrain(body)
    details = decode(await _ask(exchange, "/api/show", body))
    return exchange.respond_json({k: v for k, v in details.items() if k not in _OPERATOR_TEXT})


async def _read(exchange: Exchange, feature: str, rule: s.Rule) -> Json:
    if feature not in exchange.deployment.settings.passthrough:
        raise RefusalError(404, f"this route is off: add {feature} to passthrough")
    return await exchange.parsed(partial(_rebuilt, rule))


def _rebuilt(rule: s.Rule, raw: bytes) -> Json:
    return dict(rule(s.parse_json(raw), s.Reading()))


async def _served_models(exchange: Exchange, path: str) -> Json:
    listing = decode(await _ask(exchange, path))
    for key, name in (("models", "name"), ("data", "id")):
        if listing.get(key):
            listing[key] = [m for m in listing[key] if exchange.deployment.serves(m.get(name, ""))]
    return listing


async def _ask(exchange: Exchange, path: str, body: Json | None = None) -> bytes:
    upstream = exchange.deployment.upstream
    async with await upstream.send(path, body) as reply:
        await require_success(upstream, reply)
        return await upstream.read(reply)
