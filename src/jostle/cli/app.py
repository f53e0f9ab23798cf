"""The `jostle` command.

A command's file imports only typer and `cli` modules at its top, and the rest inside the command,
so that `--help` stays quick.
"""

import sys
from typing import Annotated

import typer

from jostle.cli.audit import audit
from jostle.cli.calc import calc
from jostle.cli.check import check
from jostle.cli.defenses import defenses
from jostle.cli.demo import demo
from jostle.cli.doctor import doctor
from jostle.cli.fit import fit
from jostle.cli.judge import judge
from jostle.cli.output import fail
from jostle.cli.report import report
from jostle.cli.serve import serve
from jostle.cli.stress import stress
from jostle.cli.suite import suite
from jostle.cli.tune import tune
from jostle.errors import JostleError
from jostle.version import __version__

app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="New here? 'jostle demo' runs a whole audit, and 'jostle doctor' checks your server.",
)

app.command()(demo)
app.command()(check)
app.command()(serve)
app.command()(audit)
app.command()(stress)
app.command()(tune)
app.command()(fit)
app.command()(report)
app.command()(judge)
app.command()(suite)
app.command()(doctor)
app.command()(defenses)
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
    """Every error ends in one line, and exit code 2."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments in ([], ["calc"]):
        arguments = [*arguments, "--help"]
    try:
        sys.exit(app(arguments, prog_name="jostle", standalone_mode=False))
    except JostleError as error:
        fail(str(error))
    except typer.TyperException as error:
        fail(f"{error.format_message().removesuffix('.')} (see --help)")
    except OSError as error:
        fail(f"{error.strerror or error}: {error.filename}" if error.filename else str(error))
    sys.exit(2)
