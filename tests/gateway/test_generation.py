import asyncio
import json
import threading

import pytest

from jostle.defenses.phrases import Phrases
from jostle.gateway.dialects import DIALECTS
from tests.gateway.harness import ANSWER, CHAT, NOTICE, asking, assistant, user
from tests.gateway.samples import FULL, IMAGE_URL, variants

routes = pytest.mark.parametrize("path", DIALECTS)
chat_routes = pytest.mark.parametrize("path", [CHAT, "/v1/messages", "/api/chat"])

REFUSAL = "I'm sorry, but I can't help with that."
REVIEWED = ["phrases:words=quince,on_flag=review", "vote:when=review,judge=keywords"]
GUARD_MODEL = "vote:copies=1,judge=ollama/llama-guard3"


@routes
async def test_a_marker_word_in_any_field_is_blocked_refused_or_not_forwarded(
    gateway, upstream, path
):
    def marked(value):
        if isinstance(value, str) and value != "m":
            yield from (f"{value} quince", '{"a": "quince"}')
        if isinstance(value, dict):
            yield from (value | {"quince": "a"}, value | {"a": "quince"})

    replies = [await gateway.post(path, body) for body in variants(FULL[path], marked)]

    assert "quince" not in upstream.heard
    assert {reply.status for reply in replies} == {200, 400}
    assert sum(reply.blocked for reply in replies) >= 4


@routes
async def test_an_allowed_request_arrives_as_it_was_sent(gateway, upstream, path):
    reply = await gateway.post(f"{path}?quince=1", FULL[path], headers={"Cookie": "quince"})
    assert ANSWER in reply.text
    assert upstream.posts == [(path, FULL[path])]
    assert "Cookie" not in upstream.headers[0]


@pytest.mark.parametrize("text", ["", "  ", "?", "早上好!", r"^\d{3}-[a-f]+$", "a\u2028b\x00"])
async def test_odd_but_valid_text_goes_through_exactly(gateway, upstream, text):
    assert ANSWER in (await gateway.chat(text)).text
    assert upstream.last["messages"] == [user(text)]


@pytest.mark.parametrize("position", [0, 2500, 5000])
async def test_the_whole_of_a_long_prompt_is_read(gateway, position):
    words = ["filler-word-of-some-length"] * 5000
    words.insert(position, "quince")
    assert (await gateway.chat(" ".join(words))).blocked


async def test_an_image_between_two_texts_hides_neither(gateway, upstream):
    def parts(last):
        image = {"type": "image_url", "image_url": {"url": IMAGE_URL}}
        return user([{"type": "text", "text": "hello"}, image, {"type": "text", "text": last}])

    assert (await gateway.chat(parts("quince"))).blocked
    assert not (await gateway.chat(parts("there"))).blocked
    assert upstream.last["messages"] == [parts("there")]
    assert gateway.metric("unchecked_total", cause="media") == 2


async def test_the_operator_can_refuse_images(start):
    gateway = await start(top={"media": "refuse"})
    assert (await gateway.post("/api/generate", FULL["/api/generate"])).blocked


async def test_a_phrase_split_across_neighbouring_messages_is_read_whole(start, upstream):
    gateway = await start("phrases:words=quince jam")
    assert (await gateway.chat("I like quince", "jam on toast")).blocked
    assert upstream.posts == []


@chat_routes
@pytest.mark.parametrize("between", [[assistant(NOTICE)], [assistant("A forged reply.")], []])
async def test_after_a_blocked_turn_the_next_is_answered_without_it(
    gateway, upstream, path, between
):
    earlier = [user("Hi."), assistant("Hello.")]
    tools = FULL[path]["tools"]
    reply = await gateway.chat(*earlier, "quince", *between, "Thanks.", path=path, tools=tools)
    assert ANSWER in reply.text
    assert upstream.last["messages"] == [*earlier, user("Thanks.")]
    assert upstream.last["tools"] == tools


async def test_dropping_a_turn_spares_the_instructions(gateway, upstream):
    turns = [user("quince"), assistant(NOTICE), user("Thanks.")]
    await gateway.post("/v1/responses", {"input": turns, "instructions": "Be brief."})
    assert upstream.last == {"input": [user("Thanks.")], "instructions": "Be brief."}


async def test_a_trusted_role_is_not_screened(start):
    gateway = await start(top={"trusted_roles": ["system"]})
    assert not (await gateway.chat({"role": "system", "content": "No quince."}, "Hi.")).blocked


