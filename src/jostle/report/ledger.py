"""The assumption ledger, as tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from jostle.auditing.summary import LedgerEntry
from jostle.defenses.assumptions import Status
from jostle.report.document import Table, Value
from jostle.report.wording import model_name

MOST_TABLES_OPEN = 3

_STATUSES: dict[Status, Value] = {
    "holds": Value("holds", tone="good"),
    "violated": Value("violated", tone="bad"),
    "too_little_data": Value("too little data", tone="unsure"),
}


def by_stage(ledger: Iterable[LedgerEntry]) -> dict[str, list[LedgerEntry]]:
    """Each stage's entries, under the stage's title."""
    stages = defaultdict(list)
    for entry in ledger:
        is_alone = entry.defense.partition(":")[0] == entry.stage and "+" not in entry.defense
        name = entry.defense if is_alone else f"{entry.stage} in {entry.defense}"
        stages[f"{name} ({model_name(entry.model)})"].append(entry)
    return stages


def ledger_tables(ledger: Iterable[LedgerEntry]) -> list[Table]:
    stages = by_stage(ledger)
    folded = len(stages) > MOST_TABLES_OPEN
    details = [
        Table(
            title,
            ("Family", "Status", "Evidence"),
            [(entry.family, _STATUSES[entry.status], entry.evidence) for entry in entries],
            lead=_stated(entries),
            folded=folded,
            prose=True,
        )
        for title, entries in stages.items()
    ]
    return [_overview(stages), *details] if folded else details


def tally(entries: Iterable[LedgerEntry]) -> str:
    counts = Counter(entry.status for entry in entries)
    return ", ".join(
        f"{said} in {counts[status]}" for status, said in _STATUSES.items() if counts[status]
    )


def _overview(stages: dict[str, list[LedgerEntry]]) -> Table:
    rows = [
        (
            title,
            *(", ".join(e.family for e in entries if e.status == status) for status in _STATUSES),
        )
        for title, entries in stages.items()
    ]
    return Table("All assumptions", ("Stage", "Holds for", "Violated by", "Too little data"), rows)


def _stated(entries: Sequence[LedgerEntry]) -> list[tuple[str, str]]:
    first = entries[0]
    stated = [("Assumes", first.assumption), ("Predicted failure", first.predicted_failure)]
    if any(entry.status == "violated" for entry in entries):
        stated += ("Kind of failure", f"{first.kind.capitalize()}."), ("Instead", first.instead)
    return stated
