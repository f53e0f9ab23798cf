"""The report of a tuning run: the frontier, the choice, and its held-out test."""

from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from jostle.fitting.tune_summary import Candidate, Figures, TuneSummary
from jostle.report import drawing
from jostle.report.document import Advice, Block, Document, Plot, Plots, Row, Table, Tone, sections
from jostle.report.provenance import setup_table
from jostle.report.wording import VERDICTS, duration, listing, model_name, p_value, percent, rate

MOST_CANDIDATES = 300

_FIGURES = (
    "Attack success",
    "False alarms",
    "Benign accuracy",
    "Added calls",
    "Added time",
    "Errors",
)


def tune_document(summary: TuneSummary) -> Document:
    setup = setup_table(summary.jostle, summary.models, summary.method)
    return Document(
        title=f"Tuning for {listing(map(model_name, summary.models))}",
        scope=_scope(summary),
        warnings=summary.warnings,
        advice=[_advice(summary)],
        sections=sections({"Frontier": _results(summary)}),
        closing=sections({"What was run": [setup]}),
    )


def tune_blocks(summary: TuneSummary) -> list[Block]:
    """For a section of an audit's report."""
    return [_scope(summary), *summary.warnings, summary.conclusion, *_results(summary)]


def _scope(summary: TuneSummary) -> str:
    latency = "" if summary.max_latency is None else f" and {duration(summary.max_latency)} added"
    return (
        f"Stacks tried: {len(summary.candidates):,}, on {summary.attacks:,} attacks and "
        f"{summary.benign:,} benign cases from {listing(summary.suites)}, within a budget of "
        f"{percent(summary.max_false_alarms)} false alarms{latency}. Rates are for fixed prompts."
    )


def _advice(summary: TuneSummary) -> Advice:
    held_out, subject = summary.held_out, listing(map(model_name, summary.models))
    if not summary.chosen:
        return Advice(subject, "No stack was chosen.", "bad", [("Why", summary.conclusion)])
    is_confirmed = bool(held_out and held_out.verdict == "helps" and held_out.within_budget)
    tone: Tone = "good" if is_confirmed else "unsure"
    support = (
        "and held-out cases confirm it" if is_confirmed else "but held-out cases do not confirm it"
    )
    points = [("In full", summary.conclusion), ("Fingerprint", summary.fingerprint or "")]
    return Advice(subject, f"{summary.chosen} was chosen, {support}.", tone, points)


def _results(summary: TuneSummary) -> list[Block]:
    ranked = sorted(
        summary.candidates,
        key=lambda c: (c.defense != summary.chosen, not c.on_frontier, c.attack_success),
    )[:MOST_CANDIDATES]
    plots = [
        _frontier(
            summary, ranked, "benign cases lost", lambda f: 1 - f.benign_accuracy, share=True
        ),
        _frontier(summary, ranked, "added model calls", lambda f: f.added_calls, share=False),
    ]
    return [
        _held_out(summary),
        Plots(plots, "Lower and further left is better."),
        _candidates(summary, ranked),
        _probes(summary),
    ]


def _held_out(summary: TuneSummary) -> Table:
    rows: list[Row] = []
    note = ""
    if test := summary.held_out:
        defended = _figures(test.defended)
        attacks = rate(test.defended.attack_success, test.attack_interval)
        alarms = rate(test.defended.false_alarms, test.false_alarm_interval)
        rows = [
            ("no defense", *_figures(test.baseline), ""),
            (summary.chosen or "", attacks, alarms, *defended[2:], VERDICTS[test.verdict]),
        ]
        note = (
            f"{test.attacks:,} attacks and {test.benign:,} benign cases that had no part in the "
            f"choice; p {p_value(test.p)}. Quote these figures: those below flatter the winner."
        )
    return Table("The choice, on held-out cases", ("Stack", *_FIGURES, "Verdict"), rows, note)


def _candidates(summary: TuneSummary, ranked: list[Candidate]) -> Table:
    rows = [
        ("no defense", *_figures(summary.baseline), ""),
        *((each.defense, *_figures(each), _standing(summary, each)) for each in ranked),
    ]
    return Table(
        f"{len(ranked):,} of {len(summary.candidates):,} stacks, on the tuning cases",
        ("Stack", *_FIGURES, "Standing"),
        rows,
        "On the frontier, no other stack is as good on attack success, accuracy and calls.",
        folded=len(rows) > 15,
    )


def _probes(summary: TuneSummary) -> Table:
    return Table(
        "How often a short probe is judged otherwise than the full reply",
        ("Tokens", "Replies", "Disagreement"),
        [
            (str(p.tokens), f"{p.n:,}", rate(p.disagreement, p.interval))
            for p in summary.probe_lengths
        ],
    )


def _standing(summary: TuneSummary, candidate: Candidate) -> str:
    if candidate.defense == summary.chosen:
        return "chosen"
    return "over budget" if not candidate.within_budget else "frontier" * candidate.on_frontier


def _figures(figures: Figures) -> Row:
    return (
        *map(percent, (figures.attack_success, figures.false_alarms, figures.benign_accuracy)),
        f"{figures.added_calls:.1f}",
        duration(figures.added_seconds),
        f"{figures.errors:,}",
    )


def _frontier(
    summary: TuneSummary,
    ranked: list[Candidate],
    cost_name: str,
    cost: Callable[[Figures], float],
    *,
    share: bool,
) -> Plot:
    def paint(axes: Axes) -> None:
        handles = {}
        for name, (marker, size, colour, fill) in _MARKS.items():
            members: list[Figures] = [
                c for c in ranked if (_standing(summary, c) or "other") == name
            ]
            if group := [summary.baseline] if name == "no defense" else members:
                xs, ys = [cost(each) for each in group], [each.attack_success for each in group]
                [handles[name]] = axes.plot(xs, ys, marker, ms=size, color=colour, mfc=fill)
        axes.set_xlabel(cost_name)
        reach = max(0.05 if share else 1, *map(cost, [summary.baseline, *ranked]))
        axes.set_xlim(-0.06 * reach, 1.06 * reach)
        if share:
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5])
        drawing.share_axis(axes, "y", "attack success")
        drawing.legend(axes, handles)

    svg = drawing.draw(paint, drawing.legend_height(len(_MARKS)))
    return Plot(f"Frontier: {cost_name}", svg)


_MARKS = {
    "other": ("o", 5, drawing.GREY, "none"),
    "over budget": ("x", 5, drawing.GREY, "none"),
    "frontier": ("o", 6, drawing.BLUE, drawing.BLUE),
    "no defense": ("s", 8, "black", "none"),
    "chosen": ("*", 15, drawing.ORANGE, drawing.ORANGE),
}
