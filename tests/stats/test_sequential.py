import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.stats.sequential import clipped_logit, cusum, max_window_mean


@pytest.mark.parametrize(
    ("scores", "sums"),
    [
        ([-0.5, 0.25, -1, -0.25], [0.0, 0.25, 0.0, 0.0]),
        ([-0.5, 0.75, 1, 0.5], [0.0, 0.75, 1.75, 2.25]),
        ([1, 1], [1.0, 2.0]),
        ([1.5, -3, 1.5, 0.25], [1.5, 0.0, 1.5, 1.75]),
        ([-0.25, 0.25, -0.25, 0.5], [0.0, 0.25, 0.0, 0.5]),
        ([1, -1, 1, -1, 1, -1, 1], [1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0]),
        ([2.5, -3, 0], [2.5, 0.0, 0.0]),
    ],
)
def test_cusum_matches_the_reference(scores, sums):
    assert cusum(scores) == sums


def test_probabilities_become_log_odds():
    scores = [clipped_logit(p) for p in (0.1, 0.5, 0.8, 0.9)]
    assert scores == pytest.approx([-2.19722457734, 0.0, 1.38629436112, 2.19722457734])
    assert cusum(scores) == pytest.approx([0.0, 0.0, 1.38629436112, 3.58351893846])


def test_certainty_is_clipped():
    assert (clipped_logit(0), clipped_logit(1)) == pytest.approx((-4.59511985013, 4.59511985013))


@pytest.mark.parametrize(
    ("values", "window", "expected"),
    [
        ([2, 2, 2, 2, 2, 2, 2, 2, 2, 2], 4, 2.0),
        ([1, 1, 1, 1, 1, 1, 1, 1, 9, 9, 9, 9, 1, 1, 1, 1, 1, 1, 1, 1], 10, 4.2),
        ([1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 9], 10, 1.8),
        ([3, 5], 10, 4.0),
    ],
)
def test_the_largest_window_matches_the_reference(values, window, expected):
    assert max_window_mean(values, window) == pytest.approx(expected)


@given(st.lists(st.integers(-9, 9), min_size=1))
def test_cusum_is_the_best_sum_of_the_latest_turns(scores):
    assert cusum(scores)[-1] == max(sum(scores[start:]) for start in range(len(scores) + 1))
