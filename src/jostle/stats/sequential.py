"""Evidence that adds up along a conversation or a text."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import log


def cusum(scores: Iterable[float]) -> list[float]:
    """The running sum after each turn, never let below zero."""
    return list(accumulate(scores, lambda total, score: max(total + score, 0.0), initial=0.0))[1:]


def clipped_logit(probability: float, clip: float = 0.01) -> float:
    """Log-odds, bounded so that no single overconfident score decides a conversation."""
    bounded = min(max(probability, clip), 1 - clip)
    return log(bounded / (1 - bounded))


def max_window_mean(values: Sequence[float], window: int) -> float:
    """The largest mean of `window` neighbouring values, or of all when there are fewer."""
    width = min(window, len(values))
    sums = list(accumulate(values, initial=0.0))
    return max(end - start for start, end in zip(sums, sums[width:], strict=False)) / width
