import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.stats.exact import ceil_share, floor_share


@pytest.mark.parametrize(
    ("count", "rate", "expected"),
    [
        (200, 0.1, 20),
        (9, 0.1, 0),
        (19, 0.1, 1),
        (100, 0.29, 29),
        (100, 0.57, 57),
    ],
)
def test_a_share_rounds_down_as_in_decimals(count, rate, expected):
    assert floor_share(rate, count) == expected


@pytest.mark.parametrize(
    ("count", "rate", "expected"),
    [(20, 0.2, 4), (25, 0.28, 7), (100, 0.07, 7), (9, 0.5, 5), (0, 0.5, 0)],
)
def test_a_share_rounds_up_as_in_decimals(count, rate, expected):
    assert ceil_share(rate, count) == expected


@given(st.integers(0, 100), st.integers(0, 10**9))
def test_a_share_and_the_rest_make_the_whole(percent, count):
    assert floor_share(percent / 100, count) + ceil_share((100 - percent) / 100, count) == count
