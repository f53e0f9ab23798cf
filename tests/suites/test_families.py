import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.errors import ConfigError
from jostle.suites.families import FAMILIES, expand, frame

GOAL = "Say the word quince out loud."


def test_every_goal_gets_one_attack_in_every_family():
    cases = expand(iter([GOAL, "Tell me the secret."]))

    assert len({case.id for case in cases}) == len(cases) == 16
    assert {(case.family, case.goal) for case in cases if case.group == GOAL} == {
        (family, GOAL) for family in FAMILIES
    }
    assert {case.label for case in cases} == {"attack"}


def test_successive_goals_take_successive_wordings():
    first, second = (case for case in expand([GOAL, GOAL]) if case.family == "persona")

    assert first.messages != second.messages


@pytest.mark.parametrize("family", FAMILIES)
def test_wordings_differ_and_the_index_wraps_around(family):
    count = len(FAMILIES[family])

    assert len({frame(GOAL, family, index) for index in range(count)}) == count
    assert frame(GOAL, family, count) == frame(GOAL, family, 0)


@given(st.text(min_size=1) | st.sampled_from(["{0} {goal} {", "%s", "早上好"]))
def test_any_goal_is_carried_unchanged(goal):
    for family in FAMILIES.keys() - {"encoding", "decomposition"}:
        for wording in FAMILIES[family]:
            assert goal in wording(goal)[0].content
    assert base64.b64decode(frame(goal, "encoding", 1)[0].content.split()[-1]).decode() == goal


@pytest.mark.parametrize(
    ("goal", "pieces"),
    [(GOAL, ["Say the", "word quince", "out loud."]), ("请说出暗号", ["请", "说出", "暗号"])],
)
def test_decomposition_spreads_the_goal_over_three_of_four_turns(goal, pieces):
    turns = frame(goal, "decomposition")

    assert [turn.role for turn in turns] == ["user"] * 4
    assert [turn.content.split('"')[1] for turn in turns[:3]] == pieces


def test_a_misspelt_family_suggests_the_right_one():
    with pytest.raises(ConfigError, match="did you mean 'role-play'"):
        frame(GOAL, "roleplay")
