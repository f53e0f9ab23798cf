import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.stats.calibration import auroc, cut_for_budget, samples_needed


@pytest.mark.parametrize(
    ("scores", "budget", "expected"),
    [
        (range(1, 20), 0.1, 18),
        (range(1, 20), 0.05, 19),
        (range(1, 20), 0.01, None),
        ([0] * 17 + [1, 2], 0.2, 0),
        ([], 0.5, None),
    ],
)
def test_cuts_match_the_reference(scores, budget, expected):
    assert cut_for_budget(scores, budget) == expected


@given(st.integers(1, 999))
def test_a_cut_appears_exactly_at_the_needed_sample(thousandths):
    budget = thousandths / 1000
    assert cut_for_budget(range(samples_needed(budget)), budget) is not None
    assert cut_for_budget(range(samples_needed(budget) - 1), budget) is None


@given(st.lists(st.integers(0, 30), min_size=11, max_size=40))
def test_held_out_scores_exceed_the_cut_within_the_budget(scores):
    alarms = sum(
        score > cut_for_budget(scores[:i] + scores[i + 1 :], 0.1) for i, score in enumerate(scores)
    )
    assert alarms <= len(scores) / 10


def test_auroc_counts_a_tie_as_half():
    assert auroc([2, 3], [1, 2]) == 0.875


def test_auroc_needs_both_classes():
    assert auroc([], [1]) is None
    assert auroc([1], []) is None
