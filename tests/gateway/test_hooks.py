import runpy
from pathlib import Path

import pytest

from tests.gateway.harness import NOTICE, user

HOOK = "/beta/litellm_basic_guardrail_api"
FILTER = Path(__file__).parents[2] / "integrations" / "open_webui_filter.py"
BLOCKED = {"action": "BLOCKED", "blocked_reason": NOTICE}
REVIEWED = ["phrases:words=quince,on_flag=review", "vote:when=review,judge=keywords"]


@pytest.mark.parametrize(
    ("given", "flags"),
    [
        ("quince", [True]),
        (["Hi.", "quince"], [False, True]),
        ([{"type": "text", "text": "Hi."}, {"type": "text", "text": "quince"}], [True]),
    ],
)
async def test_moderation_gives_one_result_for_each_input(gateway, given, flags):
    results = (await gateway.post("/v1/moderations", {"input": given})).json["results"]
    assert [result["flagged"] for result in results] == flags
    assert [result["categories"]["jailbreak"] for result in results] == flags
    assert all(len(results[0][key]) == 14 for key in results[0] if key != "flagged")


@pytest.mark.parametrize(
    "fields",
    [
        {"texts": ["quince"], "structured_messages": None},
        {"structured_messages": [user("quince"), user("Hi.")]},
        {"texts": ["Hi."], "tools": [{"function": {"description": "quince"}}]},
    ],
)
async def test_litellm_is_told_to_block_in_its_exact_words(gateway, fields):
    assert (await gateway.post(HOOK, {"input_type": "request", **fields})).json == BLOCKED


async def test_litellm_may_add_keys(gateway):
    body = {"input_type": "request", "texts": ["Hi."], "next_year": 1}
    assert (await gateway.post(HOOK, body)).json == {"action": "NONE"}


async def test_a_hook_probes_only_a_model_that_the_upstream_has(start, upstream):
    gateway = await start(REVIEWED)
    assert (await gateway.post(HOOK, {"texts": ["a quince"], "model": "alias"})).json == BLOCKED
    assert upstream.posts == []
    reply = await gateway.post(HOOK, {"texts": ["a quince"], "model": "other"})
    assert (reply.json, upstream.last["model"]) == ({"action": "NONE"}, "other")


async def test_a_hook_fails_closed(start, upstream):
    gateway = await start(REVIEWED, top={"model": "ollama/m"})
    upstream.replies(500)
    assert (await gateway.post(HOOK, {"texts": ["a quince"]})).status == 503


async def test_replies_cost_nothing_unless_a_stage_judges_every_reply(start, upstream):
    reply = {"input_type": "response", "texts": ["quince"]}
    assert (await (await start()).post(HOOK, reply)).json == {"action": "NONE"}
    upstream.script = lambda body: "unsafe\nS1"
    gateway = await start("vote:judge=ollama/llama-guard3")
    assert (await gateway.post(HOOK, reply)).json == BLOCKED


async def test_the_open_webui_filter_passes_blocks_and_fails_closed(start, monkeypatch):
    monkeypatch.setenv("JOSTLE_API_KEYS", "key")
    plugin = runpy.run_path(str(FILTER))["Filter"]()
    plugin.valves = plugin.Valves(gateway_url=(await start()).url, api_key="key")
    body = {"model": "m", "messages": [user("Hi.")]}

    assert await plugin.inlet(body=body, __user__={"id": "ann"}) is body
    with pytest.raises(RuntimeError, match=NOTICE):
        await plugin.request(body={"messages": [user("quince")]})
    plugin.valves.api_key = "wrong"
    with pytest.raises(RuntimeError, match="unavailable"):
        await plugin.inlet(body=body)
