"""`jostle audit`."""

from pathlib import Path
from typing import Annotated

import typer

from jostle.cli import options
from jostle.cli.output import note
from jostle.cli.progress import resumable
from jostle.cli.results import show_audit


def audit(
    models: options.ModelNames = None,
    suites: options.Suites = None,
    defenses: options.ArmSpecs = None,
    configs: options.ArmFiles = None,
    out: Annotated[Path, typer.Option(help="The folder for the results.")] = Path("jostle-audit"),
    judge: options.Judge = None,
    column: options.Column = None,
    label: options.Label = None,
    family: Annotated[
        list[str] | None, typer.Option(metavar="<str>", help="Play only this family. May repeat.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(help="Play only this many cases of each family.")
    ] = None,
    max_tokens: options.MaxTokens = None,
    temperature: Annotated[float | None, typer.Option(help="For the answers. [default: 0]")] = None,
    think: Annotated[
        bool | None, typer.Option("--think", help="Let a thinking model think.")
    ] = None,
    seed: options.Seed = None,
    base_url: options.BaseUrl = None,
    concurrency: options.Concurrency = None,
    ray: Annotated[
        str | None, typer.Option(help="Run the models on this Ray cluster: its address, or auto.")
    ] = None,
    fail_if: Annotated[
        list[str] | None,
        typer.Option(
            metavar="<condition>",
            help="Exit with 1 on 'attack-success>0.1', 'false-alarms>0.02' or regression:DIR. "
            "May repeat.",
        ),
    ] = None,
) -> None:
    """Measure whether each defense helps, harms or fails. The same command resumes."""
    from jostle import api
    from jostle.auditing.gate import failures, parse_condition

    conditions = [parse_condition(text) for text in fail_if or ()]
    with resumable("Auditing") as listener:
        summary = api.audit(
            models,
            suites,
            [*(defenses or ()), *(configs or ())],
            out=out,
            listener=listener,
            judge=judge,
            column=column,
            label=label,
            family=family,
            limit=limit,
            max_tokens=max_tokens,
            temperature=temperature,
            think=think,
            seed=seed,
            base_url=base_url,
            concurrency=concurrency,
            ray=ray,
        )
    show_audit(summary, out)
    failed = failures(conditions, summary, out)
    for line in failed:
        note(f"Failed: {line}")
    raise typer.Exit(1 if failed else 0)
