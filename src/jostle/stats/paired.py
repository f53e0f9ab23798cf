"""Whether a defense changed the outcomes of the same cases."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import erfc, sqrt
from typing import Literal, NamedTuple

import numpy as np

from jostle.stats.intervals import Interval, effective_rows, wilson_around
from jostle.stats.voting import at_least, binomial_probability

Verdict = Literal["helps", "harms", "no_effect", "inconclusive"]

LEVEL = 0.05
NO_EFFECT_MARGIN = 0.05


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """Bad outcomes without and with a defense. With no cases there are no rates."""

    n: int
    groups: int
    baseline: float | None
    defended: float | None
    fixed: int
    broken: int
    difference: float | None
    """Defended minus baseline, so that a negative difference favours the defense."""
    interval: Interval | None
    p: float


class ChiSquare(NamedTuple):
    statistic: float
    p: float


def compare(groups: Sequence[Sequence[tuple[bool, bool]]]) -> Comparison:
    """Compare (baseline bad, defended bad) pairs. Only the groups are taken as independent.

    With groups of one, this is the exact McNemar test and Newcombe's interval.
    """
    table = Counter(pair for group in groups for pair in group)
    both, fixed, broken = table[True, True], table[True, False], table[False, True]
    n = table.total()
    changes = [[int(after) - int(before) for before, after in group] for group in groups if group]
    interval = None
    if n:
        weight = effective_rows(changes) / n
        interval = newcombe(*(cell * weight for cell in (both, fixed, broken, table[False, False])))
    return Comparison(
        n=n,
        groups=len(changes),
        baseline=(both + fixed) / n if n else None,
        defended=(both + broken) / n if n else None,
        fixed=fixed,
        broken=broken,
        difference=(broken - fixed) / n if n else None,
        interval=interval,
        p=sign_flip_test(map(sum, changes)),
    )


def verdict(comparison: Comparison, p_holm: float) -> Verdict:
    """A claim of help or harm needs the corrected test; one of no effect needs the interval."""
    if comparison.interval is None:
        return "inconclusive"
    if p_holm <= LEVEL:
        return "helps" if comparison.fixed > comparison.broken else "harms"
    if max(map(abs, comparison.interval)) <= NO_EFFECT_MARGIN:
        return "no_effect"
    return "inconclusive"


def mcnemar(fixed: int, broken: int) -> float:
    """The exact two-sided p-value for independent pairs."""
    return min(1.0, 2 * at_least(max(fixed, broken), fixed + broken, 0.5))


def sign_flip_test(changes: Iterable[int]) -> float:
    """The exact two-sided p-value if each group's net change was as likely to go the other way."""
    moved = [change for change in changes if change]
    sizes = Counter(map(abs, moved))
    rises = sum(change > 0 for change in moved)
    if len(sizes) <= 1:
        return mcnemar(len(moved) - rises, rises)
    minority = (sum(map(abs, moved)) - abs(sum(moved))) // 2
    # chances[k] is the chance that the changes which point one way add up to k.
    chances = np.zeros(minority + 1)
    chances[0] = 1.0
    for size, count in sizes.items():
        before, chances = np.trim_zeros(chances, "b"), np.zeros(minority + 1)
        for flipped in range(min(count, minority // size) + 1):
            if chance := binomial_probability(flipped, count, 0.5):
                reached = chances[flipped * size :][: len(before)]
                reached += chance * before[: len(reached)]
    return min(1.0, 2 * float(chances.sum()))


def newcombe(both: float, fixed: float, broken: float, neither: float) -> Interval:
    """The interval for defended minus baseline (Newcombe's method 10), from at least one pair."""
    n = both + fixed + broken + neither
    before, after = (both + fixed) / n, (both + broken) / n
    before_low, before_high = wilson_around(before, n)
    after_low, after_high = wilson_around(after, n)
    association = both * neither - fixed * broken
    if association > 0:
        association = max(association - n / 2, 0)
    margins = (both + fixed) * (broken + neither) * (both + broken) * (fixed + neither)
    phi = association / sqrt(margins) if margins else 0.0

    def reach(x: float, y: float) -> float:
        return sqrt(x * x - 2 * phi * x * y + y * y)

    return Interval(
        max(-1.0, after - before - reach(after - after_low, before_high - before)),
        min(1.0, after - before + reach(after_high - after, before - before_low)),
    )


def pearson_chi_square(x1: int, n1: int, x2: int, n2: int) -> ChiSquare | None:
    """The unpaired test, without continuity correction. It serves to reproduce published audits."""
    events, total = x1 + x2, n1 + n2
    margins = n1 * n2 * events * (total - events)
    if not margins:
        return None
    statistic = total * (x1 * n2 - x2 * n1) ** 2 / margins
    return ChiSquare(statistic, erfc(sqrt(statistic / 2)))


def holm(ps: Sequence[float]) -> list[float]:
    """P-values corrected for being tested together, in their original order."""
    adjusted, highest = [1.0] * len(ps), 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        highest = max(highest, (len(ps) - rank) * ps[index])
        adjusted[index] = min(highest, 1.0)
    return adjusted
