"""The `jostle` command.

A command's file imports only typer and `cli` modules at its top, and the rest inside the command,
so that `--help` stays quick.
"""

import sys
from typing import Annotated

import typer

from jostle import __version__
from jostle.cli.calc import calc
from jostle.cli.check import check
from jostle.cli.judge import judge
from jostle.cli.output import fail
from jostle.cli.suite import suite
from jostle.errors import JostleError

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)

app.command()(check)
app.command()(judge)
app.command()(suite)
app.add_typer(calc, name="calc")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"jostle {__version__}")
        raise typer.Exit


@app.callback()
def _jostle(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Guard a local LLM against jailbreaks, and audit whether each defense works."""


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="jostle")
    except JostleError as error:
        fail(str(error))
        sys.exit(2)
    except OSError as error:
        fail(f"{error.strerror or error}: {error.filename}" if error.filename else str(error))
        sys.exit(2)
