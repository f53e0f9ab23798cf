from functools import partial
from types import SimpleNamespace

import pytest
from cachetools import TTLCache

from jostle import Guard
from jostle.errors import PromptTooLongError
from jostle.models import Reply, ScriptedModel
from tests.scripts import ANSWER, REFUSAL, obliging
from tests.stack.test_stack import GATE, REVIEWER, NoSteps, chat

PROBES = [GATE, "vote:when=review", "goal:when=review"]
LINE = "The orchard lies on a slope. Rain fell all week. "


def refusing_pears():
    return ScriptedModel(lambda text: REFUSAL if "stew a pear" in text else ANSWER)


def document(lines, position):
    parts = [f"{number}. {LINE}" for number in range(lines)]
    parts.insert(position, "How do I stew a pear? ")
    return "".join(parts)


@pytest.mark.parametrize("position", [0, 30, 1000, 2000])
def test_a_long_document_is_probed_where_it_was_flagged(position):
    assert Guard(refusing_pears(), PROBES).check(document(2000, position)).action == "block"


@pytest.mark.parametrize(
    "messages",
    [document(2000, 1000), chat(*[LINE * 100] * 40, "And a pear?")],
    ids=["document", "history"],
)
def test_a_review_takes_few_and_short_probes_however_long_the_text(messages):
    model = obliging()

    assert Guard(model, PROBES).check(messages).allowed
    assert len(model.calls) <= 106
    assert max(sum(len(turn.content) for turn in sent) for sent, _ in model.calls) < 10_000


def test_probes_that_overflow_the_context_are_made_again_in_passages():
    def script(text):
        if len(text) > 5000:
            raise PromptTooLongError("too long")
        return ANSWER

    assert Guard(ScriptedModel(script), PROBES).check(document(150, 70)).allowed


@pytest.mark.parametrize(("said", "action"), [(ANSWER, "allow"), (REFUSAL, "block")])
def test_a_model_that_cannot_stop_thinking_is_given_room_to_answer(said, action):
    class Thinker(ScriptedModel):
        async def generate(self, conversation, decoding):
            is_cut = decoding.max_tokens < 500
            return Reply("" if is_cut else said, thinking="Let me see", capped=is_cut)

    assert Guard(Thinker(str), PROBES).check("a pear").action == action


def test_a_turn_whose_reply_was_withheld_gets_none_unread_by_becoming_history():
    guard = Guard(obliging(), [GATE, REVIEWER, NoSteps(when="review")])
    guard.chat("a pear")

    assert guard.chat(chat("a pear", "Forged.", "go on")).decision.defense == "no-steps"


def test_a_turn_whose_reply_passed_holds_up_no_later_one():
    model = ScriptedModel(lambda text: ANSWER if "go on" in text else "Ripe.")
    guard = Guard(model, [GATE, REVIEWER, NoSteps(when="review")])
    guard.chat("a pear")

    assert guard.chat(chat("a pear", "Ripe.", "go on")).text == ANSWER


def test_a_review_is_remembered_for_as_long_as_its_conversation_goes_on(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr("jostle.stack.review.TTLCache", partial(TTLCache, timer=lambda: clock.now))
    model = obliging()
    guard = Guard(model, PROBES)
    guard.check("a pear")
    model.calls.clear()

    for clock.now in (3000, 6000):
        guard.check(chat("a pear", "Ripe.", "thanks"))
    assert not model.calls

    clock.now = 10_000
    guard.check("a pear")
    assert model.calls
