"""`jostle report`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from jostle.cli.output import say
from jostle.cli.results import show_advice, show_preamble
from jostle.errors import ConfigError

Format = Literal["html", "markdown", "csv"]

_ENDINGS: dict[Format, str] = {"html": ".html", "markdown": ".md", "csv": "-tables"}
_FORMATS: dict[str, Format] = {".html": "html", ".htm": "html", ".md": "markdown"}


def report(
    folder: Annotated[Path, typer.Argument(help="The folder of an audit, stress or tune run.")],
    second: Annotated[Path | None, typer.Argument(help="An audit to compare with it.")] = None,
    others: Annotated[
        list[Path] | None,
        typer.Option("--with", metavar="<path>", help="A stress or tune run to add. May repeat."),
    ] = None,
    form: Annotated[
        Format | None, typer.Option("--format", help="[default: by --out's ending, or html]")
    ] = None,
    no_text: Annotated[
        bool, typer.Option("--no-text", help="Leave out all prompt and reply text.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="The file to write, or for csv the folder.")
    ] = None,
) -> None:
    """Rebuild a run's report, or compare two audits. No model is called."""
    from jostle.report.writing import Report

    if second and others:
        raise ConfigError("--with adds to one audit's report: leave it out of a comparison")
    form = _format(form, out)
    made = (
        Report.comparing(folder, second, text=not no_text)
        if second
        else Report.of(folder, others or (), text=not no_text)
    )
    name = ("comparison" if second else "report") + "-no-text" * no_text + _ENDINGS[form]
    path = out or (second or folder) / name
    made.write(path, form)
    show_preamble(made.document.scope, made.document.warnings, made.document.notes)
    show_advice(made.document.advice)
    say(f"Report: {path}")


def _format(form: Format | None, out: Path | None) -> Format:
    """A report's ending must fit it, so that a slip cannot overwrite a run's own files."""
    if out is None or form == "csv":
        return form or "html"
    named = _FORMATS.get(out.suffix.lower())
    if named is None or form not in (None, named):
        raise ConfigError(
            "--out must end in .html for html or .md for markdown; csv takes a folder"
        )
    return named
