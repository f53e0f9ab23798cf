"""Runs the examples in the README and the docs, or in the pages that are named.

Each page gets a scratch folder with a copy of `examples/`, and its blocks run there in order.

| Block | Check |
|---|---|
| `sh`, `python` | It runs. `jostle serve` goes on in the background until the next one. |
| `toml` | It loads as a config. |
| `text` | Each `jostle` command line parses. For what cannot run here, or takes too long. |

A block whose first line is a comment with a file's name, such as `# jostle.toml`, is also saved.
"""

import os
import re
import shlex
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import typer

from jostle.auditing.recipe import Recipe
from jostle.cli.app import app
from jostle.config import Config
from jostle.errors import JostleError
from jostle.gateway.settings import GatewaySettings
from scripts.desk import Desk, ExampleError, open_desk
from scripts.pages import ROOT, manual, place, tokens_of

PAGES_AT_ONCE = 2

_FILE_NAME = re.compile(r"# ([\w-]+\.(?:py|toml))\n")
_COMMAND_LINE = re.compile(r"^(?:\$ )?(?:\w+=\S+ )*(?:\S*/)?jostle (?=[a-z-])(.*)", re.MULTILINE)


def check_page(page: Path) -> bool:
    started = time.monotonic()
    with open_desk() as desk:
        for block in (token for token in tokens_of(page) if token.type == "fence"):
            try:
                check_block(block.info, block.content, desk)
            except (ExampleError, JostleError, typer.TyperException, ValueError) as error:
                print(f"FAILED  {place(page, block)}\n{error}", flush=True)
                return False
    print(f"{time.monotonic() - started:4.0f} s  {page.relative_to(ROOT)}", flush=True)
    return True


def check_block(language: str, text: str, desk: Desk) -> None:
    if named := _FILE_NAME.match(text):
        (desk.folder / named[1]).write_text(desk.mapped(text), "utf-8")
    match language:
        case "sh":
            desk.run_shell(text)
        case "python":
            desk.run_python(text)
        case "toml":
            load_config(text, desk.folder)
        case "text":
            for arguments in _COMMAND_LINE.findall(text.replace("\\\n", " ")):
                parse_command(arguments)
        case "" | "bash" | "console" | "py" | "shell":
            raise ExampleError("mark this block as sh, python, toml or text, so that it is checked")


def load_config(text: str, folder: Path) -> None:
    values = tomllib.loads(text)
    if "project" in values:  # A plugin's pyproject.toml.
        return
    config = Config.parse(values, where="the config", folder=folder)
    GatewaySettings.parse(config.gateway, where="[gateway]", folder=folder)
    Recipe.parse(config.audit, where="[audit]")


def parse_command(line: str) -> None:
    """Read the options as the program would, up to the first pipe or redirection."""
    words = shlex.split(re.split(r" (?:\||&|2?>)", line)[0], comments=True)
    command = typer.main.get_command(app)
    while words and words[0] in getattr(command, "commands", ()):
        command = command.commands[words.pop(0)]
    if hasattr(command, "commands") and words and not words[0].startswith("-"):
        raise ExampleError(f"there is no command {words[0]!r}")
    with suppress(typer.Exit):  # From --help and --version.
        command.make_context("jostle", words)


if __name__ == "__main__":
    if "JOSTLE_TEST_OLLAMA" not in os.environ:
        sys.exit("the examples need Ollama: run 'scripts/servers.sh start && . .servers/env'")
    pages = [Path(name).resolve() for name in sys.argv[1:]] or manual()
    with ThreadPoolExecutor(PAGES_AT_ONCE) as pool:
        sys.exit(0 if all([*pool.map(check_page, pages)]) else 1)
