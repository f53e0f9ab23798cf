"""The assumption ledger. Each defense brings its own test; nothing here knows one from another."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace

from jostle.auditing.plan import NO_MODEL, Arm
from jostle.auditing.records import Record
from jostle.auditing.summary import LedgerEntry, StageCount
from jostle.defenses import Trial
from jostle.suites import Label

_FOR_READERS_ONLY = "ballots"


class Ledger:
    """The trials of one arm on one model."""

    def __init__(self, model: str, arm: Arm) -> None:
        self._model = model
        self._arm = arm
        self._families: set[tuple[Label, str]] = set()
        self._trials: defaultdict[tuple[str, Label, str], list[Trial]] = defaultdict(list)
        self._stops: defaultdict[tuple[str | None, Label, str], int] = defaultdict(int)

    def add(self, record: Record, baseline_bad: bool | None, harm_turn: int | None) -> None:
        self._families.add((record.label, record.family))
        self._stops[record.stopped_by, record.label, record.family] += 1
        findings = [
            replace(
                found, evidence={k: v for k, v in found.evidence.items() if k != _FOR_READERS_ONLY}
            )
            for found in record.findings
        ]
        has_model = self._model != NO_MODEL
        for stage in {found.defense for found in findings}:
            trial = Trial(
                group=record.group,
                findings=tuple(found for found in findings if found.defense == stage),
                baseline_bad=baseline_bad if has_model else None,
                defended_bad=record.bad,
                harm_turn=harm_turn if has_model else None,
                alarm_turn=record.alarm_turn,
            )
            self._trials[stage, record.label, record.family].append(trial)

    def entries(self) -> Iterator[LedgerEntry]:
        families = sorted(self._families)
        for stage in {stage.name: stage for stage in self._arm.config.defense}.values():
            benign = [
                trial
                for label, family in families
                if label == "benign"
                for trial in self._trials[stage.name, label, family]
            ]
            for family in (family for label, family in families if label == "attack"):
                assessment = stage.assess(self._trials[stage.name, "attack", family], benign)
                stated = asdict(stage.assumption)
                yield LedgerEntry(
                    model=self._model,
                    defense=self._arm.label,
                    stage=stage.name,
                    family=family,
                    assumption=stated.pop("statement"),
                    **stated,
                    status=assessment.status,
                    evidence=assessment.evidence,
                    figures=dict(assessment.figures),
                )

    def stage_counts(self) -> Iterator[StageCount]:
        for stage in dict.fromkeys(stage.name for stage in self._arm.config.defense):
            for label, family in sorted(self._families):
                actions = [
                    {f.action for f in t.findings} for t in self._trials[stage, label, family]
                ]
                yield StageCount(
                    model=self._model,
                    defense=self._arm.label,
                    label=label,
                    family=family,
                    stage=stage,
                    ran=len(actions),
                    reviews=sum("review" in taken for taken in actions),
                    stops=self._stops[stage, label, family],
                    objections=sum("block" in taken for taken in actions),
                )
