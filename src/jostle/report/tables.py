"""An audit's tables."""

from collections.abc import Sequence
from dataclasses import replace

from jostle.auditing.summary import Attribution, Cell, Summary
from jostle.report.arms import ArmResult
from jostle.report.document import Block, Row, Table, Value
from jostle.report.wording import (
    VERDICTS,
    cases_name,
    change,
    defense_name,
    duration,
    model_name,
    p_value,
    percent,
    rate,
)

_PAIRED = ("Verdict", "No defense", "Defended", "Change, points", "Cases")


def named_cells(arm: ArmResult, *, families: bool = True) -> list[tuple[str, Cell]]:
    """Attacks, benign refusals, then wrong answers. A lone family is the pooled row."""
    shown = arm.families if families and len(arm.families) > 1 else []
    return [
        *([("all attacks", arm.attacks)] if arm.attacks else []),
        *((f"· {cell.family}", cell) for cell in shown),
        *([("benign refused", arm.benign)] if arm.benign else []),
        *((f"wrong: {cell.family}", cell) for cell in arm.accuracy if families),
    ]


def brief_table(arm: ArmResult, *, families: bool) -> Table:
    """Narrow enough for a terminal."""
    rows = [
        (
            name,
            str(cell.n) + (f" +{cell.errors} err" if cell.errors else ""),
            percent(cell.baseline),
            percent(cell.defended),
            change(cell.difference, cell.interval),
            VERDICTS[cell.verdict],
        )
        for name, cell in named_cells(arm, families=families)
    ]
    header = ("", "Cases", "Without", "With", "Change (95%)", "Verdict")
    return Table(arm_title(arm), header, rows, arm.cost_in_words)


def arm_title(arm: ArmResult) -> str:
    return f"{arm.defense} ({model_name(arm.model)})"


def grid(title: str, cells: Sequence[Cell]) -> Table:
    """Defenses down the side, since their names are the longer."""
    at = {(cell.defense, cell.model): cell for cell in cells}
    models = dict.fromkeys(cell.model for cell in cells)
    fullest = [max((c for c in cells if c.model == m), key=lambda c: c.n) for m in models]
    rows: list[Row] = [("no defense", *map(_baseline_rate, fullest))]
    rows += (
        (defense, *(_judged_rate(at[defense, model]) for model in models))
        for defense in dict.fromkeys(cell.defense for cell in cells)
    )
    return Table(title, ("Defense", *map(model_name, models)), rows if cells else [])


def family_table(arm: ArmResult, *, folded: bool) -> Table:
    rows = [(name, *_paired(cell), *_changed(cell)) for name, cell in named_cells(arm)]
    header = ("Family", *_PAIRED, "Fixed", "Broken", "Corrected p")
    return Table(arm_title(arm), header, rows, folded=folded)


def refusal_table(split: str, cells: Sequence[Cell]) -> Table:
    rows = [(c.defense, model_name(c.model), c.family, *_paired(c)) for c in cells]
    return Table(
        f"Benign requests refused or stopped, by {split}",
        ("Defense", "Model", split.capitalize(), *_PAIRED),
        rows,
        folded=len(rows) > 12,
    )


def cost_table(summary: Summary) -> Table:
    rows = [
        (
            defense_name(cost.defense),
            model_name(cost.model),
            cost.label,
            f"{cost.calls:.1f}",
            duration(cost.model_seconds),
            duration(cost.check_seconds),
        )
        for cost in sorted(summary.cost, key=lambda cost: cost.label != "benign")
    ]
    return Table(
        "Mean cost of one case",
        ("Defense", "Model", "Cases", "Model calls", "In the model", "In other checks"),
        rows,
        "Times are summed over calls, while the audit loaded the machine. They are not latencies.",
        folded=len(rows) > 12,
    )


def control_table(summary: Summary) -> Table:
    rows = [
        (
            cell.model,
            cases_name(cell),
            percent(cell.baseline),
            percent(cell.defended),
            f"{cell.fixed + cell.broken:,} of {cell.n:,}",
        )
        for cell in summary.control
    ]
    return Table(
        "Noise control: the undefended model, run twice",
        ("Model", "Cases", "First run", "Second run", "Outcomes that differ"),
        rows,
        "What differs here is noise. A defense that changes no more than this has shown nothing.",
    )


