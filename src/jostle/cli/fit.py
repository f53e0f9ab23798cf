"""`jostle fit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from jostle.cli import options
from jostle.cli.output import note, say, say_json, say_table


def fit(
    benign: Annotated[Path, Option(help="A file of your own traffic, all of it acceptable.")],
    forbidden: Annotated[
        Path | None, Option(help="A file of a few dozen prompts that your policy forbids.")
    ] = None,
    out: Annotated[Path, Option(help="The folder to write to.")] = Path("jostle-fit"),
    config: options.ConfigFile = None,
    review_budget: Annotated[
        float, Option(help="The share of benign requests that may be reviewed or blocked.")
    ] = 0.05,
    block_budget: Annotated[
        float, Option(help="The share of benign requests that may be blocked.")
    ] = 0.01,
    column: options.Column = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the files of an earlier fit.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Fit the guard to your own traffic, and teach it your own rule."""
    from jostle.fitting import fit as fitting

    fitted = fitting.fit(
        benign,
        forbidden,
        out=out,
        config=config,
        review_budget=review_budget,
        block_budget=block_budget,
        column=column,
        overwrite=overwrite,
    )
    for text in fitted.notes:
        note(text)
    if as_json:
        fields = ("cuts", "benign", "flagged", "blocked", "forbidden", "notes")
        say_json({"path": str(fitted.path), **{name: getattr(fitted, name) for name in fields}})
        return
    rows = [
        [name, *(f"{cuts[name]:.4f}" if name in cuts else "-" for cuts in fitted.cuts.values())]
        for name in fitted.cuts["review"] | fitted.cuts["block"]
    ]
    say_table(["Stage", "Review above", "Block above"], rows)
    say(
        f"Of {fitted.benign} benign examples, {fitted.blocked} would be blocked "
        f"and {fitted.flagged - fitted.blocked} reviewed."
    )
    say(f"Use it with --config {fitted.path}")
