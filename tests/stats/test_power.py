import pytest

from jostle.stats.power import pairs_needed, with_grouping


@pytest.mark.parametrize(
    ("fixed", "broken", "expected"),
    [
        (0.06, 0.01, 218),
        (0.1, 0.05, 469),
        (0.15, 0.02, 77),
    ],
)
def test_paired_sizes_match_the_reference(fixed, broken, expected):
    assert pairs_needed(fixed, broken) == expected


@pytest.mark.parametrize(("correlation", "expected"), [(0, 100), (0.1, 140), (1, 500)])
def test_correlated_groups_need_more_rows(correlation, expected):
    assert with_grouping(100, 5, correlation) == expected
