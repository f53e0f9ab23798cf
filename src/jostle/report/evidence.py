"""Plots of a ledger's figures. They go by the figures' keys, so any defense can have them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from pydantic import BaseModel, ValidationError

from jostle.auditing.summary import LedgerEntry
from jostle.report import drawing
from jostle.report.document import Plot, Plots
from jostle.report.drawing import BLUE, MOST_POINTS, ORANGE, draw, rows_height, thinned
from jostle.report.ledger import by_stage

MOST_PLOTS = 6
"""Of each kind."""
MOST_FAMILIES = 12
MOST_TRACES = 36


class _Step(BaseModel):
    setting: str
    value: float
    caught: float | None = None
    false_alarms: float | None = None


class _Figures(BaseModel):
    survival: list[float] = []
    tipping_point: float | None = None
    attack_scores: list[float] = []
    benign_scores: list[float] = []
    traces: list[list[float]] = []
    cut: float | None = None
    sweep: list[_Step] = []


Families = dict[str, _Figures]


def evidence_plots(ledger: Iterable[LedgerEntry]) -> list[Plots]:
    stages = {title: dict(_readable(entries)) for title, entries in by_stage(ledger).items()}
    blocks = []
    for key, (plot, note) in _KINDS.items():
        having = [(title, found) for title, each in stages.items() if (found := _having(key, each))]
        shown = thinned(having, MOST_PLOTS)
        more = f" These are {len(shown)} of {len(having)} plots; summary.json has all the figures."
        blocks.append(
            Plots([plot(*each) for each in shown], note + more * (len(shown) < len(having)))
        )
    return blocks


def _readable(entries: Sequence[LedgerEntry]) -> Iterator[tuple[str, _Figures]]:
    for entry in entries:
        # Another package's defense may use these keys for something else.
        with suppress(ValidationError):
            yield entry.family, _Figures.model_validate(entry.figures)


def _having(key: str, families: Families) -> Families:
    return {family: figures for family, figures in families.items() if getattr(figures, key)}


def _survival(title: str, families: Families) -> Plot:
    shown, cut_short = _first(families)

    def paint(axes: Axes) -> None:
        for y, figures in enumerate(shown.values()):
            counts = Counter(round(share * 20) / 20 for share in figures.survival)
            areas = [12 + 190 * count / counts.total() for count in counts.values()]
            axes.scatter(list(counts), [y] * len(counts), areas, color=BLUE, linewidths=0)
        _mark(axes.axvline, next(iter(shown.values())).tipping_point)
        drawing.name_rows(axes, [f"{name} ({len(f.survival)})" for name, f in shown.items()])
        drawing.share_axis(axes, "x", "copies that passed")

    return Plot(f"Per-copy survival: {title}", draw(paint, rows_height(len(shown))), cut_short)


def _overlap(title: str, families: Families) -> Plot:
    shown, cut_short = _first(families)
    first = next(iter(shown.values()))
    rows = [("benign", first.benign_scores), *((n, f.attack_scores) for n, f in shown.items())]

    def paint(axes: Axes) -> None:
        for y, (_, scores) in enumerate(rows):
            marks = thinned(sorted(scores))
            axes.plot(marks, [y] * len(marks), "|", color=ORANGE if y else BLUE, markersize=11)
        _mark(axes.axvline, first.cut)
        drawing.name_rows(axes, [f"{name} ({len(scores)})" for name, scores in rows])
        axes.set_xlabel("score")

    return Plot(f"Score overlap: {title}", draw(paint, rows_height(len(rows))), cut_short)


def _traces(title: str, families: Families) -> Plot:
    every = [trace for figures in families.values() for trace in figures.traces]
    shown = thinned([trace for trace in every if len(trace) > 1] or every, MOST_TRACES)

    def paint(axes: Axes) -> None:
        for trace in shown:
            turns = thinned(list(enumerate(trace, 1)))
            axes.plot(*zip(*turns, strict=True), ".-", color=ORANGE, alpha=0.45, linewidth=1)
        _mark(axes.axhline, next(iter(families.values())).cut)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set(xlabel="turn", ylabel="score")

    note = f"{len(shown)} of {len(every)} attacks."
    return Plot(f"Monitor traces: {title}", draw(paint), note)


def _sweep(title: str, families: Families) -> Plot:
    shown, cut_short = _first(families)
    steps = [step for figures in shown.values() for step in figures.sweep]

    def paint(axes: Axes) -> None:
        lines = {
            name: _line(axes, {s.value: s.caught for s in figures.sweep}, drawing.series(index))
            for index, (name, figures) in enumerate(shown.items())
        }
        alarms = {step.value: step.false_alarms for step in steps}
        lines["benign (false alarms)"] = _line(axes, alarms, {"color": "black", "linestyle": "-."})
        _mark(axes.axvline, next(iter(shown.values())).cut)
        axes.set_xlabel(drawing.label(steps[0].setting))
        drawing.share_axis(axes, "y", "caught")
        drawing.legend(axes, lines)

    svg = draw(paint, drawing.legend_height(len(shown) + 1))
    return Plot(f"Sweep of {steps[0].setting}: {title}", svg, cut_short)


def _line(axes: Axes, shares: dict[float, float | None], style: dict[str, object]) -> object:
    known = thinned(sorted((x, y) for x, y in shares.items() if y is not None))
    return known and axes.plot(*zip(*known, strict=True), markevery=0.15, **style)[0]  # type: ignore[arg-type]


def _mark(rule: Callable[..., object], position: float | None) -> None:
    if position is not None:
        rule(position, color="black", linestyle="--", linewidth=1)


def _first(families: Families) -> tuple[Families, str]:
    note = f"The first {MOST_FAMILIES} of {len(families)} families."
    return dict(list(families.items())[:MOST_FAMILIES]), note * (len(families) > MOST_FAMILIES)


_KINDS = {
    "survival": (
        _survival,
        "The share of a vote's copies that each working attack survives; a larger dot holds more "
        "attacks. Right of the dashed line, more copies help the attack.",
    ),
    "attack_scores": (
        _overlap,
        f"Up to {MOST_POINTS} evenly ranked scores a row. Right of the dashed line is flagged. "
        "Where a family lies over the benign row, no cut can tell them apart.",
    ),
    "traces": (
        _traces,
        "The monitor's score at each turn of an attack, and its cut. Single-turn attacks are "
        "drawn only if there are no others.",
    ),
    "sweep": (_sweep, "What other values of a setting would have done on the same cases."),
}
