"""Shares one false-alarm budget among the cuts of several detectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Literal

from jostle.stats.calibration import cut_for_budget

Setting = Literal["review", "block"]

# However clean or dirty the traffic, a cut outside these would be absurd or switch a stage off.
LIMITS: dict[Setting, tuple[float, float]] = {"review": (0.02, 0.98), "block": (0.35, 0.999)}


@dataclass(frozen=True, slots=True)
class Gauge:
    """One detector's scores on the benign examples, and the cuts that it has now."""

    name: str
    scores: Sequence[float]
    cuts: Mapping[Setting, float]


def share_budget(gauges: Sequence[Gauge], setting: Setting, budget: float) -> dict[str, float]:
    """Cuts that together flag at most `budget` of new benign text, unless a limit is in the way.

    The last gauge is the main one. Each other keeps its cut, unless that spends more than an equal
    share. The main one gets all that is left, since rows that they flag count against it.
    """
    *others, main = gauges
    lowest, highest = LIMITS[setting]
    cuts = {}
    for gauge in others:
        allowed = int(budget / len(gauges) * len(gauge.scores))
        needed = sorted(gauge.scores)[-1 - allowed]
        cuts[gauge.name] = max(gauge.cuts[setting], min(needed, highest))
    spent = flagged_rows(others, cuts)
    left = [inf if row in spent else score for row, score in enumerate(main.scores)]
    return cuts | {main.name: min(max(_cut(left, budget), lowest), highest)}


def flagged_rows(gauges: Sequence[Gauge], cuts: Mapping[str, float]) -> set[int]:
    return {
        row
        for gauge in gauges
        for row, score in enumerate(gauge.scores)
        if score > cuts[gauge.name]
    }


def _cut(scores: Sequence[float], budget: float) -> float:
    """With too few scores for the budget, the best on offer is a cut that passes them all."""
    cut = cut_for_budget(scores, budget)
    return max(scores) if cut is None else cut
