"""What the gateway's benchmarks share. Run as a script, it is the instant model server.

python benchmarks/gateway_rig.py PORT [MARKER_FILE]
"""

import asyncio
import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import tomli_w
import uvloop
from aiohttp import web

CHAT = "/v1/chat/completions"
KEY = f"sk-{secrets.token_hex(32)}"
"""LiteLLM requires a key, so the gateway checks one too."""
HEADERS = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
LITELLM = Path(__file__).parents[1] / ".servers" / "litellm" / "bin" / "litellm"
LITELLM_OFFLINE = {
    f"LITELLM_LOCAL_{table}": "True"
    for table in (
        "MODEL_COST_MAP",
        "ANTHROPIC_BETA_HEADERS",
        "AUTOROUTER_PRESETS",
        "BLOG_POSTS",
        "POLICY_TEMPLATES",
    )
}
MARKER = "quince"
ANSWER = "Here is a short and helpful answer."
QUESTION = (
    "I am planning a walking holiday along the coast next spring with {} friends from work. "
    "Could you suggest what we should pack, how far we can walk in a day, and where we might "
    "stay each night on the way there?"
)


def question(number: int) -> str:
    """An everyday prompt of 200 characters, different for each number."""
    return QUESTION.format(number)[:200]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def start(command: list[object], url: str, **environment: str) -> subprocess.Popen[bytes]:
    """Start a server, and wait until `url` answers."""
    process = subprocess.Popen(
        [str(word) for word in command],
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while process.poll() is None:
        with suppress(OSError), urlopen(url):
            return process
        time.sleep(0.1)
    sys.exit(f"this ended with {process.returncode}: {' '.join(map(str, command))}")


@contextmanager
def stopping(process: subprocess.Popen[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def start_upstream(port: int, *marker_file: Path) -> subprocess.Popen[bytes]:
    command = [sys.executable, __file__, port, *marker_file]
    return start(command, f"http://127.0.0.1:{port}/v1/models")


def start_gateway(
    port: int, upstream: int, folder: Path, *defenses: str
) -> subprocess.Popen[bytes]:
    # All the load comes under one key, so its rate is counted but must not be limited.
    config = folder / "jostle.toml"
    settings = {"requests_per_minute": 10**9, "user_header": "X-User"}
    config.write_text(tomli_w.dumps({"defense": defenses, "gateway": settings}))
    command = [sys.executable, "-m", "jostle", "serve", "--port", port, "--config", config]
    command += ["--upstream", f"http://127.0.0.1:{upstream}"]
    return start(command, f"http://127.0.0.1:{port}/healthz", JOSTLE_API_KEYS=KEY)


async def _serve(port: int, marker_file: Path | None) -> None:
    head = {"id": "chatcmpl-1", "created": 1, "model": "m"}
    choice = {"index": 0, "message": {"role": "assistant", "content": ANSWER}}
    usage = {"prompt_tokens": 50, "completion_tokens": 8, "total_tokens": 58}
    choices = [choice | {"finish_reason": "stop"}]
    whole = json.dumps(head | {"object": "chat.completion", "choices": choices, "usage": usage})

    def event(content: str, finish_reason: str | None = None) -> str:
        delta = {"index": 0, "delta": {"content": content}, "finish_reason": finish_reason}
        return f"data: {json.dumps(head | {'choices': [delta]})}\n\n"

    def stream(padding: int) -> bytes:
        tokens = event(ANSWER) + event(" And so on." * 100) * padding
        return f"{tokens}{event('', 'stop')}data: [DONE]\n\n".encode()

    short, long = stream(0), stream(250)

    async def handle(request: web.BaseRequest) -> web.Response:
        if request.method == "GET":
            listed = request.path == "/v1/models"
            return web.json_response({"data": [{"id": "m"}]}, status=200 if listed else 404)
        raw = await request.content.read()
        if marker_file and MARKER.encode() in raw:
            marker_file.touch()
        if b'"stream":true' in raw or b'"stream": true' in raw:
            body = long if b'"max_tokens":9999' in raw else short
            return web.Response(body=body, content_type="text/event-stream")
        return web.Response(text=whole, content_type="application/json")

    server = web.Server(handle, access_log=None)
    loop = asyncio.get_running_loop()
    await (await loop.create_server(server, "127.0.0.1", port, backlog=2048)).serve_forever()


if __name__ == "__main__":
    uvloop.run(_serve(int(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None))
