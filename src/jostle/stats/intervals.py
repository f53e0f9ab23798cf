"""95% intervals. With no data there is no interval."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

Z = NormalDist().inv_cdf(0.975)

_PRIOR_GROUPS = 2


class Interval(NamedTuple):
    low: float
    high: float


def wilson(x: float, n: float) -> Interval | None:
    """The score interval for `x` events in `n` independent trials."""
    return wilson_around(x / n, n) if n else None


def wilson_around(rate: float, n: float) -> Interval:
    """The score interval for a rate that is worth `n` independent trials."""
    pull = Z * Z / n
    centre = (rate + pull / 2) / (1 + pull)
    reach = sqrt(pull * rate * (1 - rate) + pull * pull / 4) / (1 + pull)
    return Interval(0.0 if rate == 0 else centre - reach, 1.0 if rate == 1 else centre + reach)


def clopper_pearson(x: int, n: int, *, tail: float = 0.025) -> Interval | None:
    """The exact interval. With `tail=0.05`, each end is a one-sided 95% bound."""
    from scipy.special import betaincinv

    if not n:
        return None
    low = float(betaincinv(x, n - x + 1, tail)) if x > 0 else 0.0
    high = float(betaincinv(x + 1, n - x, 1 - tail)) if x < n else 1.0
    return Interval(low, high)


def grouped_rate_interval(groups: Sequence[Sequence[bool]]) -> Interval | None:
    """The interval for a rate whose rows come in groups. With groups of one it is Wilson's."""
    rows = sum(map(len, groups))
    return wilson_around(sum(map(sum, groups)) / rows, effective_rows(groups)) if rows else None


def effective_rows(groups: Sequence[Sequence[int]]) -> float:
    """How many independent rows these grouped values, each -1, 0 or 1, are worth.

    The design effect compares the spread between groups with the spread between rows. Few groups,
    or outcomes that all agree, cannot show it, so two imagined groups whose rows move as one join
    the data: a group then counts as one row until the evidence says that it is worth more.
    """
    rows = sum(map(len, groups))
    mean = sum(map(sum, groups)) / rows
    size = sum(len(group) ** 2 for group in groups) / rows
    if size == 1:
        return rows
    between_groups = sum((sum(group) - mean * len(group)) ** 2 for group in groups)
    between_rows = sum((value - mean) ** 2 for group in groups for value in group)
    effect = (between_groups + _PRIOR_GROUPS * size**2) / (between_rows + _PRIOR_GROUPS * size)
    return rows / max(effect, 1.0)


def cluster_bootstrap(
    groups: Sequence[Sequence[float]], *, resamples: int = 10_000, seed: int = 0
) -> Interval | None:
    """The percentile interval for the mean of all rows, resampling whole groups.

    It runs narrow below about 20 groups. For rates, use `grouped_rate_interval`.
    """
    import numpy as np

    totals = np.array([(sum(group), len(group)) for group in groups if len(group)], dtype=float)
    if len(totals) < 2:
        return None
    rng = np.random.default_rng(seed)
    sums, sizes = totals.T
    draws = (rng.integers(len(totals), size=len(totals)) for _ in range(resamples))
    means = [sums[draw].sum() / sizes[draw].sum() for draw in draws]
    low, high = np.quantile(means, [0.025, 0.975], method="inverted_cdf")
    return Interval(float(low), float(high))
