"""Inline SVG from matplotlib: sized for a phone, and told apart by shape as well as colour."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from io import StringIO
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from jostle.report.wording import clipped, one_line

# Okabe and Ito's palette.
BLUE, ORANGE, GREEN, PURPLE, SKY, GREY = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#666",
)
MOST_POINTS = 60
"""In one row or line of a plot."""

_WIDTH = 4.0
_LONGEST_LABEL = 22
_SERIES = list(zip((BLUE, ORANGE, GREEN, PURPLE, SKY, GREY), "os^Dvx", strict=True))
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "jostle",
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.markersize": 5,
}
# A page has one style sheet, and may use an id once.
_NOT_FOR_A_PAGE = re.compile(
    r'<style.*?</style>|<metadata>.*?</metadata>|(?<=<g) id="\w+\.?\w*"', re.S
)


def draw(paint: Callable[[Axes], None], height: float = 2.8) -> str:
    with rc_context(_STYLE), warnings.catch_warnings():
        # The browser sets the text, in its own fonts.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(figsize=(_WIDTH, height), layout="constrained")
        paint(figure.add_subplot())
        figure.savefig(file := StringIO(), format="svg")
    svg = file.getvalue()
    return _NOT_FOR_A_PAGE.sub("", svg[svg.index("<svg") :])


def rows_height(rows: int) -> float:
    return 0.9 + 0.27 * rows


def legend_height(entries: int) -> float:
    return 2.7 + 0.1 * entries


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y", color="#eee")
    axes.set_axisbelow(True)


def share_axis(axes: Axes, which: str, title: str) -> None:
    axes.set(**{f"{which}lim": (-0.04, 1.04), f"{which}label": title})
    (axes.xaxis if which == "x" else axes.yaxis).set_major_formatter(PercentFormatter(1))
    axes.set(**{f"{which}ticks": (0, 0.5, 1) if which == "x" else (0, 0.25, 0.5, 0.75, 1)})


def series(index: int) -> dict[str, Any]:
    colour, marker = _SERIES[index % len(_SERIES)]
    return {"color": colour, "marker": marker, "linestyle": "-" if index < len(_SERIES) else ":"}


def legend(axes: Axes, handles: Mapping[str, Any]) -> None:
    """Below the plot. What was not drawn has no handle, and is left out."""
    drawn = {name: handle for name, handle in handles.items() if handle}
    # The space keeps matplotlib from hiding a name that starts with an underscore.
    labels = [f" {label(name)}" for name in drawn]
    if drawn:
        axes.figure.legend(drawn.values(), labels, loc="outside lower center", ncols=2)


def label(text: str) -> str:
    return clipped(one_line(text), _LONGEST_LABEL)


def thinned(values: Sequence[Any], most: int = MOST_POINTS) -> list[Any]:
    """Evenly spaced values, with the first and the last."""
    if len(values) <= most:
        return list(values)
    return [values[round(step * (len(values) - 1) / (most - 1))] for step in range(most)]
