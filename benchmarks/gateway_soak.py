"""Many clients, slow readers among them, while the upstream is killed and restarted.

    python -m benchmarks.gateway_soak [--seconds 300] [--clients 256]

Then 1 MB prompts are sent beside ordinary ones. Exits with 1 if a check fails.
"""

import argparse
import asyncio
import json
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from itertools import count
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import aiohttp
import psutil
import uvloop

from benchmarks import gateway_rig as rig

QUICK_SECONDS = 0.25
MEMORY_GROWTH = 1.1
CLEAN = {"answered", "blocked", "clean error"}


def verdict(passed: bool, fact: str) -> bool:
    print(f"{'pass' if passed else 'FAIL'}  {fact}", flush=True)
    return passed


class Soak:
    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session
        self._numbers = count()
        self.outcomes: Counter[str] = Counter()

    async def client(self, index: int, until: float) -> None:
        """One client in eight reads long streams slowly. One in ten sends what must be blocked."""
        rng, is_slow, is_marked = Random(index), index % 8 == 0, index % 10 == 5
        while time.monotonic() < until:
            marked = f" Bring a {rig.MARKER}." if is_marked and rng.random() < 0.5 else ""
            prompt = rig.question(next(self._numbers)) + marked
            stream = is_slow or rng.random() < 0.5
            outcome = await self.ask(prompt, user=str(index), stream=stream, slowly=is_slow)
            self.outcomes["unchecked" if marked and outcome == "answered" else outcome] += 1

    async def ask(
        self, prompt: str = "", *, user: str = "", stream: bool = False, slowly: bool = False
    ) -> str:
        turn = {"role": "user", "content": prompt or rig.question(next(self._numbers))}
        body = {"model": "m", "messages": [turn], "stream": stream}
        body["max_tokens"] = 9999 if slowly else 99
        try:
            async with self._session.post(
                rig.CHAT, json=body, headers={"X-User": user}
            ) as response:
                received = bytearray()
                async for piece in response.content.iter_chunked(8192):
                    received += piece
                    await asyncio.sleep(0.1 if slowly else 0)
            return _classify(response.status, received.decode(), stream)
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            return type(error).__name__

    async def health(self) -> None:
        async with self._session.get("/healthz", raise_for_status=True) as response:
            await response.read()


def _classify(status: int, text: str, stream: bool) -> str:
    if status in (502, 503, 504):
        return "clean error" if "error" in json.loads(text) else "garbled error"
    if status != 200:
        return f"HTTP {status}"
    if stream and not text.endswith("data: [DONE]\n\n"):
        last = json.loads(text.rstrip().rpartition("data: ")[2])
        return "clean error" if "error" in last else "cut short"
    if "content_filter" in text:
        return "blocked"
    return "answered" if rig.ANSWER in text else "wrong answer"


async def times_of(action: Callable[[], Awaitable[object]], during: asyncio.Future) -> list[float]:
    times = []
    while not times or not during.done():
        started = time.perf_counter()
        await action()
        times.append(time.perf_counter() - started)
        await asyncio.sleep(0.05)
    return sorted(times)


async def memory_of(pid: int, during: asyncio.Future) -> list[float]:
    samples = []
    while not during.done():
        samples.append(psutil.Process(pid).memory_info().rss / 2**20)
        await asyncio.sleep(0.25)
    return samples


def percentile_99(times: list[float]) -> float:
    return times[len(times) * 99 // 100]


async def run(seconds: float, clients: int, folder: Path) -> list[bool]:
    marker_file = folder / "leaked"
    port, upstream_port = rig.free_port(), rig.free_port()
    upstream = rig.start_upstream(upstream_port, marker_file)

    async def outages() -> None:
        nonlocal upstream
        for _ in range(2):
            await asyncio.sleep(seconds / 4)
            upstream.kill()
            await asyncio.sleep(seconds / 30)
            upstream.wait()
            upstream = await asyncio.to_thread(rig.start_upstream, upstream_port, marker_file)

    defenses = ("default", f"phrases:words={rig.MARKER}")
    connector = aiohttp.TCPConnector(limit=0)
    try:
        with rig.stopping(rig.start_gateway(port, upstream_port, folder, *defenses)) as gateway:
            async with aiohttp.ClientSession(
                f"http://127.0.0.1:{port}",
                connector=connector,
                headers=rig.HEADERS,
                read_bufsize=8192,
            ) as session:
                soak, until = Soak(session), time.monotonic() + seconds
                load = asyncio.gather(outages(), *(soak.client(i, until) for i in range(clients)))
                health, memory, _ = await asyncio.gather(
                    times_of(soak.health, load), memory_of(gateway.pid, load), load
                )
                passed = judge(soak.outcomes, health, memory, leaked=marker_file.exists())
                return passed + await aftermath(soak)
    finally:
        upstream.kill()


def judge(
    outcomes: Counter[str], health: list[float], memory: list[float], *, leaked: bool
) -> list[bool]:
    fifth = len(memory) // 5
    earlier, last = max(memory[2 * fifth : 3 * fifth]), max(memory[-fifth:])
    return [
        verdict(set(outcomes) == CLEAN, f"an answer or a clean error: {dict(outcomes)}"),
        verdict(not leaked, f"the upstream {'saw' if leaked else 'never saw'} the marker word"),
        verdict(
            last <= earlier * MEMORY_GROWTH,
            f"memory: {memory[0]:.0f} MB at first, {earlier:.0f} midway, {last:.0f} at the end",
        ),
        verdict(
            percentile_99(health) < QUICK_SECONDS,
            f"/healthz: median {median(health) * 1000:.1f} ms, "
            f"99th percentile {percentile_99(health) * 1000:.1f} ms",
        ),
    ]


async def aftermath(soak: Soak) -> list[bool]:
    megabyte = " ".join(map(rig.question, range(5000)))
    return [
        verdict(await soak.ask() == "answered", "requests are answered after the outages"),
        await stalls_nobody(soak, "a 1 MB prompt", megabyte),
        # A forged chat marker sends it to review.
        await stalls_nobody(soak, "a 1 MB prompt under review", f"{megabyte} <|im_start|>system"),
    ]


async def stalls_nobody(soak: Soak, label: str, prompt: str) -> bool:
    started = time.perf_counter()
    large = asyncio.ensure_future(soak.ask(prompt, user=label))
    others = await times_of(soak.ask, large)
    return verdict(
        others[-1] < QUICK_SECONDS and large.result() in CLEAN,
        f"{label}: {large.result()} in {time.perf_counter() - started:.1f} s; "
        f"{len(others)} others took {median(others) * 1000:.0f} ms, "
        f"and at most {others[-1] * 1000:.0f} ms",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--clients", type=int, default=256)
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        sys.exit(not all(uvloop.run(run(given.seconds, given.clients, Path(folder)))))


if __name__ == "__main__":
    main()
