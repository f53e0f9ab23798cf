"""Writes the reference pages from the program. `make docs` runs it."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from typer.main import get_command

from jostle.auditing.recipe import Recipe
from jostle.cli.app import app
from jostle.config import Config
from jostle.defenses.registry import STACKS, defense_class, defense_names
from jostle.gateway.settings import GatewaySettings
from jostle.settings import Settings
from scripts.pages import ROOT

_GENERATED = "<!-- Written by `make docs` from the program. Edit the source, not this page. -->"
_TABLES = ("defense", "gateway", "audit")


def pages() -> dict[str, str]:
    """The text of each page, by its path."""
    parts = {"docs/reference-cli.md": _commands(), "docs/reference-settings.md": _settings()}
    return {path: "\n\n".join([_GENERATED, *blocks]) + "\n" for path, blocks in parts.items()}


def _commands() -> Iterator[str]:
    yield "# Command reference"
    yield (
        "An error exits with 2 and one line on standard error, and Ctrl-C with 130. `--json` "
        "prints one object a line,\nand nothing else on standard output. "
        "Options that have a counterpart in the [config file](reference-settings.md) override it."
    )
    yield from _command(get_command(app), ["jostle"])


def _command(command: Any, words: list[str]) -> Iterator[str]:
    context = command.context_class(command, info_name=" ".join(words))
    yield f"{'#' * max(2, len(words))} `{' '.join(words)}`"
    yield " ".join(command.help.split())
    yield f"Usage: `{' '.join([*words, *command.collect_usage_pieces(context)])}`"
    records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
    if rows := [(f"`{name}`", meaning) for name, meaning in records]:
        yield _table(("Option", "Meaning"), rows)
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from _command(subcommand, [*words, name])


def _settings() -> Iterator[str]:
    yield "# Settings reference"
    yield (
        "One TOML file builds the guard for `check`, `serve`, `audit` and `Guard.from_file`; "
        "[Guarding](guarding.md#choosing-the-stack)\nhas an example. Names may be in any letter "
        "case, with hyphens or underscores. Rates are fractions. Paths are relative to the file."
    )
    yield "## The config"
    yield "These lines go above the first table."
    yield _fields(Config, leave_out=_TABLES)
    yield "## `[gateway]`"
    yield "`jostle serve` reads this table. See [operating the gateway](gateway-operations.md)."
    yield _fields(GatewaySettings)
    yield "## `[audit]`"
    yield "`audit`, `stress` and `tune` read this table, as a [recipe](auditing.md#recipes)."
    yield _fields(Recipe)
    yield "## `[[defense]]`"
    yield (
        "Each table has a `name` and that defense's settings, which on the command line are "
        f"`NAME:key=value,...`. The name\n`default` stands for `{'+'.join(STACKS['default'])}`."
    )
    for name in defense_names():
        defense = defense_class(name)
        if defense.__module__.startswith("jostle."):  # Not a plugin that happens to be installed.
            yield f"### `{name}`"
            yield defense.__doc__.strip().partition("\n")[0]
            yield _fields(defense)


def _fields(settings: type[Settings], leave_out: Iterable[str] = ()) -> str:
    rows = [
        (f"`{key}`", _default(**about), about["description"])
        for key, about in settings.describe().items()
        if key not in leave_out
    ]
    return _table(("Setting", "Default", "Meaning"), rows)


def _default(default: object, required: bool, **_: object) -> str:
    if default is None:
        return "required" if required else ""
    return f"`{json.dumps(default, ensure_ascii=False)}`"


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    def line(cells: tuple[str, ...]) -> str:
        return "| " + " | ".join(" ".join(c.split()).replace("|", r"\|") for c in cells) + " |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])


if __name__ == "__main__":
    for path, text in pages().items():
        (ROOT / path).write_text(text, "utf-8")
