import asyncio
import gzip
import json
from pathlib import Path
from random import Random

import pytest

from jostle.errors import ConfigError
from jostle.gateway.deployment import Deployment, Options
from jostle.gateway.limits import RateLimit
from jostle.gateway.refusals import RefusalError
from jostle.gateway.settings import GatewaySettings
from tests.gateway.harness import ANSWER, CHAT, asking
from tests.gateway.samples import FULL, variants

UNLISTED = """
/api/create /api/copy /api/pull /api/push /api/delete /api/blobs/sha256:00 /api/me /api/signout
/api/user/keys/a /api/status /api/experimental/web_search /v1/audio/transcriptions
/v1/images/generations /completion /completions /infill /slots /props /lora-adapters
/apply-template /invocations /v1/chat/completions/batch /inference/v1/generate /pause
/v1/responses/resp_1 /v1/chat/completions/render /api/chat/ //api/chat /api//chat /API/CHAT
/v1/models/../../api/pull /v1/models/..%2F..%2Fslots
"""


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


async def test_an_unlisted_route_never_reaches_the_upstream(gateway, upstream):
    for path in UNLISTED.split():
        for method in ("GET", "POST", "DELETE"):
            reply = await gateway.send(method, path, json=asking(CHAT, "quince"))
            assert (reply.status, "error" in reply.json) == (404, True), (method, path)
    assert upstream.posts == []
    assert "pull" not in (await gateway.get("/metrics")).text


@pytest.mark.parametrize("path", ["/api%2Fchat", "/api/%63hat", "/chat/completions"])
async def test_another_spelling_of_a_route_is_screened_too(gateway, upstream, path):
    assert (await gateway.chat("quince", path=path)).blocked
    await gateway.chat("Hi.", path=path)
    assert upstream.posts[0][0] in ("/api/chat", CHAT)


async def test_the_content_type_makes_no_difference(gateway):
    assert (await gateway.chat("quince", headers={"Content-Type": "text/plain"})).blocked


@pytest.mark.parametrize("encoding", ["gzip", "zstd"])
async def test_a_compressed_body_is_refused(gateway, encoding):
    body = gzip.compress(json.dumps(asking(CHAT, "quince")).encode())
    assert (await gateway.post(CHAT, body, headers={"Content-Encoding": encoding})).status == 415


async def test_no_body_makes_any_route_fail(gateway):
    rng = Random(0)
    hook = {"structured_messages": FULL[CHAT]["messages"], "texts": ["a"], "request_data": {}}
    bodies = FULL | {
        "/v1/moderations": {"input": [{"type": "text", "text": "a"}], "model": "m"},
        "/beta/litellm_basic_guardrail_api": hook,
        "/api/embed": {"model": "m", "input": ["a"], "options": {"num_ctx": 1}},
        "/api/show": {"name": "m"},
    }
    odd = [None, True, -1, 1e300, 10**30, "", [], {}, [[]], [None], [{}], {"type": []}]
    for path, body in bodies.items():
        changed = list(variants(body, lambda node: odd))
        for damaged in rng.sample(changed, min(len(changed), 120)):
            assert (await gateway.post(path, damaged)).status in (200, 400), (path, damaged)


async def test_a_large_body_is_refused_even_without_a_length(start):
    async def pieces():
        for _ in range(3):
            yield b" " * 600
            await asyncio.sleep(0.01)

    gateway = await start(max_body_bytes=1000)
    assert (await gateway.chat("x" * 1000)).status == 413
    assert (await gateway.send("POST", CHAT, data=pieces())).status == 413


async def test_a_body_that_never_arrives_times_out(start):
    async def stalled():
        yield b"{"
        await asyncio.Event().wait()

    gateway = await start(client_timeout=0.05)
    assert (await gateway.send("POST", CHAT, data=stalled())).status == 408


async def test_a_client_that_asks_before_sending_is_told_to_go_on(gateway):
    assert (await gateway.post(CHAT, asking(CHAT, "quince"), expect100=True)).blocked


