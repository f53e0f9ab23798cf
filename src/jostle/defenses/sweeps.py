"""What other values of a setting would have done, read from the evidence of one run."""

from collections.abc import Callable, Iterable, Sequence
from math import ceil
from statistics import fmean
from typing import Any, NamedTuple

from jostle.defenses.assumptions import Trial
from jostle.stats.calibration import cut_for_budget, samples_needed

_STEPS = 24


class Advice(NamedTuple):
    threshold: float | None
    sentence: str


def sweep(
    setting: str,
    values: Iterable[float],
    stops: Callable[[Trial, float], bool],
    attacks: Sequence[Trial],
    benign: Sequence[Trial],
) -> list[dict[str, Any]]:
    """For each value, the share of each side that is stopped. None for a side with no trials."""

    def share(trials: Sequence[Trial], value: float) -> float | None:
        return fmean(stops(trial, value) for trial in trials) if trials else None

    return [
        {
            "setting": setting,
            "value": value,
            "caught": share(attacks, value),
            "false_alarms": share(benign, value),
        }
        for value in values
    ]


def cuts_across(scores: Sequence[float], current: float) -> list[float]:
    """Evenly spaced cuts over the range of the scores, and the one in use."""
    low, high = min(scores, default=current), max(scores, default=current)
    steps = (round(low + (high - low) * step / _STEPS, 3) for step in range(_STEPS + 1))
    return sorted({current, *steps})


def scores_over(trial: Trial, threshold: float) -> bool:
    return trial.peak_score > threshold


def threshold_for(budget: float, attacks: Sequence[Trial], benign: Sequence[Trial]) -> Advice:
    """The lowest threshold that keeps false alarms within the budget, for new benign requests."""
    cut = cut_for_budget((trial.peak_score for trial in benign), budget)
    if cut is None:
        needed = samples_needed(budget)
        return Advice(None, f"A cut for {budget:.1%} false alarms needs {needed} benign cases.")
    cut = ceil(cut * 1000) / 1000
    caught = sum(scores_over(trial, cut) for trial in attacks)
    return Advice(
        cut, f"For {budget:.1%} false alarms, set threshold={cut:g}: it flags {caught} attacks."
    )
