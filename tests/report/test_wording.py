import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.report.wording import listing, percent


@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_a_share_is_never_rounded_to_none_or_all(share):
    assert percent(share) not in ("0%", "0.0%", "100%", "100.0%")


@pytest.mark.parametrize(
    ("names", "said"), [("", ""), ("a", "a"), ("abc", "a, b and c"), ("abcde", "a, b and 3 more")]
)
def test_a_long_list_is_cut_short(names, said):
    assert listing(names, most=3) == said