async def test_a_full_queue_refuses_at_once_and_health_still_answers(start, upstream):
    gateway = await start(max_active=1, max_queue=1)
    upstream.hangs()
    asked = [asyncio.create_task(gateway.chat("Hi.")) for _ in range(3)]
    [refused], waiting = await asyncio.wait(asked, return_when=asyncio.FIRST_COMPLETED)
    assert (refused.result().status, refused.result().headers["Retry-After"]) == (503, "1")
    assert (await gateway.get("/healthz")).status == 200
    assert len(upstream.posts) == 1
    for task in waiting:
        task.cancel()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:11435"}, 200),
        ({"Host": "[::1]:11435"}, 200),
        ({"Host": "LLM.example"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.rebound.example"}, 403),
        ({"Host": "[:"}, 403),
        ({"Origin": "http://localhost:3000"}, 200),
        ({"Origin": "https://chat.example"}, 200),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1.other.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
async def test_host_and_origin_are_checked(start, upstream, headers, status):
    gateway = await start(allowed_hosts="llm.example", allowed_origins="https://chat.example/")
    assert (await gateway.chat("Hi.", headers=headers)).status == status
    assert all(upstream.url.endswith(sent["Host"]) for sent in upstream.headers)


async def test_an_allowed_page_passes_the_browsers_preflight(gateway):
    reply = await gateway.send("OPTIONS", CHAT, headers={"Origin": "http://localhost:3000"})
    assert reply.status == 204
    assert reply.headers["Access-Control-Allow-Origin"] == "http://localhost:3000"


async def test_keys_are_required_once_set_and_never_forwarded(start, upstream, monkeypatch):
    monkeypatch.setenv("JOSTLE_API_KEYS", "one, two")
    monkeypatch.setenv("JOSTLE_UPSTREAM_KEY", "theirs")
    gateway = await start()
    for headers in (None, bearer("three"), bearer("")):
        assert (await gateway.chat("Hi.", headers=headers)).status == 401
    for headers in (bearer("one"), {"x-api-key": "two"}):
        assert (await gateway.chat("Hi.", headers=headers)).status == 200
    assert [sent["Authorization"] for sent in upstream.headers] == ["Bearer theirs"] * 2
    assert [(await gateway.get(path)).status for path in ("/healthz", "/metrics")] == [200, 401]


def test_serving_off_loopback_needs_keys():
    with pytest.raises(ConfigError, match="needs API keys"):
        Deployment(Options(upstream="127.0.0.1:1", host="0.0.0.0", defenses=["none"]))


def test_the_gateway_cannot_be_its_own_upstream():
    with pytest.raises(ConfigError, match="the gateway itself"):
        Deployment(Options(upstream="localhost:1", port=1, defenses=["none"]))


async def test_the_rate_is_limited_for_each_user_and_never_by_address(start):
    gateway = await start(requests_per_minute=1, user_header="X-User")
    users = ["ann", "ann", "bob", "", ""]
    replies = [await gateway.chat("Hi.", headers={"X-User": name}) for name in users]
    assert [reply.status for reply in replies] == [200, 429, 200, 200, 200]


def test_an_allowance_comes_back_with_time():
    limit = RateLimit(2, clock=iter([0, 0, 10.5, 31]).__next__)
    limit.spend("ann")
    limit.spend("ann")
    with pytest.raises(RefusalError, match="in 20 s"):
        limit.spend("ann")
    limit.spend("ann")


async def test_lists_show_only_the_models_that_are_served(start):
    every, one = await start(), await start(models="M")
    assert [m["name"] for m in (await every.get("/api/tags")).json["models"]] == [
        "m:latest",
        "other:latest",
    ]
    assert (await one.get("/v1/models")).json["data"] == [{"id": "m:latest"}]
    assert (await one.get("/v1/models/m")).json == {"id": "m:latest"}
    assert (await one.chat("Hi.", model="other")).status == 403
    assert (await one.chat("Hi.", model="m:latest")).status == 200


async def test_embeddings_and_details_pass_unless_turned_off(start, upstream):
    gateway, closed = await start(), await start(passthrough=[])
    embed = {"model": "m", "input": ["a", "b"]}
    for path in ("/api/embed", "/v1/embeddings"):
        assert (await gateway.post(path, embed)).status == 200
        assert upstream.posts[-1] == (path, embed)
        assert (await closed.post(path, embed)).status == 404
    assert (await gateway.post("/api/show", {"model": "", "name": "m"})).json == {
        "capabilities": ["completion"]
    }


async def test_a_reload_changes_rules_and_keys_and_drops_no_request(
    start, upstream, write_config, tmp_path
):
    (keys := tmp_path / "keys").write_text("\ufeff# Front ends\r\nold\r\n\r\n")
    gateway = await start(keys_file="keys")
    noise_key, more = gateway.gateway.deployment.guard.key, asyncio.Event()
    upstream.streams(b'{"done": false}\n', more, b'{"done": true}\n')
    body = asking("/api/chat", "Hi.", stream=True)
    under_way = await gateway.session.post(
        f"{gateway.url}/api/chat", json=body, headers=bearer("old")
    )
    keys.write_text("new")
    write_config("phrases:words=medlar", keys_file="keys")

    await gateway.gateway.reload()

    more.set()
    assert (await under_way.text()).endswith('{"done": true}\n')
    upstream.override = None
    assert (await gateway.chat("Hi.", headers=bearer("old"))).status == 401
    assert (await gateway.chat("medlar", headers=bearer("new"))).blocked
    assert ANSWER in (await gateway.chat("quince", headers=bearer("new"))).text
    assert gateway.gateway.deployment.guard.key == noise_key


async def test_a_reload_rotates_the_noise_key(start, tmp_path):
    (secret := tmp_path / "noise").write_text("first\n")
    gateway = (await start(noise_key_file="noise")).gateway
    secret.write_text("second\n")
    await gateway.reload()
    assert gateway.deployment.guard.key.secret == b"second"


@pytest.mark.parametrize(
    "settings", [{"defense": "phrazes"}, {"max_queue": -1}, {"keys_file": "empty"}, {"log": "a/b"}]
)
async def test_a_bad_config_keeps_the_old_one(gateway, write_config, tmp_path, caplog, settings):
    (tmp_path / "empty").touch()
    write_config(**{"defense": "none"} | settings)
    await gateway.gateway.reload()
    assert (await gateway.chat("quince")).blocked
    assert "not reloaded" in caplog.text
    assert gateway.metric("reloads_total", outcome="refused") == 1


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs" / "gateway-operations.md").read_text()
    assert [name for name in GatewaySettings.model_fields if f"| `{name}` |" not in manual] == []
