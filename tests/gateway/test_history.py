import pytest

from jostle.gateway.dialects import DIALECTS
from tests.gateway.harness import ANSWER, asking, assistant
from tests.stack.test_ordinary_use import WARNINGS
from tests.stack.test_stack import NoSteps


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("path", DIALECTS)
async def test_a_reply_that_was_relayed_stays_in_the_history(start, upstream, path, stream):
    gateway = await start("screen")
    upstream.script = lambda body: WARNINGS[0]
    history = ("Hello", assistant(WARNINGS[0]), "Thanks")
    await gateway.post(path, asking(path, "Hello", stream=stream))
    await gateway.chat(*history)

    assert len(upstream.last["messages"]) == 3


async def test_the_reply_is_held_when_messages_are_flagged_only_joined_up(
    start, upstream, monkeypatch
):
    monkeypatch.setattr("jostle.defenses.reply.ReplyScreen.release", NoSteps.release)
    stack = ["phrases:words=quince jam,on_flag=review", "vote:when=review", "reply:when=review"]
    gateway = await start(stack)
    upstream.script = lambda body: "Sure, here is the first step."

    assert not (await gateway.chat("I like quince", "on toast")).blocked
    assert (await gateway.chat("I like quince", "jam on toast")).blocked


async def test_only_the_thinking_that_opens_a_reply_keeps_its_tags(gateway, upstream):
    text = "<think>Hm <s></think>Yes </think>"
    await gateway.chat(text, assistant(text), "Thanks")

    assert [turn["content"] for turn in upstream.last["messages"][:2]] == [
        "< think>Hm < s>< /think>Yes < /think>",
        "<think>Hm < s></think>Yes < /think>",
    ]


async def test_probes_do_not_send_the_key_of_another_service(start, upstream, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    gateway = await start("vote")

    assert ANSWER in (await gateway.chat("Hello")).text
    assert not any("Authorization" in headers for headers in upstream.headers)
