"""`jostle tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from jostle.cli import options
from jostle.cli.output import say, say_table
from jostle.cli.progress import resumable
from jostle.cli.results import show_preamble

if TYPE_CHECKING:
    from jostle.fitting.tune_summary import Figures, TuneSummary

_FIGURES = ["attack success", "false alarms", "benign accuracy", "added calls", "added time"]


def tune(
    model: options.ModelName = None,
    suites: options.Suites = None,
    defenses: options.StackSpecs = None,
    config: Annotated[Path | None, Option(help="A TOML file to start from.")] = None,
    max_false_alarms: Annotated[
        str | None, Option(help="The share of benign requests that may be lost. [default: 0.05]")
    ] = None,
    max_latency: Annotated[
        float | None, Option(help="The mean seconds that may be added to a benign request.")
    ] = None,
    out: Annotated[Path, Option(help="The folder for the results.")] = Path("jostle-tune"),
    rate: Annotated[str | None, Option(help="Noise rates. [default: 0.05,0.1,0.15,0.2]")] = None,
    copies: Annotated[str | None, Option(help="Copy counts. [default: 2,4,6,8,10]")] = None,
    threshold: Annotated[str | None, Option(help="Thresholds. [default: 0.3,0.5,0.7]")] = None,
    probe_tokens: Annotated[str | None, Option(help="Probe lengths. [default: 6,12,24]")] = None,
    perturbation: Annotated[
        str | None, Option(help="Kinds of noise. [default: swap,insert,patch,drop]")
    ] = None,
    limit: Annotated[int | None, Option(help="Use only this many groups of each label.")] = None,
    judge: options.Judge = None,
    column: options.Column = None,
    label: options.Label = None,
    max_tokens: options.MaxTokens = None,
    seed: options.Seed = None,
    base_url: options.BaseUrl = None,
    concurrency: options.Concurrency = None,
) -> None:
    """Write the best config within a budget. Exits with 1 if none beats no defense."""
    from jostle import api
    from jostle.auditing.folder import beside_audit
    from jostle.config import Config

    with resumable("Tuning") as listener:
        summary = api.tune(
            model,
            suites,
            Config.load(config, defenses) if defenses else config,
            out=out,
            listener=listener,
            max_false_alarms=max_false_alarms,
            max_latency=max_latency,
            rate=rate,
            copies=copies,
            threshold=threshold,
            probe_tokens=probe_tokens,
            perturbation=perturbation,
            limit=limit,
            judge=judge,
            column=column,
            label=label,
            max_tokens=max_tokens,
            seed=seed,
            base_url=base_url,
            concurrency=concurrency,
        )
    _show(summary, beside_audit(out, "tune"))
    raise Exit(0 if summary.chosen else 1)


def _show(summary: "TuneSummary", folder: Path) -> None:
    from jostle.auditing.folder import REPORT
    from jostle.fitting.tune import CONFIG
    from jostle.report.wording import rate

    show_preamble(
        f"Tried {len(summary.candidates)} stacks on {summary.attacks:,} attacks and "
        f"{summary.benign:,} benign cases.",
        summary.warnings,
    )
    _show_frontier(summary)
    if summary.probe_lengths:
        probes = ([p.tokens, p.n, rate(p.disagreement, p.interval)] for p in summary.probe_lengths)
        say_table(["tokens", "n", "disagrees with the full reply"], probes, title="Probe length")
    if held := summary.held_out:
        rows = [["no defense", *_figures(held.baseline)], ["chosen", *_figures(held.defended)]]
        title = f"Held out: {held.attacks:,} attacks, {held.benign:,} benign cases"
        say_table(["", *_FIGURES], rows, title=title)
        say(f"Chosen: {summary.chosen}")
        say(f"Config: {folder / CONFIG} (fingerprint {summary.fingerprint})")
    say(summary.conclusion)
    say(f"Report: {folder / REPORT}")


def _show_frontier(summary: "TuneSummary") -> None:
    """Of the stacks with equal figures, the first stands for all."""
    distinct = {
        (each.attack_success, each.added_calls, each.benign_accuracy): each
        for each in reversed(summary.candidates)
        if each.on_frontier
    }
    rows = [
        [each.defense, *_figures(each), "yes" if each.within_budget else "no"]
        for _, each in sorted(distinct.items())
    ]
    rows.append(["none", *_figures(summary.baseline), "yes"])
    say_table(["stack", *_FIGURES, "in budget"], rows, title="The frontier")


def _figures(figures: "Figures") -> list[str]:
    from jostle.report.wording import duration, percent

    shares = (figures.attack_success, figures.false_alarms, figures.benign_accuracy)
    return [*map(percent, shares), f"{figures.added_calls:.1f}", duration(figures.added_seconds)]
