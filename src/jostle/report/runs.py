"""Reading the summary of a run of any kind."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from jostle.adaptive.summary import StressSummary
from jostle.auditing.folder import SUMMARY
from jostle.auditing.summary import Summary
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
    path = folder / SUMMARY
    try:
        values = json.loads(path.read_bytes())
        kind = _KINDS[values["kind"]]
        if values["format_version"] > kind.model_fields["format_version"].default:
            raise InputError(f"{path} was written by a newer jostle: upgrade jostle")
        return kind.model_validate(values)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(
            f"{folder} holds no finished run: name the --out folder of an audit, stress or tune"
        ) from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path} is not a jostle summary: repeat the run to rewrite it") from None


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
