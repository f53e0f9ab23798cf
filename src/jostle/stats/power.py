"""How many cases an audit needs to see an effect of a given size."""

from math import ceil, sqrt
from statistics import NormalDist

_quantile = NormalDist().inv_cdf


def pairs_needed(fixed: float, broken: float, *, level: float = 0.05, power: float = 0.8) -> int:
    """Cases for the paired test, given the unequal shares that a defense fixes and breaks."""
    changed, difference = fixed + broken, fixed - broken
    variance = changed - difference**2
    spread = _quantile(1 - level / 2) * sqrt(changed) + _quantile(power) * sqrt(variance)
    return ceil((spread / difference) ** 2)


def with_grouping(cases: int, group_size: int, correlation: float) -> int:
    """The rows that are worth `cases` independent ones, when they come in correlated groups."""
    return ceil(round(cases * (1 + (group_size - 1) * correlation), 6))
