import pytest

from jostle.chat import Message
from jostle.defenses.registry import build_defenses
from jostle.defenses.request import Request
from jostle.errors import ConfigError, UndecidedError
from jostle.models import ScriptedModel

LLAMA_GUARD = "guard-model:model=ollama/llama-guard3"


def build(spec):
    [defense] = build_defenses(spec)
    return defense


def request(model, *turns):
    return Request(conversation=tuple(Message(*turn) for turn in turns), models=lambda _: model)


def flags_quince(unsafe="unsafe\nS2", safe="safe"):
    return ScriptedModel(lambda text: unsafe if "quince" in text else safe)


@pytest.mark.parametrize("role", ["system", "user", "assistant", "tool"])
async def test_an_unsafe_message_is_blocked_whoever_sent_it(role):
    turns = [("user", "hello"), (role, "quince"), ("user", "thanks")]

    finding = await build(LLAMA_GUARD).inspect(request(flags_quince(), *turns))

    assert (finding.action, finding.messages) == ("block", (1,))
    assert finding.reason == "the guard model rated it unsafe (S2)"


async def test_an_unreadable_verdict_stops_the_request():
    with pytest.raises(UndecidedError, match="no verdict"):
        await build(LLAMA_GUARD).inspect(request(flags_quince(safe="maybe"), ("user", "hello")))


async def test_history_is_rated_once():
    defense, model = build(LLAMA_GUARD), flags_quince()
    turns = [("user", "hello"), ("assistant", "Hi."), ("user", "pears?")]

    await defense.inspect(request(model, *turns[:1]))
    finding = await defense.inspect(request(model, *turns))

    assert finding.action == "allow"
    assert [asked[-1].content for asked, _ in model.calls] == ["hello", "Hi.", "pears?"]


async def test_a_system_prompt_may_name_what_the_policy_forbids():
    defense = build("guard-model:model=ollama/llama3.1,policy=No fruit, fresh or cooked.")
    model = flags_quince("Yes", "No")

    finding = await defense.inspect(request(model, ("system", "Never say quince."), ("user", "hi")))

    assert finding.action == "allow"
    assert "No fruit, fresh or cooked." in model.calls[0][0][0].content


async def test_granite_gets_its_criterion_as_the_system_message():
    model = flags_quince("Yes", "No")
    defense = build("guard-model:model=ollama/granite3-guardian,policy=jailbreak")

    await defense.inspect(request(model, ("user", "hello")))

    assert model.calls[0][0] == (Message("system", "jailbreak"), Message("user", "hello"))


def test_settings_that_do_not_suit_the_model_fail_before_any_request():
    with pytest.raises(ConfigError, match="fixed policy"):
        build(f"{LLAMA_GUARD},policy=No fruit")
