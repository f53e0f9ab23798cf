from contextlib import AsyncExitStack

import aiohttp
import pytest
import tomli_w
from aiohttp import web

from jostle.gateway.app import Gateway
from jostle.gateway.deployment import Options
from jostle.gateway.server import bind, serving
from tests.gateway.harness import FakeServer, Running


@pytest.fixture(autouse=True)
def _no_keys_from_outside(monkeypatch):
    for variable in ("JOSTLE_API_KEYS", "JOSTLE_UPSTREAM_KEY", "JOSTLE_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
async def upstream():
    fake = FakeServer()
    server = web.Server(fake.handle, handler_cancellation=True)
    fake.runner = web.ServerRunner(server, shutdown_timeout=0.01)
    await fake.runner.setup()
    await web.TCPSite(fake.runner, "127.0.0.1", 0).start()
    fake.url = f"http://127.0.0.1:{fake.runner.addresses[0][1]}"
    yield fake
    await fake.runner.cleanup()


@pytest.fixture
def write_config(tmp_path):
    def write(defense="phrases:words=quince", top=None, **gateway):
        table = {"defense": defense, **(top or {}), "gateway": {"shutdown_timeout": 0.1} | gateway}
        (path := tmp_path / "jostle.toml").write_text(tomli_w.dumps(table))
        return path

    return write


@pytest.fixture
async def start(upstream, write_config):
    """Starts a gateway that blocks `quince`. Keywords are the settings of `[gateway]`."""
    async with AsyncExitStack() as stack:

        async def start(*arguments, before=None, **settings):
            config = write_config(*arguments, **settings)
            options = Options(upstream=before or upstream.url, port=0, config=config)
            gateway, listener = Gateway(options), stack.enter_context(bind(options))
            await stack.enter_async_context(serving(gateway, listener))
            session = await stack.enter_async_context(aiohttp.ClientSession())
            return Running(gateway, f"http://127.0.0.1:{listener.getsockname()[1]}", session)

        yield start


@pytest.fixture
async def gateway(start):
    return await start()
