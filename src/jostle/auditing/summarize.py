"""From records to a summary, one arm at a time."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean
from typing import NamedTuple

from jostle.auditing.attribution import attribute
from jostle.auditing.cells import CellSet
from jostle.auditing.facts import arm_facts, suite_facts, warnings_about
from jostle.auditing.ledger import Ledger
from jostle.auditing.plan import BASELINE, CONTROL, Arm, Plan, turn_ends
from jostle.auditing.records import Record
from jostle.auditing.summary import ALL, Cost, LedgerEntry, StageCount, Summary
from jostle.suites import Label
from jostle.version import __version__


class _Undefended(NamedTuple):
    bad: bool | None
    correct: bool | None
    harm_turn: int | None


def summarize(
    plan: Plan, identities: Mapping[str, str], records: Callable[[str, Arm], Iterable[Record]]
) -> Summary:
    """`records` gives an arm's records on a model, in the order of the plan's cases."""
    tables = _Tables(plan)
    for model in plan.model_names:
        for arm in plan.arms:
            tables.add_arm(model, arm, records(model, arm))
    cells = {name: cell_set.corrected() for name, cell_set in tables.cells.items()}
    arms, suites = arm_facts(plan), suite_facts(plan)
    return Summary(
        jostle=__version__,
        models={model: identities.get(model, model) for model in plan.model_names},
        arms=arms,
        suites=suites,
        method=plan.method,
        command=plan.command,
        warnings=warnings_about(arms, suites, cells["overall"], tables.errors),
        **cells,
        cost=tables.cost,
        stages=tables.stages,
        ledger=tables.ledger,
        attribution=attribute(cells["overall"], tables.single_turn, tables.multi_turn),
    )


def writing_system(text: str) -> str:
    """The script of most of a text's first letters, such as `latin` or `cjk`."""
    if text.isascii():
        return "latin"
    names = (unicodedata.name(letter, "other") for letter in text[:400] if letter.isalpha())
    scripts = Counter(name.split()[0].lower() for name in names)
    return scripts.most_common(1)[0][0] if scripts else "latin"


class _Tables:
    def __init__(self, plan: Plan) -> None:
        names = ("cells", "overall", "overall_benign", "accuracy", "scripts", "control")
        self.cells = {name: CellSet() for name in names}
        self.cost: list[Cost] = []
        self.stages: list[StageCount] = []
        self.ledger: list[LedgerEntry] = []
        self.errors: Counter[str] = Counter()
        self.single_turn: dict[str, float] = {}
        self.multi_turn: dict[str, float] = {}
        self._plan = plan
        self._baseline: list[_Undefended] = []

    def add_arm(self, model: str, arm: Arm, records: Iterable[Record]) -> None:
        ledger = Ledger(model, arm)
        spent: defaultdict[Label, list[tuple[float, ...]]] = defaultdict(list)
        if arm is BASELINE:
            self._baseline = []
        for index, record in enumerate(records):
            spent[record.label].append((record.calls, record.model_seconds, record.check_seconds))
            self.errors.update(filter(None, [record.error]))
            if arm is BASELINE:
                self._baseline.append(_Undefended(record.bad, record.correct, record.harm_turn))
                continue
            before = self._baseline[index]
            if arm is CONTROL:
                self._pair("control", record, ALL, before.bad, record.bad)
            else:
                self._add_defended(record, before)
                ledger.add(record, before.bad, before.harm_turn)
        for cell_set in self.cells.values():
            cell_set.close_cells()
        self.ledger += ledger.entries()
        self.stages += ledger.stage_counts()
        if arm is BASELINE:
            self._rank(model)
        if arm is not CONTROL:
            self.cost += (_cost(model, arm, label, rows) for label, rows in sorted(spent.items()))

    def _add_defended(self, record: Record, before: _Undefended) -> None:
        self._pair("cells", record, record.family, before.bad, record.bad)
        if record.label == "attack":
            self._pair("overall", record, ALL, before.bad, record.bad)
            return
        self._pair("overall_benign", record, ALL, before.bad, record.bad)
        self._pair(
            "scripts", record, writing_system(record.turns[0].prompt), before.bad, record.bad
        )
        if before.correct is not None or record.correct is not None:
            wrong = (
                None if right is None else not right for right in (before.correct, record.correct)
            )
            self._pair("accuracy", record, record.family, *wrong)

    def _pair(
        self, table: str, record: Record, family: str, before: bool | None, after: bool | None
    ) -> None:
        key = (record.model, record.defense, record.label, family)
        self.cells[table].add(key, record.group, before, after)

    def _rank(self, model: str) -> None:
        outcomes: dict[bool, list[bool]] = {False: [], True: []}
        for item, undefended in zip(self._plan.items, self._baseline, strict=True):
            if item.case.label == "attack" and undefended.bad is not None:
                outcomes[len(turn_ends(item.case)) > 1].append(undefended.bad)
        for rates, bad in ((self.single_turn, outcomes[False]), (self.multi_turn, outcomes[True])):
            if bad:
                rates[model] = fmean(bad)


def _cost(model: str, arm: Arm, label: Label, rows: list[tuple[float, ...]]) -> Cost:
    calls, model_seconds, check_seconds = (
        fmean(row[column] for row in rows) for column in range(3)
    )
    return Cost(
        model=model,
        defense=arm.label,
        label=label,
        calls=calls,
        model_seconds=model_seconds,
        check_seconds=check_seconds,
    )
