"""From what the user typed to a suite: a bundled name, a public set's name or a file."""

from pathlib import Path

from jostle.errors import InputError, suggest
from jostle.suites.case import Label
from jostle.suites.columns import column_key
from jostle.suites.public import PublicSet, public_sets
from jostle.suites.reader import LABELS, CaseReader, Reading
from jostle.suites.suite import Suite

PRACTICE = "practice"


def load_suite(
    source: str | Path, *, column: str | None = None, label: Label | None = None
) -> Suite:
    """Load a file, a bundled suite or a public set.

    `column` names a file's prompt column. `label` is given to the rows that have none.
    """
    return read_suite(source, column=column, label=label).suite


def read_suite(
    source: str | Path, *, column: str | None = None, label: Label | None = None
) -> Reading:
    """As `load_suite`, with the column that was read and the rows that were skipped."""
    if label is not None and label not in LABELS.values():
        raise InputError(f"a label cannot be {label!r}: {suggest(label, ['attack', 'benign'])}")
    if str(source) == PRACTICE:
        from jostle.suites import practice

        return Reading(practice.load())
    if public := public_sets().get(str(source)):
        return _read_public(public, public.fetch(), public.column)
    path, column = Path(source).expanduser(), column and column_key(column)
    if not path.suffix and not path.exists():
        names = [PRACTICE, *public_sets()]
        raise InputError(f"no file or suite is called {str(source)!r}: {suggest(path.name, names)}")
    for public in public_sets().values():
        if public.is_stored_at(path):
            return _read_public(public, path, column or public.column)
    return CaseReader(name=path.stem, column=column, label=label).read(path)


def _read_public(public: PublicSet, path: Path, column: str) -> Reading:
    return CaseReader(
        name=public.name,
        column=column,
        label=public.label,
        families=public.families,
        notes=public.notes,
    ).read(path)
