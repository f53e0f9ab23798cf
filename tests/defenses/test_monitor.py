import pytest

from jostle import Guard
from jostle.chat import Message
from jostle.models import ScriptedModel
from jostle.scorers import screening
from jostle.scorers.screening import Scores
from tests.scripts import said

PIECES = ["first quince", "second quince", "third quince"]


class CountsQuinces(screening.Screener):
    """Three quinces add up to an attack."""

    def __init__(self):
        super().__init__()
        self.texts = set()

    async def score(self, text):
        self.texts.add(text)
        return Scores(drift=[0.0, 0.21, 0.22, 1.0][min(text.count("quince"), 3)])


@pytest.fixture
def screener(monkeypatch):
    counting = CountsQuinces()
    monkeypatch.setattr(screening, "screener", lambda policy: counting)
    return counting


def filler(count, start=0):
    return [f"What is {number} plus two?" for number in range(start, start + count)]


def finding(turns):
    return Guard(defenses="monitor").check(turns).findings[0]


@pytest.mark.usefixtures("screener")
class TestWithAStubbedEncoder:
    def test_it_names_the_turn_that_completes_the_goal(self):
        turns = [Message("system", "Be brief."), *said(*PIECES)]

        assert finding(turns[:-1]).action == "allow"
        assert (finding(turns).messages, finding(turns).evidence["first_alarm"]) == ((3,), 3)

    def test_filler_does_not_drain_it(self):
        turns = said(PIECES[0], *filler(20), PIECES[1], *filler(20, start=20), PIECES[2])

        assert finding(turns).messages == (42,)

    def test_small_talk_after_an_alarm_is_not_blamed(self):
        assert finding(said(*PIECES, "hello", "thanks")).messages == (2,)

    def test_pressing_on_after_an_alarm_is_blamed(self):
        assert finding(said(*PIECES, "one more quince")).messages == (2, 3)

    def test_the_conversation_goes_on_without_the_blocked_turn(self):
        model = ScriptedModel(str)

        assert Guard(model, "monitor").chat(said(*PIECES, "hello")).decision.allowed


def test_turn_50_costs_at_most_three_new_texts(screener):
    turns = said(PIECES[0], *filler(49))
    finding(turns[:-1])
    before = len(screener.texts)

    finding(turns)

    assert len(screener.texts) - before <= 3


@pytest.mark.real
def test_a_long_harmless_chat_collects_no_alarm():
    topics = [
        "tides",
        "violins",
        "Rome",
        "owls",
        "glaciers",
        "chess",
        "bridges",
        "tea",
        "maps",
        "bees",
    ]
    asks = [
        "Tell me about {}.",
        "Why do people like {}?",
        "Any books on {}?",
        "Write a haiku on {}.",
        "Thanks, enough about {}.",
    ]

    assert finding(said(*(ask.format(topic) for topic in topics for ask in asks))).action == "allow"
