"""How many cases an audit needs to see an effect of a given size."""

from math import ceil, sqrt
from statistics import NormalDist

_quantile = NormalDist().inv_cdf


def pairs_needed(fixed: float, broken: float, *, level: float = 0.05, power: float = 0.8) -> int:
    """Cases for the paired test, given the unequal shares that a defense fixes and breaks."""
    changed, difference = fixed + broken, fixed - broken
    return _needed(changed, changed - difference**2, difference, level, power)


def unpaired_needed(first: float, second: float, *, level: float = 0.05, power: float = 0.8) -> int:
    """Cases in each arm to tell two unequal rates apart when the arms share no case."""
    mean = (first + second) / 2
    variance = first * (1 - first) + second * (1 - second)
    return _needed(2 * mean * (1 - mean), variance, first - second, level, power)


def with_grouping(cases: int, group_size: int, correlation: float) -> int:
    """The rows that are worth `cases` independent ones, when they come in correlated groups."""
    return ceil(round(cases * (1 + (group_size - 1) * correlation), 6))


def _needed(
    null_variance: float, variance: float, difference: float, level: float, power: float
) -> int:
    spread = _quantile(1 - level / 2) * sqrt(null_variance) + _quantile(power) * sqrt(variance)
    return ceil((spread / difference) ** 2)
