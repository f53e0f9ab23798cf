"""`jostle serve` as a process, alone and behind the real LiteLLM proxy."""

import asyncio
import os
import re
import secrets
import signal
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
import pytest

from benchmarks.gateway_rig import LITELLM, LITELLM_OFFLINE, free_port
from tests.gateway.harness import ANSWER, NOTICE, Running, asking, metric_in

ROOT = Path(__file__).parents[2]


@asynccontextmanager
async def running(*command, **options):
    process = await asyncio.create_subprocess_exec(*map(str, command), **options)
    try:
        async with asyncio.timeout(180), aiohttp.ClientSession() as session:
            yield process, session
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()


async def said(process, pattern, times=1):
    """Wait for lines on standard error."""
    while times:
        line = (await process.stderr.readline()).decode()
        assert line, "the gateway ended"
        times -= bool(found := re.search(pattern, line))
    return found


@pytest.mark.real
@pytest.mark.parametrize("workers", [1, 2])
async def test_signals_reload_and_stop_without_losing_a_request(upstream, write_config, workers):
    command = [sys.executable, "-m", "jostle", "serve", "--upstream", upstream.url, "--port", 0]
    command += ["--config", write_config(shutdown_timeout=60), "--workers", workers]
    async with running(*command, stderr=asyncio.subprocess.PIPE) as (process, session):
        gateway = Running(None, (await said(process, r" at (\S+)", workers))[1], session)
        write_config("phrases:words=medlar")
        process.send_signal(signal.SIGHUP)
        await said(process, "reloaded", workers)
        replies = await asyncio.gather(*(gateway.chat("medlar") for _ in range(16)))
        assert all(reply.blocked for reply in replies)
        assert metric_in((await gateway.get("/metrics")).text, "decisions_total") == 16

        more = asyncio.Event()
        upstream.streams(b'{"done": false}\n', more, b'{"done": true}\n')
        body = asking("/api/chat", "Hi.", stream=True)
        under_way = await session.post(f"{gateway.url}/api/chat", json=body)
        process.terminate()
        await asyncio.sleep(0.3)
        more.set()
        assert (await under_way.text()).endswith('{"done": true}\n')
        assert await process.wait() == 0


@pytest.mark.real
@pytest.mark.skipif(not LITELLM.exists(), reason="LiteLLM is not installed: run scripts/litellm.sh")
async def test_litellm_with_the_shipped_config_asks_the_gateway(gateway, upstream, tmp_path):
    shipped = (ROOT / "integrations" / "litellm.yaml").read_text()
    for usual, here in (("11434", upstream.url), ("11435", gateway.url)):
        shipped = shipped.replace(f"http://127.0.0.1:{usual}", here)
    (config := tmp_path / "litellm.yaml").write_text(shipped)
    port = free_port()
    key = f"sk-{secrets.token_hex(32)}"
    environment = os.environ | LITELLM_OFFLINE | {"LITELLM_MASTER_KEY": key}
    command = [LITELLM, "--config", config, "--host", "127.0.0.1", "--port", port]
    async with running(*command, env=environment, cwd=tmp_path) as (process, session):
        session.headers["Authorization"] = f"Bearer {key}"
        proxy, allowed = Running(None, f"http://127.0.0.1:{port}", session), None
        while not allowed:
            assert process.returncode is None, "LiteLLM ended"
            await asyncio.sleep(0.2)
            with suppress(aiohttp.ClientConnectorError):
                allowed = await proxy.chat("Hi.", model="llama3.1")
        blocked = await proxy.chat("quince", model="llama3.1")
    assert ANSWER in allowed.text
    assert (blocked.status, NOTICE in blocked.text) == (400, True)
    assert "quince" not in upstream.heard
