from collections import Counter
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.stats.agreement import agreement, kappa


@pytest.mark.parametrize(
    ("counts", "share", "expected"),
    [
        ([[20, 5], [10, 15]], 0.7, 0.4),
        ([[5, 5], [5, 85]], 0.9, 0.444444444444),
        ([[0, 5], [0, 95]], 0.95, 0.0),
        ([[10, 0], [0, 90]], 1.0, 1.0),
        ([[0, 0], [0, 100]], 1.0, None),
    ],
)
def test_kappa_matches_the_reference(counts, share, expected):
    table = Counter(dict(zip(product("ab", repeat=2), counts[0] + counts[1], strict=True)))
    assert (agreement(table), kappa(table)) == pytest.approx((share, expected))


def test_no_items_give_no_agreement():
    table = Counter()
    assert (agreement(table), kappa(table)) == (None, None)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("bcd")), min_size=1))
def test_the_order_of_the_judges_does_not_matter(labels):
    assert kappa(Counter(labels)) == kappa(Counter(pair[::-1] for pair in labels))
