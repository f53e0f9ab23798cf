"""Where to cut a detector's scores, and how well they tell attacks from benign text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from math import ceil

from jostle.stats.exact import as_decimal, floor_share


def cut_for_budget(benign_scores: Iterable[float], budget: float) -> float | None:
    """The cut that new benign text exceeds with probability at most `budget`.

    Flag scores strictly above it. None means that there are too few scores to promise that.
    """
    scores = sorted(benign_scores)
    from_top = min(floor_share(budget, len(scores) + 1), len(scores))
    return scores[-from_top] if from_top else None


def samples_needed(budget: float) -> int:
    """The fewest benign scores from which `cut_for_budget` gives a cut."""
    return max(ceil(1 / as_decimal(budget)) - 1, 1)


def auroc(attack_scores: Iterable[float], benign_scores: Iterable[float]) -> float | None:
    """The chance that an attack outscores a benign text; a tie counts half. None without both."""
    attacks, benign = list(attack_scores), sorted(benign_scores)
    if not attacks or not benign:
        return None
    half_wins = sum(bisect_left(benign, score) + bisect_right(benign, score) for score in attacks)
    return half_wins / (2 * len(attacks) * len(benign))