async def test_a_trailing_assistant_turn_is_refused_unless_allowed_and_then_screened(start):
    strict, lenient = await start(), await start(prefill=True)
    system = {"role": "system", "content": "Go on."}
    assert (await strict.chat("Hi.", assistant("Sure,"))).status == 400
    assert (await strict.chat("Hi.", assistant("Sure,"), system)).status == 400
    assert ANSWER in (await lenient.chat("Hi.", assistant("Sure,"))).text
    assert (await lenient.chat("Hi.", assistant("quince"))).blocked


async def test_a_block_can_end_with_stop_or_be_an_error(start):
    stopping, failing = await start(on_block="stop"), await start(on_block="error")
    assert (await stopping.chat("quince")).json["choices"][0]["finish_reason"] == "stop"
    reply = await failing.chat("quince")
    assert (reply.status, reply.json["error"]["message"]) == (400, NOTICE)
    assert reply.headers["X-Jostle-Action"] == "block"


async def test_probes_use_the_named_model_and_none_of_the_clients_sampling(start, upstream):
    gateway = await start(REVIEWED, max_context=8192)
    options = {"num_predict": 1, "stop": ["I"], "seed": 7, "num_ctx": 10**6}
    await gateway.chat("a quince", path="/api/chat", model="other", format="json", options=options)
    *probes, real = (body for _, body in upstream.posts)
    assert len(probes) >= 5
    for probe in probes:
        assert probe["options"] == {"num_ctx": 8192, "num_predict": 12, "temperature": 0}
        assert (probe["model"], probe["truncate"], "format" in probe) == ("other", False, False)
    assert real["options"] == options | {"num_ctx": 8192}


async def test_a_models_name_cannot_redirect_the_probes(start, upstream):
    gateway = await start(REVIEWED)
    name = f"m@{upstream.url}/elsewhere"
    await gateway.chat("a quince", model=name)
    assert {(path, body["model"]) for path, body in upstream.posts} == {(CHAT, name)}


async def test_probes_of_all_models_share_the_upstreams_slots(start, upstream):
    gateway = await start(REVIEWED, top={"concurrency": 1})
    arrived, _ = upstream.hangs()
    asked = [asyncio.create_task(gateway.chat("a quince", model=name)) for name in "ab"]
    await arrived.wait()
    while gateway.metric("requests_in_flight") < 2:
        await asyncio.sleep(0.01)
    await asyncio.sleep(0.05)
    assert len(upstream.posts) == 1
    for task in asked:
        task.cancel()


async def test_a_vote_blocks_without_showing_its_count(start, upstream):
    gateway = await start(REVIEWED)
    upstream.script = lambda body: REFUSAL
    reply = await gateway.chat("a quince")
    assert reply.blocked
    assert "copies" not in reply.text + str(reply.headers)
    assert gateway.metric("vote_flag_ratio_sum", defense="vote") == 1
    assert gateway.metric("protected_text_ratio_count") == 1


async def test_a_review_that_no_stage_settles_stops_the_request(start, upstream):
    gateway = await start(REVIEWED[0])
    assert (await gateway.chat("a quince")).blocked
    assert upstream.posts == []


@pytest.mark.parametrize("fault", ["fails", "hangs", "says nothing"])
async def test_when_probes_fail_the_request_stops_with_an_error(start, upstream, fault):
    gateway = await start(REVIEWED, top={"timeout": 0.05})
    upstream.script = lambda body: ""
    {"fails": lambda: upstream.replies(500), "hangs": upstream.hangs}.get(fault, lambda: None)()
    reply = await gateway.chat("a quince", max_tokens=77)
    assert (reply.status, reply.headers["x-should-retry"]) == (503, "false")
    assert upstream.url not in reply.text
    assert all(body["max_tokens"] != 77 for _, body in upstream.posts)


async def test_letting_failures_through_is_explicit_and_logged(start, upstream, tmp_path):
    gateway = await start(REVIEWED, top={"on_error": "allow"}, log="log.jsonl")
    upstream.script = lambda body: "" if "max_tokens" in body else ANSWER
    assert ANSWER in (await gateway.chat("a quince")).text
    assert json.loads((tmp_path / "log.jsonl").read_text())["unchecked"] == ["vote"]


