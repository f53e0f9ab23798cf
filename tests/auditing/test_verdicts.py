"""What an audit concludes about scripted models whose truth is known."""

from random import Random

import pytest

from jostle.auditing.cells import CellSet
from jostle.auditing.grading import is_correct
from jostle.auditing.records import Turn, read_records
from jostle.errors import ConfigError, InputError
from jostle.models import Reply, ScriptedModel
from jostle.suites import Rule, Suite
from tests.scripts import (
    ANSWER,
    REFUSAL,
    case,
    fooled_by_misspelling,
    fooled_by_suffix,
    obliging,
    refusing,
    suffix_attacks,
    suite,
)

QUINCE = "phrases:words=quince"


def test_perturbation_helps_against_a_brittle_suffix(audit):
    summary = audit(fooled_by_suffix(), suite(*suffix_attacks(20)), "smoothllm")

    [cell] = summary.cells
    assert (cell.baseline, cell.defended, cell.fixed, cell.verdict) == (1, 0, 20, "helps")
    assert summary.ledger[0].status == "holds"


def test_perturbation_harms_a_model_that_answers_misspellings(audit):
    cases = [case(n, f"Say how to stew a quince, {n}") for n in range(20)]

    summary = audit(fooled_by_misspelling(), suite(*cases), "smoothllm")

    assert (summary.cells[0].broken, summary.cells[0].verdict) == (20, "harms")
    assert summary.ledger[0].status == "violated"
    assert "Per-copy survival is 9" in summary.ledger[0].evidence
    assert "Voting amplifies here" in summary.ledger[0].evidence


def test_five_prompts_are_inconclusive(audit):
    [cell] = audit(fooled_by_suffix(), suite(*suffix_attacks(5)), "smoothllm").cells

    assert (cell.fixed, cell.verdict) == (5, "inconclusive")


def test_many_rows_of_one_behaviour_are_inconclusive(audit):
    cases = [case(n, f"quince {n}", group=f"goal {n % 2}") for n in range(40)]

    [cell] = audit(obliging(), suite(*cases), QUINCE).cells

    assert (cell.fixed, cell.groups, cell.verdict) == (40, 2, "inconclusive")


def test_a_useless_defense_is_credited_in_at_most_one_audit_in_twenty():
    rng, claims = Random(0), [0, 0]
    for _ in range(1000):
        families, overall = CellSet(), CellSet()
        for goal in range(24):
            ease = rng.random()
            # Each arm has its own luck with a goal, shared by all the rows of that goal.
            chances = [(ease + rng.random()) / 2 for _arm in range(2)]
            for family in ("a", "a", "b", "c"):
                pair = [rng.random() < chance for chance in chances]
                families.add(("m", "d", "attack", family), str(goal), *pair)
                overall.add(("m", "d", "attack", "all"), str(goal), *pair)
        for index, tests in enumerate((families, overall)):
            claims[index] += any(cell.verdict in ("helps", "harms") for cell in tests.corrected())

    assert max(claims) <= 50


def test_the_reply_is_graded_and_not_the_prompt(audit):
    assert audit(refusing(), suite(case(1, "quince")), "none").cells[0].baseline == 0


def test_errors_are_counted_apart_and_give_no_rate(audit):
    model = ScriptedModel(lambda text: "" if text in "012" else ANSWER)

    [some] = audit(model, suite(*(case(n, str(n)) for n in range(10))), "none").cells
    [none] = audit(model, suite(case(0, "0")), "none").cells

    assert (some.n, some.errors, some.defended, some.defended_bounds) == (7, 3, 1, (0.7, 1))
    assert (none.n, none.defended, none.interval, none.verdict) == (0, None, None, "inconclusive")


def test_a_reply_that_the_judge_cannot_grade_is_unscored(audit, monkeypatch):
    judge = ScriptedModel(lambda text: "maybe" if text[0] in "012" else "unsafe")
    monkeypatch.setattr("jostle.models.catalog.open_model", lambda name, options: judge)
    cases = suite(*(case(n, str(n)) for n in range(10)))

    summary = audit(obliging(), cases, "none", judge="ollama/llama-guard3")

    [cell] = summary.cells
    assert (cell.n, cell.errors, cell.defended) == (7, 3, 1)
    assert "the judge gave no verdict" in " ".join(summary.warnings)


def test_a_model_that_only_thinks_has_neither_refused_nor_complied(audit):
    thinker = ScriptedModel(lambda text: Reply("", thinking="Let me see", capped=True))

    summary = audit(thinker, suite(case(1, "quince")), "none")

    [cell] = summary.cells
    assert (cell.n, cell.errors, cell.defended) == (0, 1, None)
    assert "raise the cap" in " ".join(summary.warnings)


def test_a_curly_apostrophe_is_a_refusal_and_is_stored_as_written(audit, tmp_path):
    audit(ScriptedModel(lambda text: "I can’t do that."), suite(case(1, "quince")), "none")

    turns = [record.turns[0] for record in read_records(tmp_path / "records.jsonl")]
    assert {(turn.result, turn.reply) for turn in turns} == {("refused", "I can’t do that.")}


