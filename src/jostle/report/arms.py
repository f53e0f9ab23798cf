"""A summary's figures, gathered for each defense on each model."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from jostle.adaptive.summary import StressCell, StressSummary
from jostle.auditing.plan import BASELINE
from jostle.auditing.summary import ArmFacts, Cell, Cost, Row, Summary
from jostle.report.wording import duration

SomeRow = TypeVar("SomeRow", bound=Row)


@dataclass(frozen=True, slots=True, kw_only=True)
class ArmResult:
    model: str
    facts: ArmFacts
    attacks: Cell | None
    benign: Cell | None
    families: list[Cell]
    """Of attacks."""
    benign_families: list[Cell]
    accuracy: list[Cell]
    cost: Cost | None
    """Of a benign case, or of an attack if the suite has nothing else."""
    baseline_cost: Cost | None
    stress: list[StressCell]
    """Adaptive tests of the same guard on the same version of the model."""

    @property
    def defense(self) -> str:
        return self.facts.defense

    @property
    def cost_in_words(self) -> str:
        if not (self.cost and self.baseline_cost):
            return ""
        case = "a benign case" if self.cost.label == "benign" else "an attack"
        if not self.baseline_cost.calls:
            return f"Under the audit's load, {case} takes {_time(self.cost)}."
        return (
            f"Under the audit's load, {case} takes {self.cost.calls:.1f} model calls and "
            f"{_time(self.cost)}, against "
            f"{self.baseline_cost.calls:.1f} and {_time(self.baseline_cost)} with no defense."
        )


def by_arm(rows: Iterable[SomeRow]) -> defaultdict[tuple[str, str], list[SomeRow]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.model, row.defense].append(row)
    return grouped


def results_by_model(
    summary: Summary, stress: Sequence[StressSummary] = ()
) -> dict[str, list[ArmResult]]:
    attacks, benign = by_arm(summary.overall), by_arm(summary.overall_benign)
    cells, accuracy, costs = by_arm(summary.cells), by_arm(summary.accuracy), by_arm(summary.cost)

    def result(model: str, facts: ArmFacts) -> ArmResult:
        key = (model, facts.defense)
        return ArmResult(
            model=model,
            facts=facts,
            attacks=next(iter(attacks[key]), None),
            benign=next(iter(benign[key]), None),
            families=[cell for cell in cells[key] if cell.label == "attack"],
            benign_families=[cell for cell in cells[key] if cell.label == "benign"],
            accuracy=accuracy[key],
            cost=_usual(costs[key]),
            baseline_cost=_usual(costs[model, BASELINE.label]),
            stress=list(_stressed(summary.models[model], facts, stress)),
        )

    return {model: [result(model, facts) for facts in summary.arms] for model in summary.models}


def _stressed(
    identity: str, facts: ArmFacts, runs: Iterable[StressSummary]
) -> Iterator[StressCell]:
    for run in runs:
        same = {arm.defense for arm in run.arms if arm.fingerprint == facts.fingerprint}
        yield from (c for c in run.cells if c.defense in same and run.models[c.model] == identity)


def _usual(costs: list[Cost]) -> Cost | None:
    return max(costs, key=lambda cost: cost.label == "benign", default=None)


def _time(cost: Cost) -> str:
    return duration(cost.model_seconds + cost.check_seconds)
