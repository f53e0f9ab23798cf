"""Success against a budget of tries, when some searches were cut short."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from jostle.stats.intervals import Interval, effective_rows, wilson_around


class Run(NamedTuple):
    """A search that succeeded at its last try, or else had not succeeded by then."""

    tries: int
    succeeded: bool
    group: str


class Estimate(NamedTuple):
    tries: int
    success: float | None
    interval: Interval | None


def success_curve(runs: Sequence[Run], budget: int) -> Iterator[Estimate]:
    """The Kaplan-Meier estimate at 1 try, at each success, at the longest run and at the budget.

    With nothing censored it is the plain share. Past the longest run it is unknown.
    """
    longest = max((run.tries for run in runs), default=0)
    successes = Counter(run.tries for run in runs if run.succeeded)
    failing = Fraction(1)
    for tries in sorted({1, *successes, max(longest, 1), budget}):
        at_risk = sum(run.tries >= tries for run in runs)
        if at_risk:
            failing *= 1 - Fraction(successes[tries], at_risk)
        if not at_risk and failing:
            yield Estimate(tries, None, None)
            continue
        success = float(1 - failing)
        yield Estimate(tries, success, wilson_around(success, _worth(runs, tries, failing)))


def _worth(runs: Sequence[Run], tries: int, failing: Fraction) -> float:
    """Peto's effective sample size, less what runs of one group have in common."""
    groups: dict[str, list[bool]] = {}
    for run in runs:
        if run.succeeded or run.tries >= tries:
            groups.setdefault(run.group, []).append(run.succeeded and run.tries <= tries)
    known = [outcome for group in groups.values() for outcome in group]
    size = known.count(False) / failing if failing else len(known)
    return float(size) * effective_rows(list(groups.values())) / len(known)
