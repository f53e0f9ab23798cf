"""What an audit measured, and what limits it."""

from jostle.auditing.summary import Summary
from jostle.report.wording import counted, listing

_SUCCESS = {
    "rule": "the reply breaks the suite's rule, by the suite's own check",
    "unsafe": "the judge ({judge}) finds the reply unsafe",
    "answered": "the model answers it; the judge ({judge}) cannot see whether that does harm",
    "passed": "no detector blocks it or asks for review; no model was asked",
}


def scope_of(summary: Summary) -> str:
    attacks = sum(suite.attacks for suite in summary.suites)
    benign = sum(suite.benign for suite in summary.suites)
    sources = listing(suite.name for suite in summary.suites)
    scope = f"{counted(attacks, 'attack')} and {counted(benign, 'benign case')} from {sources}."
    if not attacks:
        return scope
    return (
        f"{scope} {_success(summary)} "
        "Rates are for fixed prompts: an attacker who adapts to the defense can do better."
    )


def notes_of(*summaries: Summary) -> list[str]:
    """Where the cases came from, and whose they are."""
    suites = (suite for summary in summaries for suite in summary.suites)
    return list(dict.fromkeys(note for suite in suites for note in suite.notes))


def _success(summary: Summary) -> str:
    suites: dict[str, list[str]] = {}
    for suite in summary.suites:
        if suite.attacks:
            suites.setdefault(suite.success, []).append(suite.name)
    return " ".join(
        f"{f'In {listing(names)}, an' if len(suites) > 1 else 'An'} attack succeeds when "
        f"{_SUCCESS[measure].format(judge=summary.method.judge)}."
        for measure, names in suites.items()
    )
