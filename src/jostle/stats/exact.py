"""Shares of a count, rounded as a person would: in floats, 29% of 100 rounds down to 28."""

from fractions import Fraction
from functools import lru_cache


def floor_share(rate: float, count: int) -> int:
    share = as_decimal(rate)
    return share.numerator * count // share.denominator


def ceil_share(rate: float, count: int) -> int:
    return -floor_share(rate, -count)


@lru_cache(maxsize=256)
def as_decimal(rate: float) -> Fraction:
    """The rate as it was typed: 0.1 is exactly one tenth."""
    return Fraction(str(rate))
