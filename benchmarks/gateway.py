"""The gateway's overhead beside LiteLLM's proxy, in front of an instant server on loopback."""

import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.request import Request, urlopen

import psutil

from benchmarks import gateway_rig as rig
from benchmarks.harness import Row, UnavailableError

TARGETS = {"none": 20, "default": 2}
SECONDS = 10
CONNECTIONS = 32
CONVERSATIONS = 10
WARM_UP_SECONDS = 4

WRK_SCRIPT = """
local number = %d
request = function()
  number = number + 1
  local prompt = string.sub(string.format(%s, number), 1, 200)
  local body = '{"model":"m","messages":[{"role":"user","content":"' .. prompt .. '"}]}'
  return wrk.format("POST", nil, nil, body)
end
"""


class Load(NamedTuple):
    per_second: float
    cpu_ms: float
    """The proxy's own CPU time for each request."""

    def __str__(self) -> str:
        return f"{self.per_second:,.0f} requests/s, {self.cpu_ms:.3f} ms of CPU each"


def measure(process: subprocess.Popen[bytes], port: int, seconds: int, folder: Path) -> Load:
    """Every prompt is new, so no cache helps."""

    def wrk(first_number: int, duration: int) -> str:
        script = folder / "prompts.lua"
        script.write_text(WRK_SCRIPT % (first_number, json.dumps(rig.QUESTION.format("%d"))))
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{duration}", "--timeout=30", f"-s{script}"]
        command += [f"-H{name}: {value}" for name, value in rig.HEADERS.items()]
        return subprocess.check_output([*command, f"http://127.0.0.1:{port}{rig.CHAT}"], text=True)

    def cpu_seconds() -> float:
        return sum(psutil.Process(process.pid).cpu_times()[:2])

    wrk(first_number=0, duration=WARM_UP_SECONDS)
    before = cpu_seconds()
    report = wrk(first_number=1_000_000, duration=seconds)
    spent = cpu_seconds() - before
    if "Non-2xx" in report or "Socket errors" in report:
        sys.exit(f"some requests failed:\n{report}")
    count, rate = re.findall(r"(\d+) requests in.*Requests/sec: +([\d.]+)", report, re.DOTALL)[0]
    return Load(float(rate), spent * 1000 / int(count))


def turn_times(port: int) -> dict[int, float]:
    """The median milliseconds for each turn of a conversation, whose history is sent again."""
    connection = HTTPConnection("127.0.0.1", port)
    times: dict[int, list[float]] = {}
    for conversation in range(CONVERSATIONS):
        messages = []
        for turn in range(1, 51):
            messages.append({"role": "user", "content": rig.question(-100 * conversation - turn)})
            body = json.dumps({"model": "m", "messages": messages})
            started = time.perf_counter()
            connection.request("POST", rig.CHAT, body, rig.HEADERS)
            reply = json.load(connection.getresponse())["choices"][0]["message"]
            times.setdefault(turn, []).append((time.perf_counter() - started) * 1000)
            if reply["content"] != rig.ANSWER:
                sys.exit(f"turn {turn} was blocked, so its time says nothing")
            messages.append(reply)
    return {turn: median(samples) for turn, samples in times.items()}


def flagged_any(port: int) -> bool:
    """A blocked request skips the upstream, and a reviewed one calls it many times."""
    with urlopen(Request(f"http://127.0.0.1:{port}/metrics", headers=rig.HEADERS)) as page:
        return bool(re.search(rb'outcome="blocked"|defense="vote"', page.read()))


@contextmanager
def litellm(port: int, upstream: int, folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    target = {"model": "openai/m", "api_base": f"http://127.0.0.1:{upstream}/v1", "api_key": "none"}
    settings = {
        "model_list": [{"model_name": "m", "litellm_params": target}],
        "litellm_settings": {"telemetry": False},
    }
    (config := folder / "litellm.yaml").write_text(json.dumps(settings))
    command = [rig.LITELLM, "--config", config, "--host", "127.0.0.1", "--port", port]
    health = f"http://127.0.0.1:{port}/health/liveliness"
    environment = rig.LITELLM_OFFLINE | {"LITELLM_LOG": "ERROR", "LITELLM_MASTER_KEY": rig.KEY}
    with rig.stopping(rig.start(command, health, **environment)) as process:
        yield process


def rows() -> Iterator[Row]:
    if not (shutil.which("wrk") and rig.LITELLM.exists()):
        raise UnavailableError("install wrk, and run scripts/litellm.sh")
    upstream = rig.free_port()
    with TemporaryDirectory() as folder, rig.stopping(rig.start_upstream(upstream)):
        with litellm(port := rig.free_port(), upstream, Path(folder)) as process:
            baseline = measure(process, port, SECONDS, Path(folder))
        for defense in TARGETS:
            yield from beside(baseline, defense, upstream, Path(folder))


def beside(baseline: Load, defense: str, upstream: int, folder: Path) -> Iterator[Row]:
    port = rig.free_port()
    with rig.stopping(rig.start_gateway(port, upstream, folder, defense)) as process:
        load = measure(process, port, SECONDS, folder)
        if flagged_any(port):
            sys.exit("some prompts were flagged, so this is not the ordinary path")
        turns = turn_times(port)
    ratio, detail = load.per_second / baseline.per_second, f"{load}, against {baseline}"
    yield Row(f"gateway, {defense}", ratio, "x LiteLLM's rate", TARGETS[defense], detail=detail)
    if defense == "default":
        direct = turn_times(upstream)
        early, late = (turns[turn] - direct[turn] for turn in (2, 50))
        detail = f"{late:.2f} ms against {early:.2f} ms"
        yield Row("gateway, turn 50", late / early, "x the time added at turn 2", None, 2, detail)
