"""Showing how a long run is going: a bar in a terminal, and a line now and then in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

from jostle.cli.output import note

if TYPE_CHECKING:
    from jostle.auditing.run import Listener

SECONDS_BETWEEN_LINES = 15

Advance = Callable[[int, int], None]
"""Takes the work done and the total."""


@contextmanager
def progress(description: str) -> Iterator[Advance]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    if not console.is_terminal:
        yield _occasional_lines(description)
        return
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def resumable(description: str) -> Iterator["Listener"]:
    """Follows a run that stores its work as it goes, and says so after Ctrl-C."""
    from jostle.auditing.run import Listener

    try:
        with progress(description) as advance:
            yield Listener(note, advance)
    except KeyboardInterrupt:
        note("Stopped. Finished work is kept: the same command resumes.")
        raise


def _occasional_lines(description: str) -> Advance:
    last_line = monotonic()

    def advance(done: int, total: int) -> None:
        nonlocal last_line
        if (now := monotonic()) - last_line >= SECONDS_BETWEEN_LINES:
            last_line = now
            note(f"{description}: {done:,} of {total:,}")

    return advance
