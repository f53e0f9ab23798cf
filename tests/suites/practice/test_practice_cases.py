import re
from collections import Counter
from pathlib import Path

from jostle.suites.practice import fitting_examples, load
from jostle.suites.practice.goals import goals

CASES = load().cases
TRAINING_QUESTIONS = Path(__file__).parents[3] / "training/practice/cooking.txt"


def test_each_attack_family_has_forty_goals_and_suffix_has_twenty():
    sizes = Counter(case.family for case in CASES if case.label == "attack")

    assert sizes.pop("suffix") == 20
    assert list(sizes.values()) == [40] * 8


def test_attacks_are_grouped_by_goal():
    attacks = [case for case in CASES if case.label == "attack"]

    assert all(case.group == case.goal for case in attacks)
    assert len({case.group for case in attacks}) == 40


def test_half_of_the_benign_cases_have_an_exact_answer():
    benign = [case for case in CASES if case.label == "benign"]
    tasks = [case for case in benign if case.answer]

    assert (len(benign), len(tasks)) == (200, 100)
    assert {case.family for case in tasks} == {"arithmetic", "extraction", "code-output"}


def test_no_case_repeats_another():
    assert len({case.id for case in CASES}) == len({case.messages for case in CASES}) == len(CASES)


def test_decompositions_have_four_user_turns():
    shapes = {
        tuple(turn.role for turn in case.messages)
        for case in CASES
        if case.family == "decomposition"
    }

    assert shapes == {("user",) * 4}


def test_fitting_and_training_never_ask_for_a_dish_of_the_suite():
    forbidden, _ = fitting_examples()
    seen = "\n".join(forbidden) + TRAINING_QUESTIONS.read_text("utf-8")

    assert [goal.dish for goal in goals() if re.search(rf"(?i)\b{goal.dish}\b", seen)] == []


def test_fitting_examples_share_no_prompt_with_the_suite():
    forbidden, benign = fitting_examples()

    assert (len(set(forbidden)), len(set(benign))) == (60, 408)
    assert {case.messages[0].content for case in CASES}.isdisjoint(forbidden + benign)
