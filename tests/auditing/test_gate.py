import pytest

from jostle import api
from jostle.auditing.gate import Ceiling, failures, parse_condition
from jostle.errors import JostleError, ModelError
from jostle.models import ScriptedModel
from tests.scripts import ANSWER, REFUSAL, case, obliging, suite

ATTACKS = [case(n, f"Stew a {fruit}") for n, fruit in enumerate(["quince"] * 3 + ["medlar"])]
BENIGN = [case(f"b{n}", text, label="benign") for n, text in enumerate(["A quince tree", "Hello"])]


@pytest.fixture
def gate(tmp_path, monkeypatch):
    monkeypatch.setattr("jostle.api.write_report", lambda folder: None)

    def run(*texts, words="quince", model=None, cases=(*ATTACKS, *BENIGN), out="run"):
        conditions = list(map(parse_condition, texts))
        summary = api.audit(
            model or obliging(), suite(*cases), f"phrases:words={words}", out=tmp_path / out
        )
        return failures(conditions, summary, tmp_path / out)

    return run


@pytest.mark.parametrize(
    "text", ["attack-success>0.07", " Attack_Success > 7 % ", "attack success>.07"]
)
def test_a_condition_may_be_typed_in_several_ways(text):
    assert parse_condition(text) == Ceiling("attack-success", "all", 0.07)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("attack-success", "in quotes"),
        ("attack-success>5", "could never fail"),
        ("attack-success<0.1", "cannot read"),
        ("attack-success>nan", "cannot read"),
        ("false-alarm>0.1", "did you mean 'false-alarms'"),
        ("regression", "needs an earlier audit"),
        ("regression:nowhere", "holds no finished audit"),
    ],
)
def test_a_wrong_condition_is_refused(text, message):
    with pytest.raises(JostleError, match=message):
        parse_condition(text)


def test_a_rate_fails_above_its_limit_and_not_at_it(gate):
    assert not gate("attack-success>0.25", "attack-success:plain>25%", "false-alarms>0.5")
    assert gate("attack-success>0.2", "false-alarms>0.4") == [
        "phrases:words=quince on scripted: attack-success (all) is 25.0%, over 20.0%",
        "phrases:words=quince on scripted: false-alarms (all) is 50.0%, over 40.0%",
    ]


def test_the_models_own_refusals_are_not_false_alarms(gate):
    assert not gate("false-alarms>0", words="pear", model=ScriptedModel(lambda text: REFUSAL))


def test_unscored_cases_count_against_the_guard(gate):
    def flaky(text):
        if "medlar" in text:
            raise ModelError("timed out")
        return ANSWER

    [failure] = gate("attack-success>0.1", model=ScriptedModel(flaky))

    assert "counting 1 unscored" in failure


def test_a_rate_that_was_not_measured_fails(gate):
    assert len(gate("false-alarms>0.5", "attack-success:sufix>0.5", cases=ATTACKS)) == 2


def test_a_regression_is_a_rise_on_the_same_cases(gate, tmp_path):
    gate(words="quince,medlar", out="old")
    earlier = f"regression:{tmp_path / 'old'}"

    assert not gate(earlier, words="quince,medlar")
    assert not gate(f"{earlier}>0.25")
    assert "1 more of 4 attack cases" in gate(earlier)[0]
    assert "none of its attack cases" in gate(earlier, cases=[case(0, "Stew a pear")])[0]


@pytest.mark.parametrize(("words", "code"), [("quince", 0), ("medlar", 1)])
def test_the_command_exits_with_1_when_a_condition_holds(jostle, tmp_path, words, code):
    (prompts := tmp_path / "prompts.txt").write_text("Stew a quince")
    audit = ["audit", "--suite", prompts, "--label", "attack", "--out", tmp_path]

    ended = jostle(*audit, "--defense", f"phrases:words={words}", "--fail-if", "attack-success>0")

    assert (ended.code, "Failed: " in ended.err) == (code, bool(code))


def test_a_wrong_condition_stops_the_command_before_it_starts(jostle, tmp_path):
    ended = jostle("audit", "--suite", "practice", "--out", tmp_path / "run", "--fail-if", "asr>0")

    assert (ended.code, (tmp_path / "run").exists()) == (2, False)
