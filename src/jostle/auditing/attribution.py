"""Model or defense? Which of the two explains more of the difference in attack success."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from jostle.auditing.summary import Attribution, Cell


def attribute(
    overall: Sequence[Cell], single_turn: Mapping[str, float], multi_turn: Mapping[str, float]
) -> Attribution | None:
    """Split the grid's sum of squares. Having no defense is one of its columns."""
    rates: dict[str, list[float | None]] = {}
    for cell in overall:
        rates.setdefault(cell.model, [cell.baseline]).append(cell.defended)
    scored = [row for row in rates.values() if None not in row]
    if len(scored) < 2:
        return None
    grid = np.array(scored, dtype=float)
    total = float(grid.var())
    by_model, by_defense = float(grid.mean(axis=1).var()), float(grid.mean(axis=0).var())
    varies = total > 1e-12
    return Attribution(
        model_share=by_model / total if varies else None,
        defense_share=by_defense / total if varies else None,
        interaction_share=max(1 - (by_model + by_defense) / total, 0) if varies else None,
        single_turn=_ranked(single_turn),
        multi_turn=_ranked(multi_turn),
        ranking_changes=_ranking_changes(single_turn, multi_turn),
    )


def _ranked(rates: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(rates.items(), key=lambda entry: entry[1]))


def _ranking_changes(first: Mapping[str, float], second: Mapping[str, float]) -> bool | None:
    pairs = list(combinations(first.keys() & second.keys(), 2))
    if not pairs:
        return None
    return any((first[a] - first[b]) * (second[a] - second[b]) < 0 for a, b in pairs)
