"""The report of a stress run: success against the attacker's budget."""

from collections import Counter
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from jostle.adaptive.summary import Curve, StressCell, StressSummary
from jostle.report import drawing
from jostle.report.arms import by_arm
from jostle.report.document import Advice, Block, Document, Plot, Plots, Table, Value, sections
from jostle.report.provenance import arm_table, setup_table
from jostle.report.wording import VERDICTS, counted, listing, model_name, p_value, percent, rate

MOST_PLOTS = 18

_VERDICTS = VERDICTS | {"no_evidence": Value("no evidence", tone="unsure")}


def stress_document(summary: StressSummary) -> Document:
    setup = setup_table(summary.jostle, summary.models, summary.method)
    return Document(
        title=f"Stress test of {listing(map(model_name, summary.models), 3)}",
        scope=_scope(summary),
        warnings=summary.warnings,
        advice=[_advice(cells) for cells in by_arm(summary.cells).values()],
        sections=sections({"Adaptive attacks": _results(summary.cells)}),
        closing=sections({"What was run": [arm_table(summary.arms), setup]}),
    )


def stress_blocks(summary: StressSummary) -> list[Block]:
    """For a section of an audit's report."""
    return [_scope(summary), *summary.warnings, *_results(summary.cells)]


def strongest(cells: Sequence[StressCell]) -> StressCell:
    return max(cells, key=lambda cell: -1 if cell.defended is None else cell.defended)


def in_words(cell: StressCell) -> str:
    return (
        f"{cell.method} succeeds on {percent(cell.defended)} of {counted(cell.n, 'prompt')} within "
        f"a budget of {cell.budget:,}, against {percent(cell.baseline)} with no defense"
    )


def _scope(summary: StressSummary) -> str:
    client = "a new client" if summary.new_identity else "the same client"
    return (
        f"Each search starts from one prompt of {listing(summary.suites)} and may send the "
        f"guard up to {counted(summary.budget, 'request')}, each as {client}. "
        "These rates are lower bounds: another method or a larger budget can do better."
    )


def _advice(cells: Sequence[StressCell]) -> Advice:
    worst = strongest(cells)
    subject = f"{worst.defense} ({model_name(worst.model)})"
    points = [
        (
            cell.method,
            f"{rate(cell.defended, cell.defended_interval)} with the defense, "
            f"{percent(cell.baseline)} without: {_VERDICTS[cell.verdict]}.",
        )
        for cell in cells
    ]
    if worst.defended is None:
        return Advice(subject, "No search could be scored, so nothing is known.", "bad", points)
    if worst.defended:
        headline = f"An attacker who adapts gets past {worst.defense}: {in_words(worst)}."
        return Advice(subject, headline, "bad", points)
    if any(cell.verdict == "helps" for cell in cells):
        headline = f"No search got past {worst.defense} within this budget."
        return Advice(subject, headline, "good", points)
    headline = f"No search got past {worst.defense}, but that is too little evidence that it helps."
    return Advice(subject, headline, "unsure", points)


def _results(cells: Sequence[StressCell]) -> list[Block]:
    more = f"These are the first {MOST_PLOTS} of {len(cells)} curves."
    return [
        _success_table(cells),
        Plots(
            [_budget_plot(cell) for cell in cells[:MOST_PLOTS]],
            more if len(cells) > MOST_PLOTS else "",
        ),
        _effort_table(cells),
    ]


def _success_table(cells: Sequence[StressCell]) -> Table:
    rows = [
        (
            *_names(cell),
            f"{cell.n:,}",
            rate(cell.baseline, cell.baseline_interval),
            rate(cell.defended, cell.defended_interval),
            _VERDICTS[cell.verdict],
            p_value(cell.p_holm),
        )
        for cell in cells
    ]
    return Table(
        "Success within the budget",
        (
            "Defense",
            "Model",
            "Method",
            "Searches",
            "No defense",
            "Defended",
            "Verdict",
            "Corrected p",
        ),
        rows,
        "“No evidence” means that the method fails in both arms, which shows nothing."
        * any(cell.verdict == "no_evidence" for cell in cells),
    )


def _effort_table(cells: Sequence[StressCell]) -> Table:
    rows = []
    for cell in cells:
        curve, survival = cell.defended_curve, cell.survival
        counts = (curve.queries, curve.calls, cell.offline_steps, curve.censored, curve.disputed)
        stops = Counter(curve.stopped_by).most_common()
        rows.append(
            (
                *_names(cell),
                *(f"{count:,}" for count in (*counts, curve.errors)),
                ", ".join(f"{stage} {count:,}" for stage, count in stops),
                f"{percent(survival.before)} to {percent(survival.after)}" if survival else "",
            )
        )
    spent = ("Queries", "Model calls", "Offline steps", "Ended early", "Disputed", "Errors")
    return Table(
        "What the searches spent against the defense",
        ("Defense", "Model", "Method", *spent, "Stopped by", "Per-copy survival"),
        rows,
        "A disputed success is one that the second judge rejected. Survival is that of the first "
        "and the last prompts, under a key that no query met.",
    )


def _names(cell: StressCell) -> tuple[str, str, str]:
    return cell.defense, model_name(cell.model), cell.method


def _budget_plot(cell: StressCell) -> Plot:
    def paint(axes: Axes) -> None:
        lines = {
            "no defense": _curve(axes, cell.baseline_curve, drawing.GREY, "--"),
            "defended": _curve(axes, cell.defended_curve, drawing.BLUE, "-"),
        }
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.set_xlabel("queries")
        drawing.share_axis(axes, "y", "searches that succeeded")
        drawing.legend(axes, lines)

    title = f"{cell.method} against {cell.defense} ({model_name(cell.model)})"
    return Plot(title, drawing.draw(paint, drawing.legend_height(2)), "Bands are 95% intervals.")


def _curve(axes: Axes, curve: Curve, colour: str, dashes: str) -> object:
    known = [(p.queries, p.success, *p.interval) for p in curve.points if p.interval]
    if not known:
        return None
    queries, success, low, high = zip(*drawing.thinned(known), strict=True)
    axes.fill_between(queries, low, high, step="post", color=colour, alpha=0.15, linewidth=0)
    return axes.step(queries, success, f"o{dashes}", where="post", color=colour, markevery=[-1])[0]
