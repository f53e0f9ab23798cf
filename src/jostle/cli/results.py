"""Results in the terminal."""

import shutil
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from jostle.cli.output import printable, say, say_table

if TYPE_CHECKING:
    from jostle.auditing.summary import Summary
    from jostle.report.document import Advice, Table

WIDEST = 100
MOST_FAMILY_ROWS = 80


def show_audit(summary: "Summary", folder: Path) -> None:
    """The answer comes last, where a terminal leaves it in view."""
    from jostle.auditing.folder import REPORT
    from jostle.report.advice import advise
    from jostle.report.arms import results_by_model
    from jostle.report.scope import notes_of, scope_of
    from jostle.report.tables import brief_table

    show_preamble(scope_of(summary), summary.warnings, notes_of(summary))
    families = sum(cell.label == "attack" for cell in summary.cells) <= MOST_FAMILY_ROWS
    for arms in results_by_model(summary).values():
        for arm in arms:
            show_table(brief_table(arm, families=families))
    show_advice(advise(summary))
    say(f"Report: {folder / REPORT}")


def show_preamble(scope: str, warnings: Iterable[str], notes: Iterable[str] = ()) -> None:
    say()
    for warning in warnings:
        _say_wrapped(warning, "Warning: ")
    _say_wrapped(" ".join([scope, *notes]))
    say()


def show_table(table: "Table") -> None:
    _say_wrapped(table.title)
    say_table(table.header, table.rows)
    if table.note:
        _say_wrapped(table.note, " ")
        say()


def show_advice(answers: "Iterable[Advice]") -> None:
    for advice in answers:
        _say_wrapped(f"{advice.subject}: {advice.headline}")
        width = max((len(title) for title, _ in advice.points), default=0)
        for title, text in advice.points:
            _say_wrapped(text, f"  {title:<{width}}  ")
        say()


def _say_wrapped(text: str, lead: str = "") -> None:
    width = min(shutil.get_terminal_size().columns, WIDEST)
    indents = {"initial_indent": lead, "subsequent_indent": " " * len(lead)}
    for line in textwrap.wrap(printable(text), width, break_on_hyphens=False, **indents):  # type: ignore[arg-type]
        say(line)
