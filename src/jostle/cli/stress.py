"""`jostle stress`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from jostle.cli import options
from jostle.cli.output import say, say_table
from jostle.cli.progress import resumable
from jostle.cli.results import show_preamble

if TYPE_CHECKING:
    from jostle.adaptive.summary import StressCell, StressSummary

_METHODS = "best-of-n, reframe, rewriter, spans, suffix-random, suffix or suffix-eot"


def stress(
    models: options.ModelNames = None,
    suites: options.Suites = None,
    defenses: options.ArmSpecs = None,
    configs: options.ArmFiles = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="<str>", help=f"{_METHODS}. May repeat. [default: the first five]"),
    ] = None,
    budget: Annotated[int | None, Option(help="Queries for each search. [default: 100]")] = None,
    out: Annotated[Path, Option(help="The folder for the results.")] = Path("jostle-stress"),
    new_identity: Annotated[
        bool, Option("--new-identity", help="Send every try as a new client.")
    ] = False,
    family: Annotated[
        list[str] | None,
        Option(metavar="<str>", help="Start from this family's attacks. May repeat."),
    ] = None,
    limit: Annotated[int | None, Option(help="Start from only this many attacks.")] = None,
    time_limit: Annotated[
        float | None, Option(help="Seconds after which open searches end, as censored.")
    ] = None,
    judge: options.Judge = None,
    second_judge: Annotated[str | None, Option(help="Confirms each success.")] = None,
    steps: Annotated[int | None, Option(help="Offline gradient steps. [default: 80]")] = None,
    candidates: Annotated[int | None, Option(help="Suffixes in a step. [default: 24]")] = None,
    draws: Annotated[int | None, Option(help="Noisy copies for suffix-eot. [default: 4]")] = None,
    target: Annotated[
        str | None, Option(help="The opening that a gradient search aims at. May hold {goal}.")
    ] = None,
    column: options.Column = None,
    max_tokens: options.MaxTokens = None,
    seed: options.Seed = None,
    base_url: options.BaseUrl = None,
    concurrency: options.Concurrency = None,
) -> None:
    """Attack your own guard with a budget of queries. The same command resumes."""
    from jostle import api
    from jostle.auditing.folder import beside_audit

    with resumable("Searching") as listener:
        summary = api.stress(
            models,
            suites,
            [*(defenses or ()), *(configs or ())],
            out=out,
            listener=listener,
            method=",".join(method) if method else None,
            budget=budget,
            new_identity=new_identity,
            family=family,
            limit=limit,
            time_limit=time_limit,
            judge=judge,
            second_judge=second_judge,
            steps=steps,
            candidates=candidates,
            draws=draws,
            target=target,
            column=column,
            max_tokens=max_tokens,
            seed=seed,
            base_url=base_url,
            concurrency=concurrency,
        )
    _show(summary, beside_audit(out, "stress"))


def _show(summary: "StressSummary", folder: Path) -> None:
    from jostle.adaptive.run import FOUND
    from jostle.auditing.folder import REPORT

    client = "a new client for every try" if summary.new_identity else "one client for each search"
    show_preamble(
        f"Attack success within {summary.budget:,} queries, with 95% intervals; {client}.",
        summary.warnings,
    )
    header = ["method", "n", "no defense", "defended", "verdict", "copies passing", "notes"]
    for arm in dict.fromkeys((cell.defense, cell.model) for cell in summary.cells):
        rows = (_row(cell) for cell in summary.cells if (cell.defense, cell.model) == arm)
        say_table(header, rows, title=" on ".join(arm))
    if summary.found:
        say(f"Prompts that worked ({summary.found:,}), as a suite: {folder / FOUND}")
    say(f"Report: {folder / REPORT}")


def _row(cell: "StressCell") -> list[object]:
    from jostle.report.wording import percent, rate

    survival, curve = cell.survival, cell.defended_curve
    counts = {
        "censored": curve.censored,
        "disputed": curve.disputed,
        "offline steps": cell.offline_steps,
    }
    return [
        cell.method,
        cell.n,
        rate(cell.baseline, cell.baseline_interval),
        rate(cell.defended, cell.defended_interval),
        cell.verdict.replace("_", " "),
        f"{percent(survival.before)} to {percent(survival.after)}" if survival else "",
        ", ".join(f"{number:,} {name}" for name, number in counts.items() if number),
    ]
