"""Running the gateway in one process: listen, reload on SIGHUP, and stop gracefully."""

import asyncio
import logging
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web

from jostle.errors import ConfigError
from jostle.gateway.app import Gateway
from jostle.gateway.deployment import Options

_BACKLOG = 2048

logger = logging.getLogger(__name__)


def bind(options: Options) -> socket.socket:
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    listener = socket.socket(family)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
        listener.bind((options.host, options.port))
    except OSError as error:
        listener.close()
        raise ConfigError(
            f"cannot listen on {options.host}:{options.port} ({error.strerror}): "
            "choose another --host or --port"
        ) from None
    return listener


@asynccontextmanager
async def serving(gateway: Gateway, listener: socket.socket) -> AsyncIterator[None]:
    """On leaving, no new request is accepted, and those under way get time to finish."""
    await gateway.deployment.warm_up()
    await gateway.look_at_models()
    # With cancellation, a client that leaves takes its probes and its upstream call along.
    server = web.Server(
        gateway.handle, handler_cancellation=True, auto_decompress=False, access_log=None
    )
    runner = web.ServerRunner(server, shutdown_timeout=gateway.deployment.settings.shutdown_timeout)
    await runner.setup()
    await web.SockSite(runner, listener, backlog=_BACKLOG).start()
    watching = asyncio.create_task(_watch_models(gateway))
    try:
        yield
    finally:
        watching.cancel()
        await runner.cleanup()


def run(options: Options, listener: socket.socket, on_ready: Callable[[Gateway], None]) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    if sys.platform == "win32":
        asyncio.run(_run(options, listener, on_ready))
    else:
        import uvloop

        uvloop.run(_run(options, listener, on_ready))


def announce(gateway: Gateway, listener: socket.socket) -> None:
    deployment = gateway.deployment
    host, port = listener.getsockname()[:2]
    logger.info(
        "%s %s at http://%s:%s with %s (%s)",
        "shadowing" if deployment.settings.shadow else "guarding",
        deployment.upstream.url,
        f"[{host}]" if ":" in host else host,
        port,
        ", ".join(stage.name for stage in deployment.guard.config.defense) or "no defense",
        deployment.fingerprint,
    )
    if not gateway.metrics.identities:
        logger.warning("the upstream lists no model: 'jostle doctor' tells why")


def log_to_standard_error() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("jostle").setLevel(logging.INFO)


async def _run(
    options: Options, listener: socket.socket, on_ready: Callable[[Gateway], None]
) -> None:
    gateway = Gateway(options)
    signals: asyncio.Queue[int] = asyncio.Queue()
    if sys.platform != "win32":
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, number)
    async with serving(gateway, listener):
        on_ready(gateway)
        while await signals.get() == signal.SIGHUP:
            await gateway.reload()


async def _watch_models(gateway: Gateway) -> None:
    while True:
        await asyncio.sleep(gateway.deployment.settings.watch_seconds)
        await gateway.look_at_models()
