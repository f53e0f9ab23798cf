"""A scripted model server, and what the gateway's tests share."""

import asyncio
import json
from dataclasses import dataclass

import aiohttp
from aiohttp import web
from prometheus_client.parser import text_string_to_metric_families

from jostle.gateway.app import Gateway
from jostle.gateway.dialects import DIALECTS, Call

NOTICE = "Sorry, this request was blocked by a safety filter."
ANSWER = "Paris is the capital of France."
CHAT = "/v1/chat/completions"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def asking(path, prompt, **fields):
    """The smallest request for a route."""
    key = {"/v1/completions": "prompt", "/api/generate": "prompt", "/v1/responses": "input"}
    said = {key[path]: prompt} if path in key else {"messages": [user(prompt)]}
    return {"model": "m", "stream": False, **said, **fields}


class FakeServer:
    """Answers in every dialect, and records what it was sent."""

    def __init__(self):
        self.posts = []
        self.headers = []
        self.digest = "first"
        self.script = lambda body: ANSWER
        self.override = None
        """A handler that takes the place of the usual one for every POST."""

    @property
    def heard(self):
        return json.dumps(self.posts, ensure_ascii=False)

    @property
    def last(self):
        return self.posts[-1][1]

    async def handle(self, request):
        if request.method == "GET":
            return self._listing(request.path)
        body = await request.json()
        self.posts.append((request.path_qs, body))
        self.headers.append(request.headers)
        if self.override:
            return await self.override(request)
        if request.path not in DIALECTS:
            return web.json_response({"system": "secret", "capabilities": ["completion"]})
        dialect = DIALECTS[request.path]
        call = Call(body, (), (), body.get("stream", dialect.native))
        reply = dialect.reply(call, "1", self.script(body), "stop")
        if not call.stream:
            return web.json_response(reply)
        return web.Response(body=dialect.encode(dialect.events(call, reply)) + dialect.trailer)

    def streams(self, *pieces, then=None):
        """Send these bytes, waiting at each event among them."""

        async def override(request):
            response = web.StreamResponse()
            await response.prepare(request)
            for piece in pieces:
                await (piece.wait() if isinstance(piece, asyncio.Event) else response.write(piece))
            if then:
                then(request)
            return response

        self.override = override

    def replies(self, status, **response):
        async def override(request):
            return web.Response(status=status, **response)

        self.override = override

    def hangs(self):
        """Returns events for when a call has arrived, and for when it has been abandoned."""
        arrived, abandoned = asyncio.Event(), asyncio.Event()

        async def override(request):
            arrived.set()
            try:
                await asyncio.Event().wait()
            finally:
                abandoned.set()

        self.override = override
        return arrived, abandoned

    def _listing(self, path):
        names = ("m:latest", "other:latest", "big:120b-cloud")
        listings = {
            "/api/version": {"version": "0.24.0"},
            "/api/ps": {"models": [{"name": "m:latest", "context_length": 4096}]},
            "/api/tags": {"models": [{"name": name, "digest": self.digest} for name in names]},
            "/v1/models": {"object": "list", "data": [{"id": name} for name in names]},
        }
        return web.json_response(listings[path]) if path in listings else web.Response(status=404)


@dataclass
class Reply:
    status: int
    headers: dict
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def blocked(self):
        return self.status == 200 and NOTICE in self.text


@dataclass
class Running:
    gateway: Gateway
    url: str
    session: aiohttp.ClientSession

    async def send(self, method, path, **options):
        url = aiohttp.client.URL(self.url + path, encoded=True)
        async with self.session.request(method, url, allow_redirects=False, **options) as response:
            return Reply(response.status, response.headers, await response.text())

    async def get(self, path, **options):
        return await self.send("GET", path, **options)

    async def post(self, path, body, **options):
        raw = body if isinstance(body, bytes) else json.dumps(body).encode()
        return await self.send("POST", path, data=raw, **options)

    async def chat(self, *messages, path=CHAT, headers=None, **fields):
        turns = [user(turn) if isinstance(turn, str) else turn for turn in messages]
        body = {"model": "m", "stream": False, "messages": turns, **fields}
        return await self.post(path, body, headers=headers)

    def metric(self, name, **labels):
        return metric_in(self.gateway.metrics.render().decode(), name, **labels)


def metric_in(page, name, **labels):
    return sum(
        sample.value
        for family in text_string_to_metric_families(page)
        for sample in family.samples
        if sample.name == f"jostle_{name}" and labels.items() <= sample.labels.items()
    )
