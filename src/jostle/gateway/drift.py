"""Noticing that a distribution has moved."""

from bisect import bisect_right
from collections.abc import Sequence
from math import log, sqrt

FALSE_ALARM_RATE = 0.001


class DriftAlarm:
    """Compares each window of values with the first, by the two-sample Kolmogorov-Smirnov test."""

    def __init__(self, window: int) -> None:
        self._window = window
        self._critical = sqrt(-log(FALSE_ALARM_RATE / 2) / window)
        self._reference: list[float] = []
        self._recent: list[float] = []
        self.ringing = False

    def add(self, value: float) -> bool:
        """Whether this value turned the alarm on or off."""
        self._recent.append(value)
        if len(self._recent) < self._window:
            return False
        recent, self._recent = sorted(self._recent), []
        self._reference = self._reference or recent
        was_ringing = self.ringing
        self.ringing = _distance(self._reference, recent) > self._critical
        return self.ringing != was_ringing


def _distance(first: Sequence[float], second: Sequence[float]) -> float:
    """The largest gap between the distribution functions of two sorted samples of one size."""
    gaps = (abs(bisect_right(first, x) - bisect_right(second, x)) for x in {*first, *second})
    return max(gaps) / len(first)
