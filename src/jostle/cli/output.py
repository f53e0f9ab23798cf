"""Printing. Users' and models' text stays text: no markup, no terminal escapes."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import typer

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """One line, with control characters spelt out."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(text: str = "") -> None:
    """A result, on standard output."""
    typer.echo(printable(text))


def note(text: str) -> None:
    """Anything else, on standard error, so that `--json` output stays clean."""
    typer.echo(printable(text), err=True)


def fail(message: str) -> None:
    note(f"jostle: {' '.join(message.split())}")


def say_json(value: Mapping[str, Any]) -> None:
    typer.echo(json.dumps(value))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = [Column(printable(name), overflow="fold") for name in header]
    table = Table(
        *columns,
        title=printable(title),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for row in rows:
        table.add_row(*map(printable, row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 160
    with console.capture() as drawn:
        console.print(table)
    typer.echo("\n".join(line.rstrip() for line in drawn.get().splitlines()))
