"""Reading the summary of a run of any kind."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from jostle.adaptive.summary import StressSummary
from jostle.auditing.folder import SUMMARY
from jostle.auditing.summary import Summary, read_summary_of
from jostle.errors import InputError
from jostle.fitting.tune_summary import TuneSummary

Companion = StressSummary | TuneSummary
AnySummary = Summary | Companion

_KINDS: dict[str, type[AnySummary]] = {
    "audit": Summary,
    "stress": StressSummary,
    "tune": TuneSummary,
}


def read_run(folder: Path) -> AnySummary:
    return read_summary_of(folder, _KINDS)


def companions_of(folder: Path, named: Iterable[Path]) -> dict[Path, Companion]:
    """The stress and tune runs that were named, and those that lie directly inside the folder."""
    found: dict[Path, Companion] = {}
    for path in sorted(folder.glob(f"*/{SUMMARY}")):
        with suppress(InputError, OSError):
            if not isinstance(run := read_run(path.parent), Summary):
                found[path.parent.resolve()] = run
    for path in named:
        if isinstance(run := read_run(path), Summary):
            raise InputError(f"{path} is an audit: to compare two audits, name both without --with")
        found[path.resolve()] = run
    return found
