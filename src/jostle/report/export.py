"""A summary's tables as CSV files, with every figure unrounded."""

from collections.abc import Iterator
from pathlib import Path
from typing import get_args, get_origin

from pydantic import BaseModel

from jostle.report.spreadsheet import write_csv
from jostle.stats.intervals import Interval


def write_tables(summary: BaseModel, folder: Path) -> None:
    """One file for each kind of row, with the same columns whatever the run held."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, field in type(summary).model_fields.items():
        if kind := _model_in(field.annotation):
            value = getattr(summary, name)
            rows = value if isinstance(value, list) else filter(None, [value])
            header = [column for column, _ in _columns(kind, None)]
            cells = ([cell for _, cell in _columns(kind, row)] for row in rows)
            write_csv(folder / f"{name}.csv", header, cells)


def _columns(kind: type[BaseModel], row: object, prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, field in kind.model_fields.items():
        column, value = prefix + name, getattr(row, name, None)
        if get_origin(field.annotation) in (list, dict):
            continue
        if Interval in (field.annotation, *get_args(field.annotation)):
            yield from ((f"{column}_{end}", getattr(value, end, None)) for end in Interval._fields)
        elif inner := _model_in(field.annotation):
            yield from _columns(inner, value, f"{column}_")
        else:
            yield column, value


def _model_in(annotation: object) -> type[BaseModel] | None:
    """The model in `Model`, `list[Model]` or `Model | None`."""
    kinds = get_args(annotation) or (annotation,)
    return next((k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), None)
