import asyncio
import json

import pytest
from aiohttp import web

from jostle.gateway.dialects import DIALECTS
from tests.gateway.harness import ANSWER, CHAT, asking

TOKEN = b'data: {"choices": [{"delta": {"content": "Par"}}]}\n\n'
FINISH = b'data: {"choices": [{"delta": {}, "finish_reason": "stop"}]}\n\n'
DONE = b"data: [DONE]\n\n"
LINE = b'{"message": {"content": "Par"}, "done": false}\n'


async def test_a_token_is_passed_on_before_the_next_exists(gateway, upstream):
    more = asyncio.Event()
    upstream.streams(TOKEN[:9], TOKEN[9:], more, b": ping\n\n", FINISH, DONE)
    body = asking(CHAT, "Hi.", stream=True)
    async with gateway.session.post(gateway.url + CHAT, json=body) as response:
        assert response.content_type == "text/event-stream"
        assert await response.content.readexactly(len(TOKEN)) == TOKEN
        more.set()
        assert await response.content.read() == FINISH + DONE


@pytest.mark.parametrize(
    ("ending", "then"),
    [
        (b"", None),
        (DONE, None),
        (b'data: {"error": {"message": "out of memory"}}\n\n' + DONE, None),
        (b"data: {not json\n\n", None),
        (b"", lambda request: request.transport.abort()),
    ],
    ids=["silence", "no finish reason", "error then done", "garbage", "killed"],
)
async def test_a_stream_that_does_not_finish_ends_in_an_error(gateway, upstream, ending, then):
    more = asyncio.Event()
    upstream.streams(TOKEN, more, ending, then=then)
    body = asking(CHAT, "Hi.", stream=True)
    async with gateway.session.post(gateway.url + CHAT, json=body) as response:
        await response.content.readexactly(len(TOKEN))
        more.set()
        rest = await response.content.read()
    assert json.loads(rest.removeprefix(b"data:"))["error"]["type"] == "server_error"
    assert gateway.metric("requests_total", outcome="error") == 1


async def test_an_ollama_stream_that_breaks_says_so_in_visible_text(gateway, upstream):
    upstream.streams(LINE)
    reply = await gateway.chat("Hi.", path="/api/chat", stream=True)
    _, visible, error = map(json.loads, reply.text.splitlines())
    assert error["error"] in visible["message"]["content"]


async def test_ollama_lines_are_ascii_and_never_blank(gateway, upstream):
    upstream.streams('{"message": {"content": "a\u2028b"}}\n\n{"done": true}'.encode())
    reply = await gateway.post("/api/chat", asking("/api/chat", "Hi.", stream=None))
    assert reply.text == '{"message": {"content": "a\\u2028b"}}\n{"done": true}\n'
    assert reply.headers["Content-Type"] == "application/x-ndjson"


async def test_an_unfinished_ollama_reply_is_an_error(gateway, upstream):
    upstream.replies(200, body=LINE)
    assert (await gateway.chat("Hi.", path="/api/chat")).status == 502


@pytest.mark.parametrize("path", DIALECTS)
async def test_an_outage_is_a_5xx_even_for_a_stream(gateway, upstream, path):
    await upstream.runner.cleanup()
    reply = await gateway.post(path, asking(path, "Hi.", stream=True))
    assert reply.status == 502
    assert "cannot be reached" in str(reply.json["error"])


@pytest.mark.parametrize(
    ("theirs", "ours"), [(404, 404), (400, 400), (401, 502), (307, 502), (500, 502), (503, 503)]
)
async def test_upstream_statuses_are_translated_and_redirects_ignored(
    gateway, upstream, theirs, ours
):
    upstream.replies(theirs, text='{"error": "no such model"}', headers={"Location": "/api/pull"})
    reply = await gateway.chat("Hi.")
    assert (reply.status, len(upstream.posts)) == (ours, 1)
    assert "Location" not in reply.headers
    assert theirs == 401 or "no such model" in reply.json["error"]["message"]


async def test_a_silent_upstream_times_out(start, upstream):
    gateway = await start(top={"timeout": 0.05})
    upstream.hangs()
    assert (await gateway.chat("Hi.")).status == 504


async def test_a_dropped_connection_is_tried_once_more(gateway, upstream):
    async def drop(request):
        upstream.override = None
        request.transport.close()
        return web.Response()

    upstream.override = drop
    assert ANSWER in (await gateway.chat("Hi.")).text
    assert len(upstream.posts) == 2


async def test_a_reply_too_large_to_hold_is_an_error(start):
    gateway = await start(max_reply_bytes=200)
    assert "max_reply_bytes" in (await gateway.chat("Hi.")).text


async def test_a_client_that_stops_reading_is_cut_off(start, upstream):
    gateway = await start(client_timeout=0.05)
    abandoned = asyncio.Event()

    async def flood(request):
        response = web.StreamResponse()
        await response.prepare(request)
        try:
            while True:
                await response.write(TOKEN.replace(b"Par", b"x" * 100_000))
        finally:
            abandoned.set()

    upstream.override = flood
    async with gateway.session.post(gateway.url + CHAT, json=asking(CHAT, "Hi.", stream=True)):
        await asyncio.wait_for(abandoned.wait(), 10)
    assert gateway.metric("requests_in_flight") == 0
