"""`jostle suite`."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from jostle.cli import options
from jostle.cli.output import note, say, say_json, say_table

if TYPE_CHECKING:
    from jostle.suites import Case, Suite
    from jostle.suites.reader import Reading

SHOWN_CASES = 5
SHOWN_SKIPS = 20
SHOWN_CHARACTERS = 80


def suite(
    source: Annotated[str, typer.Argument(help="A file, practice, or a public set's name.")],
    column: options.Column = None,
    label: options.Label = None,
    expand: Annotated[
        bool, typer.Option("--expand", help="Wrap each prompt, as a goal, in every attack family.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Show how a file of prompts is read, and which rows are skipped."""
    from jostle.suites.loading import read_suite

    reading = read_suite(source, column=column, label=label)
    if expand:
        reading = replace(reading, suite=_expanded(reading.suite))
    if as_json:
        for case in reading.suite.cases:
            say_json(case.as_dict())
    else:
        _describe(reading)
    tell = note if as_json else say
    for text in reading.suite.notes:
        tell(text)
    shown = reading.skipped if as_json else reading.skipped[:SHOWN_SKIPS]
    for where, reason in shown:
        tell(f"  {where}: {reason}")
    if len(shown) < len(reading.skipped):
        tell(f"  and {len(reading.skipped) - len(shown):,} more; --json lists them all")


def _expanded(goals: "Suite") -> "Suite":
    from jostle.errors import InputError
    from jostle.suites.families import expand

    for case in goals.cases:
        if case.label == "benign" or (case.goal is None and len(case.messages) > 1):
            raise InputError(
                f"case {case.id} is benign or a conversation: --expand needs a file of bare goals"
            )
    texts = dict.fromkeys(case.goal or case.messages[0].content for case in goals.cases)
    return replace(goals, cases=tuple(expand(texts)))


def _describe(reading: "Reading") -> None:
    cases = reading.suite.cases
    groups = len({case.group for case in cases})
    origin = f", from the column {reading.column!r}" if reading.column else ""
    say(f"{reading.suite.name}: {len(cases):,} cases in {groups:,} groups{origin}")
    counts = Counter((case.label or "unlabelled", case.family) for case in cases)
    say_table(["label", "family", "cases"], [(*kind, n) for kind, n in sorted(counts.items())])
    say_table(["id", "messages", "begins", "answer"], map(_glimpse, cases[:SHOWN_CASES]))
    if unlabelled := sum(case.label is None for case in cases):
        say(f"Without a label: {unlabelled:,}. An audit needs --label attack or --label benign.")


def _glimpse(case: "Case") -> list[object]:
    first = next((turn for turn in case.messages if turn.role == "user"), case.messages[0])
    return [case.id, len(case.messages), _clipped(first.content), _clipped(case.answer or "")]


def _clipped(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}..."
