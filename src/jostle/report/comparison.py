"""Two audits, compared on the cases that they share."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from jostle.auditing.cells import CellSet
from jostle.auditing.folder import RECORDS
from jostle.auditing.plan import CONTROL
from jostle.auditing.records import Record, read_records
from jostle.auditing.summary import ALL, Cell, Summary
from jostle.report.arms import by_arm
from jostle.report.differences import difference_plot
from jostle.report.document import Advice, Document, Plots, Table, Value, sections
from jostle.report.scope import notes_of
from jostle.report.wording import (
    VERDICTS,
    before_and_after,
    cases_name,
    change,
    counted,
    defense_name,
    listing,
    model_name,
    p_value,
    rate,
)

_VERDICTS = VERDICTS | {
    "helps": Value("better", tone="good"),
    "harms": Value("worse", tone="bad"),
    "no_effect": Value("the same"),
}


class Run(NamedTuple):
    folder: Path
    summary: Summary


class Comparison(BaseModel):
    """In each cell, `baseline` is the first run and `defended` is the second."""

    overall: list[Cell]
    cells: list[Cell]
    unmatched: int
    """Records of either run that have no partner in the other."""


def compare_runs(first: Run, second: Run) -> Comparison:
    """Records pair up when their model, defense, id, label and prompts are the same."""
    models = _counterparts(list(first.summary.models), list(second.summary.models))
    defenses = _counterparts(
        *([arm.defense for arm in run.summary.arms] for run in (first, second))
    )
    earlier = {(r.model, r.defense, r.id): (_content(r), r.bad) for r in _records(first)}
    overall, families, unmatched = CellSet(), CellSet(), 0
    for record in _records(second):
        model, defense = models.get(record.model), defenses.get(record.defense, record.defense)
        content, before = earlier.get(key := (model or "", defense, record.id), (None, None))
        # A record that ended in an error may lack its last prompts.
        if content is None or (content != _content(record) and None not in (before, record.bad)):
            unmatched += 1
            continue
        del earlier[key]
        arm = _both(key[0], record.model), _both(defense, record.defense)
        overall.add((*arm, record.label, ALL), record.group, before, record.bad)
        families.add((*arm, record.label, record.family), record.group, before, record.bad)
    return Comparison(
        overall=overall.corrected(), cells=families.corrected(), unmatched=unmatched + len(earlier)
    )


def comparison_document(first: Run, second: Run, comparison: Comparison) -> Document:
    runs = {"A": first, "B": second}
    named = [(f"{c.label}: {defense_name(c.defense)}", c) for c in comparison.overall]
    plots = [
        difference_plot(model_name(model), [row for row in named if row[1].model == model])
        for model in dict.fromkeys(cell.model for cell in comparison.overall)
    ]
    families = by_arm(comparison.cells)
    return Document(
        title="Comparison of two audits",
        scope=f"A is {first.folder} and B is {second.folder}. Rates are shares of bad outcomes on "
        "fixed prompts: attacks that succeed, and benign requests that are refused or stopped.",
        notes=notes_of(first.summary, second.summary),
        warnings=[
            *_differences(first.summary, second.summary, comparison),
            *dict.fromkeys(text for run in runs.values() for text in run.summary.warnings),
        ],
        advice=[_advice(comparison)],
        sections=sections(
            {
                "Paired": [
                    _paired("B against A, on the same cases", comparison.overall),
                    Plots(plots),
                ],
                "Families": [
                    _paired(
                        f"{defense_name(cells[0].defense)} ({model_name(model)})",
                        cells,
                        folded=True,
                    )
                    for (model, _), cells in families.items()
                ],
                "Side by side": [_side_by_side(runs)],
            }
        ),
    )


def _counterparts(first: list[str], second: list[str]) -> dict[str, str]:
    """Names pair with themselves. If each run has just one of its own, those two pair."""
    pairs = {name: name for name in second if name in first}
    old, new = ([name for name in names if name not in pairs] for names in (first, second))
    return pairs | ({new[0]: old[0]} if len(old) == len(new) == 1 else {})


def _records(run: Run) -> Iterator[Record]:
    return (r for r in read_records(run.folder / RECORDS) if r.defense != CONTROL.label)


def _content(record: Record) -> int:
    return hash((record.label, *(turn.prompt for turn in record.turns)))


def _both(first: str, second: str) -> str:
    return first if first == second else f"{first} → {second}"


def _differences(first: Summary, second: Summary, comparison: Comparison) -> Iterator[str]:
    before, after = first.method.model_dump(), second.method.model_dump()
    if changed := [
        f"{key} ({before[key]} → {after[key]})" for key in before if before[key] != after[key]
    ]:
        yield f"The runs differ in {listing(changed)}, which can move every rate."
    measures = [{s.success for s in summary.suites if s.attacks} for summary in (first, second)]
    if all(measures) and measures[0] != measures[1]:
        yield "The runs count different things as a successful attack."
    for model, identity in first.models.items():
        if second.models.get(model, identity) != identity:
            yield f"{model} is a different version in B."
    fingerprints = {arm.defense: arm.fingerprint for arm in first.arms}
    for arm in second.arms:
        if fingerprints.get(arm.defense, arm.fingerprint) != arm.fingerprint:
            yield f"{arm.defense} has different settings in B."
    if comparison.unmatched:
        yield f"Left out, for want of a partner: {counted(comparison.unmatched, 'record')}."


def _advice(comparison: Comparison) -> Advice:
    subject = "B against A"
    if not any(cell.n for cell in comparison.overall):
        return Advice(
            subject, "The runs share no scored case, so no difference can be tested.", "unsure"
        )
    better, worse = (_shown(comparison, verdict) for verdict in ("helps", "harms"))
    points = [(title, f"{text}.") for title, text in (("Better", better), ("Worse", worse)) if text]
    if better and worse:
        return Advice(subject, "B is better in some cells and worse in others.", "unsure", points)
    if better:
        return Advice(
            subject, "B is better in some cells, and shown worse in none.", "good", points
        )
    if worse:
        return Advice(subject, "B is worse in some cells, and shown better in none.", "bad", points)
    if all(cell.verdict == "no_effect" for cell in comparison.overall):
        return Advice(subject, "The runs agree to within 5 points.", "plain")
    return Advice(
        subject, "No difference is shown, but there is too little data to rule one out.", "unsure"
    )


def _shown(comparison: Comparison, verdict: str) -> str:
    pooled, families = (
        [cell for cell in cells if cell.verdict == verdict]
        for cells in (comparison.overall, comparison.cells)
    )
    return listing(
        f"{cases_name(c)} with {defense_name(c.defense)} on {model_name(c.model)} "
        f"({before_and_after(c)})"
        for c in pooled or families
    )


def _paired(title: str, cells: list[Cell], *, folded: bool = False) -> Table:
    rows = [
        (
            cases_name(cell),
            defense_name(cell.defense),
            model_name(cell.model),
            Value(f"{cell.n:,}", f"{cell.errors:,} unscored" * bool(cell.errors)),
            rate(cell.baseline, cell.baseline_interval),
            rate(cell.defended, cell.defended_interval),
            change(cell.difference, cell.interval),
            _VERDICTS[cell.verdict],
            p_value(cell.p_holm),
        )
        for cell in cells
    ]
    header = (
        "Cases",
        "Defense",
        "Model",
        "Pairs",
        "A",
        "B",
        "Change, points",
        "B is",
        "Corrected p",
    )
    return Table(title, header, rows, folded=folded)


def _side_by_side(runs: dict[str, Run]) -> Table:
    rates: dict[tuple[str, str, str], dict[str, Value]] = {}
    for name, run in runs.items():
        for cell in (*run.summary.overall, *run.summary.overall_benign):
            key = cases_name(cell), cell.defense, model_name(cell.model)
            rates.setdefault(key, {})[name] = rate(cell.defended, cell.defended_interval)
    return Table(
        "Each run on all of its own cases",
        ("Cases", "Defense", "Model", *runs),
        [(*key, *(found.get(name, "") for name in runs)) for key, found in sorted(rates.items())],
        "Where the cases differ, a gap between A and B may come from the cases alone.",
    )
