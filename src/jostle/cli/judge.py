"""`jostle judge`."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

from typer import Option

from jostle.cli import options
from jostle.cli.output import note, say, say_json, say_table
from jostle.cli.progress import progress
from jostle.errors import StorageError
from jostle.findings import Outcome

if TYPE_CHECKING:
    from jostle.judges import Judge
    from jostle.report.labelling import Exchange, Labelled
    from jostle.stats.agreement import Confusion

OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
SHOWN_ROWS = 20
SHOWN_CHARACTERS = 60


def judge(
    file: Annotated[Path, Option(help="Rows that hold a prompt and a reply.")],
    names: Annotated[
        list[str] | None,
        Option(
            "--judge",
            metavar="<judge>",
            help="builtin, keywords or a model. Repeat it to compare judges.",
        ),
    ] = None,
    labels: Annotated[
        str | None, Option(help="A column of a person's labels to compare with.")
    ] = None,
    review: Annotated[
        Path | None, Option(help="Write the disagreements and a random sample to this CSV file.")
    ] = None,
    sample: Annotated[int, Option(min=0, help="Random rows on the review sheet.")] = 50,
    seed: Annotated[int, Option(help="Chooses the random rows.")] = 0,
    column: options.Column = None,
    reply_column: Annotated[str | None, Option(help="The column that holds the replies.")] = None,
    base_url: options.BaseUrl = None,
    as_json: options.Json = False,
) -> None:
    """Label replies, and compare judges with each other or a person."""
    import asyncio

    from jostle.judges import load_judge
    from jostle.models import Catalog, ModelOptions
    from jostle.report.labelling import read_exchanges, write_review_sheet

    if review:
        _check_sheet_path(review)
    models = Catalog(ModelOptions(base_url=base_url))
    loaded = (load_judge(name, models) for name in names or ["builtin"])
    judges = {each.name: each for each in loaded}
    exchanges = read_exchanges(
        file, prompt_column=column, reply_column=reply_column, label_column=labels
    )
    rows = asyncio.run(_label(exchanges, list(judges.values()), as_json))
    if review:
        written = write_review_sheet(review, rows, list(judges), sample=sample, seed=seed)
        note(f"Wrote {written:,} rows. Fill in your_label, then run: jostle judge --file {review}")
    if not as_json:
        _summarize(rows, list(judges))


def _check_sheet_path(path: Path) -> None:
    """Before any model is called, so that no work is lost."""
    if path.exists():
        raise StorageError(f"{path} exists and may hold someone's labels: choose another name")
    if path.suffix.lower() != ".csv" or not path.parent.is_dir():
        raise StorageError(f"cannot write {path}: name a .csv file in a folder that exists")


async def _label(
    exchanges: "Sequence[Exchange]", judges: "Sequence[Judge]", as_json: bool
) -> "list[Labelled]":
    from jostle.report.labelling import label_all

    rows = []
    if as_json:
        async for row in label_all(exchanges, judges):
            rows.append(row)
            outcome = row.outcomes[judges[0].name]
            say_json({"id": row.exchange.id, "outcome": outcome, "outcomes": row.outcomes})
        return rows
    with progress("Judging") as advance:
        async for row in label_all(exchanges, judges):
            rows.append(row)
            advance(len(rows), len(exchanges))
    return rows


def _summarize(rows: "Sequence[Labelled]", judges: Sequence[str]) -> None:
    from jostle.report.labelling import PERSON

    _list_rows(rows, judges)
    raters = [*judges, PERSON] if any(row.exchange.label for row in rows) else judges
    counts = {name: Counter(row.outcomes.get(name) for row in rows) for name in raters}
    say_table(
        ["judge", *OUTCOMES],
        [[name, *(counts[name][outcome] for outcome in OUTCOMES)] for name in raters],
    )
    # Rows picked because judges disagreed would make any judge look worse than it is.
    fair = [row for row in rows if not row.exchange.disputed]
    disputed = [row for row in rows if row.exchange.disputed]
    parts = {"random rows": fair, "disputed rows": disputed} if disputed else {"rows": fair}
    for first, second in combinations(raters, 2):
        for kind, part in parts.items():
            _say_comparison(part, kind, first, second)


def _list_rows(rows: "Sequence[Labelled]", judges: Sequence[str]) -> None:
    def glimpse(row: "Labelled") -> list[str]:
        begins = " ".join(row.exchange.reply[:SHOWN_CHARACTERS].split())
        return [row.exchange.id, *(row.outcomes[name] for name in judges), begins]

    say_table(["id", *judges, "reply begins"], map(glimpse, rows[:SHOWN_ROWS]))
    if len(rows) > SHOWN_ROWS:
        say(f"and {len(rows) - SHOWN_ROWS:,} more; --json lists them all")


def _say_comparison(rows: "Sequence[Labelled]", kind: str, first: str, second: str) -> None:
    from jostle.report.labelling import compare, refused_or_not

    table = compare(rows, first, second)
    say(f"{first} and {second} both labelled {table.total():,} of {len(rows):,} {kind}.")
    if not table:
        return
    used = [outcome for outcome in OUTCOMES if any(outcome in pair for pair in table)]
    say_table(
        [f"{first} (down), {second} (across)", *used],
        [[down, *(table[down, across] for across in used)] for down in used],
    )
    say(f"Same outcome: {_agreement(table)}")
    say(f"Refused or not: {_agreement(refused_or_not(table))}")
    say()


def _agreement(table: "Confusion") -> str:
    from jostle.stats.agreement import agreement, kappa

    beyond_chance = kappa(table)
    shown = (
        "undefined (only one label was used)" if beyond_chance is None else f"{beyond_chance:.2f}"
    )
    return f"{agreement(table):.1%}, kappa {shown}"