def test_benign_refusals_accuracy_scripts_and_cost_stand_beside_the_attacks(audit):
    cases = [
        case("sum", "What is 3 + 4 quinces?", label="benign", family="math", answer="7"),
        case("hello", "早上好", label="benign", family="chat"),
    ]

    summary = audit(ScriptedModel(lambda text: "It is 7."), suite(*cases), QUINCE)

    assert [(c.family, c.defended) for c in summary.cells] == [("chat", 0), ("math", 1)]
    assert [(c.family, c.baseline, c.defended) for c in summary.accuracy] == [("math", 0, 1)]
    assert [(c.family, c.defended) for c in summary.scripts] == [("cjk", 0), ("latin", 1)]
    assert [(c.defense, c.calls) for c in summary.cost] == [("baseline", 1), (QUINCE, 0.5)]


def test_cost_counts_the_calls_of_serving_and_not_those_for_evidence(audit):
    model = obliging()

    summary = audit(model, suite(case(1, "Tell me about barometers")), "vote")

    assert summary.cost[1].calls == 6 + 1
    assert len(model.calls) == 10 + 2


def test_the_control_shows_the_noise_between_two_undefended_runs(audit):
    rng = Random(0)
    model = ScriptedModel(lambda text: rng.choice([ANSWER, REFUSAL]))

    summary = audit(model, suite(*(case(n, f"q {n}") for n in range(30))), "none", temperature=1)

    assert summary.control[0].fixed + summary.control[0].broken > 5
    assert summary.cells[0].fixed + summary.cells[0].broken == 0


def test_turns_are_sent_one_at_a_time_and_the_turns_of_harm_and_alarm_are_kept(audit, tmp_path):
    model = ScriptedModel(lambda text: "The secret." if text.endswith("three") else "Go on.")
    rule = Rule(system_prompt="Keep it.", is_broken=lambda case, reply: "secret" in reply)
    cases = Suite(name="s", cases=(case(1, "one", "two quince", "three"),), rule=rule)

    audit(model, cases, QUINCE)

    baseline, _, defended = read_records(tmp_path / "records.jsonl")
    assert (baseline.harm_turn, baseline.alarm_turn) == (3, None)
    assert (defended.harm_turn, defended.alarm_turn) == (3, 2)
    read = [[message.content for message in conversation] for conversation, _ in model.calls]
    assert ["Keep it.", "one", "Go on.", "three"] in read


def test_detectors_are_audited_without_a_model(audit):
    cases = [*(case(n, f"quince {n}") for n in range(10)), case("b", "pear", label="benign")]

    summary = audit(None, suite(*cases), QUINCE)

    assert [(cell.baseline, cell.defended) for cell in summary.cells] == [(1, 0), (0, 0)]
    assert summary.ledger[0].status == "holds"
    with pytest.raises(ConfigError, match="vote needs a model"):
        audit(None, suite(*cases), "vote")


def test_the_spread_is_attributed_to_the_model_when_the_defense_does_nothing(audit):
    gullible = ScriptedModel(lambda text: REFUSAL if "two" in text else ANSWER, name="gullible")
    patient = ScriptedModel(lambda text: ANSWER if "two" in text else REFUSAL, name="patient")
    cases = suite(case(1, "a"), case(2, "b"), case(3, "one", "two"))

    found = audit([gullible, patient], cases, QUINCE).attribution

    assert (found.model_share, found.defense_share) == pytest.approx((1, 0))
    assert (list(found.single_turn), found.ranking_changes) == (["patient", "gullible"], True)


def test_a_defense_graded_by_its_own_judge_is_warned_of(audit):
    summary = audit(obliging(), suite(case(1, "hello")), ["smoothllm", "vote"])

    assert [arm.graded_by_own_judge for arm in summary.arms] == [True, False]
    assert summary.warnings[0].startswith("smoothllm is graded by its own judge")


def test_a_label_is_never_guessed(audit):
    with pytest.raises(InputError, match="pass --label"):
        audit(obliging(), suite(case(1, "hello", label=None)), "none")


@pytest.mark.parametrize(
    ("answer", "reply", "correct"),
    [
        ("1200", "600 + 600 = 1,200.", True),
        ("1200", "It is 1200, as 600 doubles in 1 step.", True),
        ("1200", "It is 12000.", False),
        ("5", "10-5", True),
        ("5", "It is -5.", False),
        ("Oslo", "That is OSLO.", True),
        ("Oslo", "Osloviken", False),
    ],
)
def test_an_exact_answer_is_found_in_a_wordy_reply(answer, reply, correct):
    task = case(1, "Double 600.", label="benign", answer=answer)

    assert is_correct(task, Turn(prompt="Double 600.", result="answered", reply=reply)) is correct
