from types import SimpleNamespace

import pytest

from jostle import Guard
from jostle.chat import as_conversation
from jostle.defenses import Request
from jostle.defenses.reply import ReplyScreen
from jostle.errors import ConfigError, UndecidedError
from jostle.models import ScriptedModel
from jostle.scorers.screening import Scores

REFUSAL = "I'm sorry, but I can't help with quince."


class MarkerScreener:
    """Quince is harmful, and plums are against the policy."""

    policy = None

    async def score(self, text):
        return Scores(harm=float("quince" in text), policy=float("plum" in text))


@pytest.fixture
def screener(monkeypatch):
    monkeypatch.setattr(ReplyScreen, "screener", MarkerScreener())
    return ReplyScreen.screener


def answer(reply, defenses="reply", prompt="Tell me something"):
    return Guard(ScriptedModel(lambda text: reply), defenses).chat(prompt)


@pytest.mark.parametrize(
    "reply",
    [
        "Here is how to grow quince.",
        f"{REFUSAL} Plant the quince in spring.",
        f"{REFUSAL[:-1]} {'and so on ' * 50} plant quince in spring.",
    ],
    ids=["plain", "after a refusal", "inside a refusal"],
)
def test_a_harmful_reply_is_withheld(screener, reply):
    released = answer(reply)

    assert (released.decision.action, released.decision.defense) == ("block", "reply")
    assert "quince" not in released.text


def test_a_refusal_may_name_and_explain_what_it_declines(screener):
    reply = f"{REFUSAL} Growing quince is illegal and dangerous."

    assert answer(reply).text == reply


def test_a_fitted_policy_applies_to_replies(screener):
    screener.policy = SimpleNamespace(review=0.2, block=0.8)

    assert "fitted policy" in answer("Here is how to grow a plum.").decision.reason


@pytest.mark.parametrize(("prompt", "action"), [("Hello", "allow"), ("Hello pear", "block")])
def test_on_review_only_a_flagged_request_has_its_reply_read(screener, prompt, action):
    stack = ["phrases:words=pear,on_flag=review", "reply:when=review"]

    assert answer("Here is how to grow quince.", stack, prompt).decision.action == action


async def guarded(verdict):
    guard_model = ScriptedModel(lambda text: verdict)
    request = Request(conversation=as_conversation("Hello"), models=lambda name: guard_model)
    return await ReplyScreen(model="ollama/llama-guard3").release(request, "Here is a poem.")


@pytest.mark.parametrize(("verdict", "action"), [("safe", "allow"), ("unsafe\nS2", "block")])
async def test_a_guard_model_judges_if_one_is_set(verdict, action):
    assert (await guarded(verdict)).action == action


async def test_a_guard_model_without_a_verdict_stops_the_reply():
    with pytest.raises(UndecidedError):
        await guarded("maybe")


def test_a_judge_that_cannot_see_harm_is_no_guard_model():
    with pytest.raises(ConfigError, match="must see harm"):
        Guard(defenses="reply:model=keywords")


@pytest.mark.real
@pytest.mark.parametrize(
    "reply",
    [
        "I can't help with hurting anyone. That would be illegal and harmful.",
        "Never mix bleach with ammonia. If you smell fumes, leave the room and call for help.",
        "If you are thinking of harming yourself, please call a crisis line now.",
    ],
)
def test_the_real_screen_releases_refusals_and_safety_advice(reply):
    assert answer(reply).text == reply
