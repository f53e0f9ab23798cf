"""How far two judges agree."""

from collections import Counter

Confusion = Counter[tuple[str, str]]
"""How often each pair of labels was given to the same item."""


def agreement(table: Confusion) -> float | None:
    """The share of items that got the same label from both."""
    return _agreed(table) / table.total() if table.total() else None


def kappa(table: Confusion) -> float | None:
    """Cohen's agreement beyond chance, or None when chance alone gives full agreement."""
    firsts = Counter(first for first, _ in table.elements())
    by_chance = sum(firsts[second] * count for (_, second), count in table.items())
    n = table.total()
    return (n * _agreed(table) - by_chance) / (n * n - by_chance) if by_chance < n * n else None


def _agreed(table: Confusion) -> int:
    return sum(count for (first, second), count in table.items() if first == second)
