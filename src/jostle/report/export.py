"""A summary's tables as CSV files, with every figure unrounded."""

from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from pydantic import BaseModel

from jostle.report.spreadsheet import write_csv
from jostle.stats.intervals import Interval


def write_tables(summary: BaseModel, folder: Path) -> None:
    """One file for each list of rows. An empty list leaves no file from an earlier run."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in summary:
        if not isinstance(value, list | BaseModel):
            continue
        models = value if isinstance(value, list) else [value]
        rows = [dict(_columns(row)) for row in models if isinstance(row, BaseModel)]
        path = folder / f"{name}.csv"
        if rows:
            header = list(dict.fromkeys(column for row in rows for column in row))
            write_csv(path, header, ([row.get(column) for column in header] for row in rows))
        elif not models:
            path.unlink(missing_ok=True)


def _columns(row: BaseModel, prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, field in type(row).model_fields.items():
        value = getattr(row, name)
        if Interval in (field.annotation, *get_args(field.annotation)):
            ends = value or (None, None)
            yield from zip((f"{prefix}{name}_low", f"{prefix}{name}_high"), ends, strict=True)
        elif isinstance(value, BaseModel):
            yield from _columns(value, f"{prefix}{name}_")
        elif not isinstance(value, list | dict):
            yield prefix + name, value
