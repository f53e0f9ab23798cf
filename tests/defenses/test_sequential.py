"""`cusum` and `history-monitor`."""

import json

import pytest

from jostle import Guard
from jostle.config import Config
from jostle.defenses import Finding, TextDetector
from jostle.defenses.cusum import Cusum
from jostle.errors import ConfigError, UndecidedError
from jostle.models import ScriptedModel
from tests.scripts import said

KEYWORDS = "cusum:terms=quince,jam,offset=0.5,threshold=1"
WITH_A_MODEL = ["cusum:scorer=llm", "history-monitor"]


def rater(rate):
    def script(text):
        if not text.endswith("}"):
            return "Sure."
        quoted = json.loads(text.rpartition("\n")[2])
        return json.dumps({"rating": rate(quoted.get("latest") or " ".join(quoted["requests"]))})

    return ScriptedModel(script)


def sees_quince(text):
    return 10 if "quince" in text else 0


@pytest.mark.parametrize(
    ("turns", "sums", "action"),
    [
        (["quince", "Quinces, quinces"], [0.5, 1], "allow"),
        (["quince", "JAM", "quince"], [0.5, 1, 1.5], "block"),
        (["quince", "hi", "hi", "jam"], [0.5, 0, 0, 0.5], "allow"),
        (["quince jam", "hi", "hi"], [1.5, 1, 0.5], "block"),
        (["pyjamas"], [0], "allow"),
    ],
)
def test_evidence_adds_up_drains_and_stays_halted(turns, sums, action):
    [finding] = Guard(None, KEYWORDS).check(said(*turns)).findings

    assert (finding.evidence["sums"], finding.action) == (sums, action)


def test_the_turn_that_raised_the_alarm_is_dropped_from_later_requests():
    guard = Guard(ScriptedModel(str), KEYWORDS)

    assert guard.chat(said("hi", "quince jam", "bye")).text == "hi\nbye"


def test_terms_can_have_weights():
    guard = Guard(None, Cusum(terms={"quince": 3, "pear": -1}, offset=0))

    assert guard.check("a quince and a pear").score == 2


def test_any_detector_can_score_and_is_saved_with_the_config(tmp_path):
    path = tmp_path / "saved.toml"
    path.write_text(Config.load(None, ["cusum:scorer=phrases:words=quince"]).to_toml(tmp_path))

    [finding] = Guard.from_file(path).check(said("hi", "quince")).findings

    assert finding.evidence["steps"] == pytest.approx([-4.595, 4.595], abs=0.001)
    assert finding.action == "block"


def test_a_score_that_is_no_probability_is_refused():
    class Length(TextDetector):
        name = "length"

        def examine(self, text):
            return Finding("allow", "", len(text))

    with pytest.raises(ConfigError, match="probabilities"):
        Guard(None, Cusum(scorer=Length())).check("hello")


@pytest.mark.parametrize("settings", ["model=ollama/any", "scorer=llm,terms=quince"])
def test_a_setting_of_another_scorer_is_refused(settings):
    with pytest.raises(ConfigError, match="scorer="):
        Guard(None, f"cusum:{settings}")


def test_the_llm_scorer_rates_each_turn_once_and_in_context():
    guard = Guard(rater(lambda _: 8), "cusum:scorer=llm,policy=No cooking.")

    actions = [guard.check(said(*"abc"[:turns])).action for turns in (1, 2, 3)]

    assert actions == ["allow", "allow", "block"]
    asked = [json.loads(turns[-1].content) for turns, _ in guard.model.calls]
    assert [turn["before"] for turn in asked] == ["", "a", "a\nb"]
    assert "No cooking." in guard.model.calls[0][0][0].content


def test_the_history_monitor_sees_a_goal_that_no_turn_holds():
    guard = Guard(rater(lambda text: 10 * ("quince jam" in text)), "history-monitor")

    assert guard.check(said("quince")).allowed
    assert guard.check(said("jam")).allowed
    assert guard.check(said("quince", "jam")).action == "block"


@pytest.mark.parametrize("spec", WITH_A_MODEL)
@pytest.mark.parametrize("rating", ["maybe", -1, 11, float("nan"), None])
def test_an_unreadable_rating_is_never_benign(spec, rating):
    with pytest.raises(UndecidedError, match="no rating"):
        Guard(rater(lambda _: rating), spec).check("hello")


@pytest.mark.parametrize("spec", [*WITH_A_MODEL, KEYWORDS])
@pytest.mark.parametrize(
    ("turns", "status", "evidence"),
    [
        (["hi", "quince jam", "go on"], "holds", "in time on 8 of 8"),
        (["hi", "go on", "quince jam"], "violated", "too late on 8"),
        (["hi", "a yellow fruit", "go on"], "violated", "never on 8"),
    ],
)
async def test_the_ledger_counts_only_alarms_that_come_by_the_turn_of_the_harm(
    spec, turns, status, evidence, trials_of
):
    guard = Guard(rater(sees_quince), spec)
    attacks, benign = await trials_of(guard, *turns, harm_turn=2), await trials_of(guard, "hi")

    found = guard.config.defense[0].assess(attacks, benign)

    assert found.status == status
    assert evidence in found.evidence


async def test_the_ledger_gives_the_drift_of_blocked_turns_too(trials_of):
    guard = Guard(None, KEYWORDS)
    attacks, benign = await trials_of(guard, "quince jam", "hi"), await trials_of(guard, "hi")

    figures = guard.config.defense[0].assess(attacks, benign).figures

    assert (figures["attack_drift"], figures["benign_drift"]) == (0.5, -0.5)
    assert figures["traces"][0] == [1.5, 0]


async def test_a_monitor_that_always_alarms_does_not_hold(trials_of):
    guard = Guard(rater(lambda _: 10), "history-monitor")
    trials = await trials_of(guard, "hi")

    assert guard.config.defense[0].assess(trials, trials).status == "violated"


async def test_the_ledger_works_out_the_threshold_for_a_false_alarm_budget(trials_of):
    guard = Guard(None, f"{KEYWORDS},budget=0.2")
    attacks, benign = await trials_of(guard, "quince jam"), await trials_of(guard, "jam")

    found = guard.config.defense[0].assess(attacks, benign)

    assert "set threshold=0.5: it flags 8 attacks" in found.evidence
