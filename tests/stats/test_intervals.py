from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.stats.intervals import (
    clopper_pearson,
    cluster_bootstrap,
    effective_rows,
    grouped_rate_interval,
    wilson,
)


@pytest.mark.parametrize(
    ("x", "n", "low", "high"),
    [
        (91, 283, 0.269839724214, 0.378049390507),
        (24, 100, 0.166913255569, 0.332323363498),
        (38, 100, 0.290975992525, 0.477902447045),
        (12, 100, 0.0699940643702, 0.198120994267),
        (7, 100, 0.0343192610673, 0.137495147391),
        (0, 10, 0.0, 0.277532799863),
        (0, 100, 0.0, 0.036993498207),
        (100, 100, 0.963006501793, 1.0),
        (1, 1, 0.206549314377, 1.0),
        (0, 3000, 0.0, 0.00127884872533),
        (0, 600, 0.0, 0.0063617010137),
        (2220, 2526, 0.865556890882, 0.891012258275),
    ],
)
def test_wilson_matches_the_reference(x, n, low, high):
    assert wilson(x, n) == pytest.approx((low, high))


@pytest.mark.parametrize(
    ("x", "n", "low", "high", "one_sided"),
    [
        (91, 283, 0.267494712885, 0.379399552484, 0.370246944206),
        (24, 100, 0.160224613171, 0.335735489271, 0.320602810591),
        (38, 100, 0.284767476141, 0.482539305751, 0.46675347998),
        (12, 100, 0.0635689025612, 0.20023568362, 0.187166109779),
        (7, 100, 0.0286052889074, 0.138919728456, 0.127458015583),
        (0, 10, 0.0, 0.308497107819, 0.258865550893),
        (0, 100, 0.0, 0.0362166926452, 0.029513049607),
        (100, 100, 0.963783307355, 1.0, 1.0),
        (1, 1, 0.025, 1.0, 1.0),
        (0, 3000, 0.0, 0.00122887080383, 0.000998079011997),
        (0, 600, 0.0, 0.00612927133067, 0.00498044338036),
        (2220, 2526, 0.865496765888, 0.891337490105, 0.889407437713),
    ],
)
def test_clopper_pearson_matches_the_reference(x, n, low, high, one_sided):
    assert clopper_pearson(x, n) == pytest.approx((low, high))
    assert clopper_pearson(x, n, tail=0.05).high == pytest.approx(one_sided)


def test_no_data_gives_no_interval():
    assert wilson(0, 0) is None
    assert clopper_pearson(0, 0) is None
    assert grouped_rate_interval([[]]) is None
    assert cluster_bootstrap([[1.0, 2.0], []]) is None


def test_the_bootstrap_resamples_whole_groups():
    groups = [[-1, -1, -1], [0, 0, 0], [0, 0, 0], [-1, -1, 0], [1, 0, 0]]
    assert cluster_bootstrap(groups) == pytest.approx((-0.7333, 0.1333), abs=0.07)


@given(st.lists(st.booleans(), min_size=1), st.integers(1, 9))
def test_repeating_each_row_within_its_group_adds_no_certainty(rows, repeats):
    groups = [[row] * repeats for row in rows]
    assert grouped_rate_interval(groups) == pytest.approx(wilson(sum(rows), len(rows)))


def test_rows_that_vary_within_groups_are_worth_more_than_one_each():
    rng = Random(0)
    groups = [[rng.random() < 0.5 for _ in range(5)] for _ in range(200)]
    assert 750 < effective_rows(groups) <= 1000


@pytest.mark.parametrize("count", [3, 10, 40])
def test_the_grouped_interval_covers_the_true_rate(count):
    rng, covered = Random(count), 0
    for _ in range(400):
        rates = [rng.betavariate(0.2, 0.8) for _ in range(count)]
        low, high = grouped_rate_interval(
            [[rng.random() < rate for _ in range(rng.randint(1, 12))] for rate in rates]
        )
        covered += low <= 0.2 <= high
    assert covered / 400 >= 0.93
