"""Paired differences with their intervals."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from jostle.auditing.summary import Cell
from jostle.report.document import Plot
from jostle.report.drawing import BLUE, GREY, ORANGE, draw, name_rows, rows_height
from jostle.stats.paired import NO_EFFECT_MARGIN

MOST_ROWS = 30
KEY = (
    "Each mark is the change in bad outcomes on the same cases, with its 95% interval: ◀ helps, "
    "▶ harms, ■ no effect, ○ inconclusive. Verdicts are corrected for the number of tests and "
    "intervals are not, so an interval can miss zero and still be inconclusive."
)

_MARKS = {
    "helps": (BLUE, "<", BLUE),
    "harms": (ORANGE, ">", ORANGE),
    "no_effect": (GREY, "s", GREY),
    "inconclusive": (GREY, "o", "white"),
}


def difference_plot(title: str, rows: Sequence[tuple[str, Cell]]) -> Plot:
    shown = rows[:MOST_ROWS]

    def paint(axes: Axes) -> None:
        axes.axvspan(-100 * NO_EFFECT_MARGIN, 100 * NO_EFFECT_MARGIN, color="#eee", linewidth=0)
        axes.axvline(0, color="#999", linewidth=0.8)
        for y, (_, cell) in enumerate(shown):
            if cell.interval and cell.difference is not None:
                colour, marker, fill = _MARKS[cell.verdict]
                axes.plot([100 * end for end in cell.interval], [y, y], color=colour)
                axes.plot(100 * cell.difference, y, marker, color=colour, mfc=fill, markersize=7)
        name_rows(axes, [name for name, _ in shown])
        axes.set(xlim=(-106, 106), xticks=(-100, 0, 100), xlabel="← better · points · worse →")

    note = f"The first {MOST_ROWS} of {len(rows)} rows." if len(rows) > MOST_ROWS else ""
    return Plot(title, draw(paint, rows_height(len(shown))), note)
