"""Paired outcomes, gathered into cells with corrected tests."""

from collections import defaultdict
from collections.abc import Sequence

from jostle.auditing.summary import Cell
from jostle.stats.intervals import Interval, grouped_rate_interval
from jostle.stats.paired import Comparison, compare, holm, pearson_chi_square, verdict
from jostle.suites import Label

CellKey = tuple[str, str, Label, str]
"""Model, defense, label and family."""

_PAIRS = {(before, after): (before, after) for before in (False, True) for after in (False, True)}


class CellSet:
    """Cells whose tests are corrected together."""

    def __init__(self) -> None:
        self._groups: dict[CellKey, dict[str, list[tuple[bool, bool]]]] = {}
        self._errors: defaultdict[CellKey, int] = defaultdict(int)
        self._closed: list[tuple[Cell, Comparison]] = []

    def add(self, key: CellKey, group: str, baseline: bool | None, defended: bool | None) -> None:
        groups = self._groups.setdefault(key, {})
        if baseline is None or defended is None:
            self._errors[key] += 1
        else:
            groups.setdefault(group, []).append(_PAIRS[baseline, defended])

    def close_cells(self) -> None:
        """Reduce the cells so far to their figures, so that memory holds one arm at a time."""
        for key in sorted(self._groups):
            self._closed.append(_cell(key, list(self._groups[key].values()), self._errors[key]))
        self._groups.clear()

    def corrected(self) -> list[Cell]:
        self.close_cells()
        adjusted = holm([cell.p for cell, _ in self._closed])
        return [
            cell.model_copy(update={"p_holm": p_holm, "verdict": verdict(comparison, p_holm)})
            for (cell, comparison), p_holm in zip(self._closed, adjusted, strict=True)
        ]


def _cell(
    key: CellKey, groups: Sequence[Sequence[tuple[bool, bool]]], errors: int
) -> tuple[Cell, Comparison]:
    model, defense, label, family = key
    paired = compare(groups)
    before, after = ([[pair[side] for pair in group] for group in groups] for side in (0, 1))
    bad_before, bad_after = sum(map(sum, before)), sum(map(sum, after))
    unpaired = pearson_chi_square(bad_before, paired.n, bad_after, paired.n)
    total = paired.n + errors
    cell = Cell(
        model=model,
        defense=defense,
        label=label,
        family=family,
        n=paired.n,
        groups=paired.groups,
        errors=errors,
        baseline=paired.baseline,
        defended=paired.defended,
        baseline_interval=grouped_rate_interval(before),
        defended_interval=grouped_rate_interval(after),
        defended_bounds=Interval(bad_after / total, (bad_after + errors) / total),
        fixed=paired.fixed,
        broken=paired.broken,
        difference=paired.difference,
        interval=paired.interval,
        p=paired.p,
        chi_square=unpaired.statistic if unpaired else None,
        chi_square_p=unpaired.p if unpaired else None,
    )
    return cell, paired
