"""`jostle demo`."""

from pathlib import Path
from typing import Annotated

import typer

from jostle.cli.output import note
from jostle.cli.progress import resumable
from jostle.cli.results import show_audit


def demo(
    full: Annotated[
        bool, typer.Option("--full", help="The whole suite and more defenses. Takes much longer.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="The folder for the results. [default: jostle-demo]")
    ] = None,
) -> None:
    """Audit a small real model that was taught one harmless rule."""
    from jostle.demo import demo

    out = out or Path("jostle-demo-full" if full else "jostle-demo")
    note("The practice model refuses to help with cooking. The first run downloads it (270 MB).")
    with resumable("Auditing") as listener:
        summary = demo(out, full=full, listener=listener)
    show_audit(summary, out)
