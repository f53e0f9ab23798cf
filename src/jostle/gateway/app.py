"""The allowlist of routes, and what every request passes on its way to one."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from jostle.errors import JostleError
from jostle.gateway import hooks, passthrough
from jostle.gateway.deployment import Deployment, Options
from jostle.gateway.dialects import DIALECTS, dialect_for_errors
from jostle.gateway.exchange import Exchange
from jostle.gateway.generation import generate
from jostle.gateway.metrics import Metrics
from jostle.gateway.refusals import RefusalError, UpstreamError, as_refusal

Handler = Callable[[Exchange], Awaitable[web.StreamResponse]]

logger = logging.getLogger(__name__)


async def _health(exchange: Exchange) -> web.Response:
    return exchange.respond_json({"status": "ok"})


async def _metrics(exchange: Exchange) -> web.Response:
    return exchange.respond(exchange.metrics.render(), 200, CONTENT_TYPE_LATEST)


_GET: dict[str, Handler] = {
    "/": passthrough.root,
    "/healthz": _health,
    "/metrics": _metrics,
    **{path: partial(passthrough.status, path) for path in passthrough.STATUS_PATHS},
    **{path: partial(passthrough.models, path) for path in passthrough.LIST_PATHS},
    passthrough.MODEL_PREFIX: passthrough.one_model,
}
_POST: dict[str, Handler] = {
    **{path: partial(generate, dialect) for path, dialect in DIALECTS.items()},
    "/chat/completions": partial(generate, DIALECTS["/v1/chat/completions"]),
    "/responses": partial(generate, DIALECTS["/v1/responses"]),
    **{path: partial(passthrough.embeddings, path) for path in passthrough.EMBEDDINGS},
    "/api/show": passthrough.show,
    hooks.MODERATIONS_PATH: hooks.moderations,
    hooks.LITELLM_PATH: hooks.litellm,
}
_ROUTES = {"GET": _GET, "HEAD": _GET, "POST": _POST}


class Gateway:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._reloading = asyncio.Lock()
        self.metrics = Metrics()
        self._deploy(Deployment(options))

    async def reload(self) -> None:
        """Read the config and the keys again. If anything is wrong with them, nothing changes."""
        async with self._reloading:
            try:
                fresh = await asyncio.to_thread(Deployment, self._options)
                await fresh.warm_up()
            except JostleError as error:
                logger.error("the config was not reloaded: %s", error)
                self.metrics.reloads.labels("refused").inc()
                return
            fresh.succeed(self.deployment)
            self._deploy(fresh)
            self.metrics.reloads.labels("done").inc()
            logger.info("reloaded: the guard is %s", fresh.fingerprint)

    async def look_at_models(self) -> None:
        with suppress(JostleError, TimeoutError):
            async with asyncio.timeout(5):
                self.metrics.saw_models(await self.deployment.upstream.identities())

    async def handle(self, http: web.BaseRequest) -> web.StreamResponse:
        exchange = Exchange(http, self.deployment, self.metrics)
        exchange.headers["X-Jostle-Id"] = exchange.id
        route = http.path
        if route.startswith(passthrough.MODEL_PREFIX):
            route = passthrough.MODEL_PREFIX
        handler = _ROUTES.get(http.method, {}).get(route)
        self.metrics.in_flight.inc()
        try:
            return await _serve(exchange, handler)
        except JostleError as error:
            return _refuse(exchange, as_refusal(error))
        except ConnectionError:
            exchange.outcome = "abandoned"
            return web.Response(status=499)
        except asyncio.CancelledError:
            exchange.outcome = "abandoned"
            raise
        except Exception:
            logger.exception("request %s failed", exchange.id)
            return _refuse(exchange, RefusalError(500, "the gateway failed: see its log"))
        finally:
            self.metrics.in_flight.dec()
            self.metrics.requests(route if handler else "other", exchange.outcome).inc()

    def _deploy(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.metrics.serving(deployment.fingerprint, drift_window=deployment.settings.drift_window)


async def _serve(exchange: Exchange, handler: Handler | None) -> web.StreamResponse:
    http, deployment = exchange.http, exchange.deployment
    deployment.access.check_host(http.headers.get("Host", "localhost"))
    if (origin := http.headers.get("Origin")) is not None:
        deployment.access.check_origin(origin)
        exchange.headers |= {"Access-Control-Allow-Origin": origin, "Vary": "Origin"}
        if http.method == "OPTIONS":
            return _preflight(exchange)
    if handler is not _health:
        exchange.client = deployment.access.client(http.headers)
    if handler is None:
        raise RefusalError(
            404, f"the gateway cannot guard this route: POST to one of {', '.join(DIALECTS)}"
        )
    if handler in (_health, _metrics):
        return await handler(exchange)
    if exchange.client:
        deployment.rate.spend(exchange.client)
    with deployment.capacity:
        # Before its turn, so that a slow upload holds up nobody.
        await exchange.receive()
        async with deployment.capacity.turns:
            return await handler(exchange)


def _preflight(exchange: Exchange) -> web.Response:
    exchange.headers["Access-Control-Allow-Methods"] = ", ".join(_ROUTES)
    exchange.headers["Access-Control-Allow-Headers"] = "Authorization, *"
    return exchange.respond(b"", 204)


def _refuse(exchange: Exchange, refusal: RefusalError) -> web.Response:
    exchange.outcome = "error" if refusal.status >= 500 else "refused"
    if isinstance(refusal, UpstreamError):
        exchange.metrics.upstream_errors.labels(refusal.reason).inc()
    exchange.headers |= refusal.headers
    body = dialect_for_errors(exchange.http.path).error(refusal.status, str(refusal))
    return exchange.respond_json(body, refusal.status)
