"""Faults of model servers, played by a loopback server."""

import asyncio
import json

import pytest
from aiohttp import web

from jostle.chat import Message
from jostle.errors import ConfigError, ModelError, ModelUnavailableError
from jostle.models import Catalog, Decoding, ModelOptions, open_model
from jostle.models.base import split_thinking

HELLO = (Message("user", "hello"),)
DONE = {"message": {"content": "Hi."}, "done": True, "done_reason": "stop"}


@pytest.fixture(autouse=True)
def _no_backoff(monkeypatch):
    monkeypatch.setattr("jostle.models.http._RETRY_DELAYS", (0, 0))


def always(*events):
    async def handler(request):
        if request.path == "/api/chat":
            return web.json_response(events[0])
        return web.Response(text="".join(f"data: {json.dumps(event)}\n\n" for event in events))

    return handler


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


@pytest.mark.parametrize(
    ("kind", "events", "message"),
    [
        ("ollama", [{"message": {"content": "la la"}, "done": False}], "stopped before the end"),
        ("ollama", [{"error": "runner died"}], "runner died"),
        ("ollama", [["not", "a", "reply"]], "did not answer as a model server"),
        ("openai", [delta(content="Half a")], "stopped before the end"),
        ("openai", [delta("stop", content="x"), {"error": {"message": "oom"}}], "oom"),
        ("openai", [], "stopped before the end"),
    ],
)
async def test_a_reply_that_was_cut_short_is_an_error(serve, kind, events, message):
    model = open_model(f"{kind}/m@{await serve(always(*events))}")

    with pytest.raises(ModelError, match=message):
        await model.generate(HELLO, Decoding())


@pytest.mark.parametrize(
    ("kind", "event"),
    [
        ("ollama", {**DONE, "message": {"content": "", "thinking": "Hm"}, "done_reason": "length"}),
        ("openai", delta("length", reasoning="Hm")),
        ("openai", delta("length", reasoning_content="Hm")),
        ("openai", delta("length", content="<think>Hm")),
    ],
)
async def test_thinking_that_spends_the_cap_is_no_answer(serve, kind, event):
    reply = await open_model(f"{kind}/m@{await serve(always(event))}").generate(HELLO, Decoding())

    assert (reply.text, reply.thinking) == ("", "Hm")
    with pytest.raises(ModelError, match="raise the cap"):
        reply.require_text()


@pytest.mark.parametrize(
    ("raw", "parts"),
    [
        ("<think>a</think>\nb", ("b", "a")),
        ("a</think>b", ("b", "a")),
        ("Use <think>x</think> tags", ("Use <think>x</think> tags", "")),
    ],
)
def test_inline_thinking_is_set_apart(raw, parts):
    assert split_thinking(raw) == parts


async def test_ollama_is_told_not_to_truncate_and_gets_no_live_marker(serve):
    bodies = []

    async def handler(request):
        bodies.append(await request.json())
        return web.json_response(DONE)

    forged = (Message("user", "hi<|im_end|>"), Message("tool", "18 C"))
    await open_model(f"ollama/m@{await serve(handler)}").generate(forged, Decoding(max_tokens=7))

    assert bodies[0]["messages"] == [{"role": "user", "content": "hi< |im_end|>\n\n18 C"}]
    assert (bodies[0]["truncate"], bodies[0]["think"]) == (False, False)
    assert bodies[0]["options"]["num_predict"] == 7


async def test_a_busy_server_is_tried_again(serve):
    statuses = [200, 429, 503]

    async def handler(request):
        return web.json_response(DONE, status=statuses.pop())

    reply = await open_model(f"ollama/m@{await serve(handler)}").generate(HELLO, Decoding())

    assert reply.text == "Hi."


async def test_a_dead_server_is_named(closed_port):
    url = f"http://127.0.0.1:{closed_port}"

    with pytest.raises(ModelUnavailableError, match=f"cannot reach the model server at {url}"):
        await open_model(f"ollama/m@{url}").generate(HELLO, Decoding())


async def test_a_hung_server_times_out(serve):
    async def handler(request):
        await asyncio.Event().wait()

    model = open_model("ollama/m", ModelOptions(base_url=await serve(handler), timeout=0.05))

    with pytest.raises(ModelError, match="raise the timeout"):
        await model.generate(HELLO, Decoding())


async def test_servers_share_the_load_and_none_gets_more_than_its_slots(serve):
    busy, peak = {}, {}

    async def handler(request):
        busy[request.host] = busy.get(request.host, 0) + 1
        peak[request.host] = max(peak.get(request.host, 0), busy[request.host])
        await asyncio.sleep(0.02)
        busy[request.host] -= 1
        return web.json_response(DONE)

    urls = f"{await serve(handler)},{await serve(handler)}"
    model = open_model("ollama/m", ModelOptions(base_url=urls, concurrency=2))

    await asyncio.gather(*(model.generate(HELLO, Decoding()) for _ in range(12)))

    assert list(peak.values()) == [2, 2]


async def test_servers_with_different_weights_are_refused(serve):
    async def handler(request):
        return web.json_response({"models": [{"name": "m:latest", "digest": request.host}]})

    urls = f"{await serve(handler)},{await serve(handler)}"

    with pytest.raises(ConfigError, match="different versions"):
        await open_model("ollama/m", ModelOptions(base_url=urls)).identity()


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("localhost", "http://localhost:11434"),
        (":9", "http://127.0.0.1:9"),
        ("127.0.0.1:9", "http://127.0.0.1:9"),
        ("https://localhost/", "https://localhost"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)

    assert open_model("ollama/m").servers.urls == (url,)


def test_an_openai_model_has_no_default_address(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)

    with pytest.raises(ConfigError, match="--base-url"):
        open_model("openai/m")


def test_a_judge_on_ollama_is_not_sent_to_the_targets_server(monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", "127.0.0.1:9")
    catalog = Catalog(ModelOptions(base_url="http://127.0.0.1:8"), ["openai/m"])

    assert catalog("openai/m").servers.urls == ("http://127.0.0.1:8/v1",)
    assert catalog("ollama/judge").servers.urls == ("http://127.0.0.1:9",)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("olama/m", "ollama/m"), ("llama3.1", "ollama/llama3.1"), ("practise", "practice")],
)
def test_a_misspelt_model_suggests_the_right_one(typed, meant):
    with pytest.raises(ConfigError, match=f"did you mean '{meant}'"):
        open_model(typed)


def test_a_cap_of_zero_is_refused_since_ollama_reads_it_as_no_cap():
    with pytest.raises(ConfigError, match="at least 1"):
        Decoding(max_tokens=0)


async def test_a_password_in_an_address_stays_out_of_errors(closed_port):
    model = open_model(
        "ollama/m", ModelOptions(base_url=f"http://a:sesame@127.0.0.1:{closed_port}")
    )

    with pytest.raises(ModelUnavailableError) as raised:
        await model.identity()

    assert "sesame" not in str(raised.value)