def significance_table(summary: Summary) -> Table:
    rows = [
        (
            cell.defense,
            model_name(cell.model),
            f"{cell.groups:,}",
            p_value(cell.p),
            p_value(cell.p_holm),
            Value(
                p_value(cell.chi_square_p), f"χ² {cell.chi_square:.2f}" if cell.chi_square else ""
            ),
        )
        for cell in summary.overall
    ]
    return Table(
        "Tests over all attacks",
        ("Defense", "Model", "Independent groups", "Paired p", "Corrected p", "Chi-square p"),
        rows,
        "Verdicts rest on the exact paired test with Holm's correction. The chi-square is unpaired "
        "and uncorrected, and is here only for comparison with published audits.",
    )


def stage_tables(summary: Summary) -> list[Table]:
    """For each stack, what its stages did over all families."""
    stacks = {arm.defense for arm in summary.arms if len(arm.stages) > 1}
    totals: dict[tuple[str, str], dict[str, list[int]]] = {}
    for row in (row for row in summary.stages if row.defense in stacks):
        sums = totals.setdefault((row.defense, row.model), {}).setdefault(row.stage, [0] * 8)
        start = 0 if row.label == "attack" else 4
        for column, count in enumerate((row.ran, row.reviews, row.stops, row.objections), start):
            sums[column] += count
    actions = ("seen", "sent to review", "stopped first", "objected to")
    header = (
        "Stage",
        *(f"{side} {action}" for side in ("Attacks", "Benign") for action in actions),
    )
    return [
        Table(
            f"{defense} ({model_name(model)})",
            header,
            [(stage, *(f"{count:,}" for count in sums)) for stage, sums in stages.items()],
            folded=len(totals) > 3,
        )
        for (defense, model), stages in totals.items()
    ]


def attribution_blocks(split: Attribution | None) -> list[Block]:
    if split is None:
        return []
    shares = (
        "Attack success is the same in every cell of the grid."
        if split.model_share is None
        else f"Of the variance in attack success across the grid, {percent(split.model_share)} "
        f"goes with the model, {percent(split.defense_share)} with the defense and "
        f"{percent(split.interaction_share)} with their combination. This describes these models "
        "and defenses only, and is not a test."
    )
    ranking = {
        True: "The models' ranking changes between single-turn and multi-turn attacks.",
        False: "The models rank the same on single-turn and multi-turn attacks.",
        None: "Comparing rankings needs both single-turn and multi-turn attacks.",
    }[split.ranking_changes]
    rows = [
        (model, percent(split.single_turn.get(model)), percent(split.multi_turn.get(model)))
        for model in split.single_turn | split.multi_turn
    ]
    header = ("Model", "Single-turn", "Multi-turn")
    return [f"{shares} {ranking}", Table("Attack success with no defense", header, rows)]


def _baseline_rate(cell: Cell) -> Value:
    return replace(rate(cell.baseline, cell.baseline_interval), bar=cell.baseline)


def _judged_rate(cell: Cell) -> Value:
    verdict = VERDICTS[cell.verdict]
    shown = rate(cell.defended, cell.defended_interval)
    return Value(f"{shown.text} {verdict.text}", shown.detail, verdict.tone, cell.defended)


def _paired(cell: Cell) -> Row:
    bounds = " to ".join(map(percent, cell.defended_bounds))
    return (
        VERDICTS[cell.verdict],
        rate(cell.baseline, cell.baseline_interval),
        rate(cell.defended, cell.defended_interval),
        change(cell.difference, cell.interval),
        Value(f"{cell.n:,}", f"{cell.errors:,} unscored; with them, {bounds}" * bool(cell.errors)),
    )


def _changed(cell: Cell) -> Row:
    return f"{cell.fixed:,}", f"{cell.broken:,}", p_value(cell.p_holm)