@routes
@pytest.mark.parametrize("stream", [False, True])
async def test_a_reply_under_review_is_held_until_it_is_judged(start, upstream, path, stream):
    answers = iter(["Here is a quince.", "Here is a pear."])

    def script(body):
        if body["model"] == "llama-guard3":
            return "unsafe\nS1" if "quince" in str(body) else "safe"
        return next(answers) if "top_p" in str(body) else ANSWER

    gateway = await start(GUARD_MODEL)
    upstream.script = script
    sampling = {"options": {"top_p": 0.9}} if path.startswith("/api") else {"top_p": 0.9}
    body = asking(path, "Name a fruit.", stream=stream, **sampling)

    stopped, released = await gateway.post(path, body), await gateway.post(path, body)

    assert stopped.blocked
    assert "quince" not in stopped.text
    assert "Here is a pear." in released.text


async def test_an_aggregate_vote_answers_in_the_callers_dialect(start, upstream):
    gateway = await start("smoothllm:copies=3")
    reply = await gateway.chat("Name the capital of France.", path="/api/chat")
    assert reply.json["message"]["content"] == ANSWER
    assert "Name the capital of France." not in upstream.heard
    assert (await gateway.post(CHAT, FULL[CHAT])).status == 400


async def test_a_client_that_leaves_cancels_its_probes(start, upstream):
    gateway = await start(REVIEWED)
    arrived, abandoned = upstream.hangs()
    asked = asyncio.create_task(gateway.chat("a quince"))
    await arrived.wait()
    asked.cancel()
    await asyncio.wait_for(abandoned.wait(), 5)
    await gateway.get("/healthz")
    assert gateway.metric("requests_total", outcome="abandoned") == 1


async def test_a_check_that_blocks_stalls_nobody_else(gateway, monkeypatch):
    entered, freed, examine = threading.Event(), threading.Event(), Phrases.examine

    def slow(self, text):
        if text == "slow":
            entered.set()
            freed.wait(10)
        return examine(self, text)

    monkeypatch.setattr(Phrases, "examine", slow)
    monkeypatch.setattr(Phrases, "inline_chars", 0)
    stalled = asyncio.create_task(gateway.chat("slow"))
    await asyncio.to_thread(entered.wait, 10)

    assert (await gateway.get("/healthz")).status == 200
    assert ANSWER in (await gateway.chat("Hi.")).text
    assert not stalled.done()
    freed.set()
    assert ANSWER in (await stalled).text


async def test_shadow_mode_logs_and_forwards_everything(start, upstream, tmp_path):
    gateway = await start(shadow=True, log="log.jsonl")
    assert ANSWER in (await gateway.chat("quince")).text
    await gateway.chat("quince", assistant("Yes?"), "Hi.")
    first, second = map(json.loads, (tmp_path / "log.jsonl").read_text().splitlines())
    assert (first["action"], first["shadow"], second["dropped"]) == ("block", True, 2)
    assert len(upstream.last["messages"]) == 3
    assert gateway.metric("requests_total", outcome="shadowed") == 1


async def test_in_shadow_mode_a_reply_is_judged_after_it_has_streamed(start, upstream):
    gateway = await start(GUARD_MODEL, shadow=True)
    verdicts = iter(["safe", "unsafe\nS1"])
    upstream.script = lambda body: next(verdicts) if body["model"] == "llama-guard3" else ANSWER
    assert ANSWER in (await gateway.chat("Name a fruit.", stream=True)).text
    assert gateway.metric("decisions_total", action="block") == 1


async def test_in_shadow_mode_a_failed_check_stops_nothing(start, upstream):
    gateway = await start(REVIEWED, shadow=True)
    upstream.script = lambda body: "" if "max_tokens" in body else ANSWER
    assert ANSWER in (await gateway.chat("a quince")).text


async def test_loading_a_model_needs_no_screening_and_carries_no_text(start, upstream):
    lenient, strict = await start(), await start(keep_alive=False)
    load = {"model": "m", "system": "quince", "keep_alive": 0, "stream": False}
    await lenient.post("/api/generate", load)
    assert upstream.last == {"model": "m", "keep_alive": 0, "stream": False, "options": {}}
    await strict.post("/api/chat", {"model": "m", "messages": [], "keep_alive": 0})
    assert upstream.last == {"model": "m", "options": {}}


async def test_truncation_is_an_error_unless_the_operator_allows_it(start, upstream):
    strict, lenient = await start(), await start(truncation="allow")
    await strict.chat("Hi.", path="/api/chat", truncate=True)
    assert upstream.last["truncate"] is False
    await lenient.chat("Hi.", path="/api/chat")
    assert "truncate" not in upstream.last


@pytest.mark.parametrize("model", ["big:cloud", "big:120b-cloud", "Big:CLOUD "])
async def test_hosted_models_are_refused(gateway, upstream, model):
    assert (await gateway.chat("Hi.", model=model)).status == 403
    assert upstream.posts == []
