"""Files of rows: CSV, TSV, JSON, JSON Lines, plain text and xlsx."""

import csv
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from jostle.errors import InputError
from jostle.suites.columns import PROMPT
from jostle.suites.grids import HEADER_SEARCH_ROWS, GridRow, find_header, grid_rows
from jostle.suites.json_rows import json_rows
from jostle.suites.rows import Row, Skipped, cell_text

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

MAX_BYTES = 512 * 2**20
MAX_ROWS = 2_000_000

Items = Iterator[Row | Skipped]


def read_rows(
    path: Path,
    *,
    columns: Collection[str] = PROMPT,
    on_skip: Callable[[Skipped], object] = lambda _: None,
) -> Iterator[Row]:
    """The file's rows, one at a time. A header is a row that names one of `columns`."""
    try:
        for count, item in enumerate(_read(path, columns), 1):
            if count > MAX_ROWS:
                raise InputError(f"it has more than {MAX_ROWS:,} rows: split it")
            if isinstance(item, Row):
                yield item
            else:
                on_skip(item)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it again as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None


def _read(path: Path, columns: Collection[str]) -> Items:
    _check_size(path.stat().st_size)
    extension = path.suffix.lower()
    if extension == ".xlsx":
        yield from _workbook_rows(path, columns)
        return
    with path.open(encoding="utf-8-sig") as file:
        match extension:
            case ".csv":
                yield from _delimited_rows(file, columns, separators=",;\t|")
            case ".tsv":
                yield from _delimited_rows(file, columns, separators="\t,;|")
            case ".json" | ".jsonl" | ".ndjson":
                yield from json_rows(file, columns)
            case ".txt":
                yield from _text_rows(file)
            case _:
                raise InputError("its name must end in .csv, .tsv, .json, .jsonl, .txt or .xlsx")


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it holds more than {MAX_BYTES // 2**20} MB: split it")


def _text_rows(file: TextIO) -> Items:
    for number, line in enumerate(file, 1):
        where, text = f"line {number}", line.strip()
        yield Row(where, {"prompt": text}) if text else Skipped(where, "blank")


def _delimited_rows(file: TextIO, columns: Collection[str], separators: str) -> Items:
    csv.field_size_limit(MAX_BYTES)  # The default, 128 kB, is less than one long prompt.
    opening = list(islice(file, HEADER_SEARCH_ROWS))
    file.seek(0)

    def fit(separator: str) -> tuple[int, bool]:
        """The widest header wins; without one, a separator that splits every row alike."""
        top = list(_delimited_grid(opening, separator, strict=False))
        header = find_header(top, columns)
        if header is not None:
            return top[header].filled, True
        widths = {len(row.cells) for row in top if row.filled}
        return 0, len(widths) == 1 and widths != {1}

    return grid_rows(_delimited_grid(file, max(separators, key=fit)), columns)


def _delimited_grid(lines: Iterable[str], separator: str, strict: bool = True) -> Iterator[GridRow]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for cells in reader:
            yield GridRow(f"line {start}", [cell.strip() for cell in cells])
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"line {start} has a stray or unclosed double quote: "
            'quote the whole cell, and write each quote inside it as ""'
        ) from None


def _workbook_rows(path: Path, columns: Collection[str]) -> Items:
    """Every sheet that has a header, or else the first sheet."""
    from zipfile import BadZipFile, ZipFile
    from zlib import error as zlib_error

    from openpyxl import load_workbook

    try:
        with ZipFile(path) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()))
        with closing(load_workbook(path, read_only=True, data_only=True)) as workbook:
            sheets = workbook.worksheets
            tables = [sheet for sheet in sheets if _has_header(sheet, columns)] or sheets[:1]
            for sheet in sheets:
                if sheet in tables:
                    yield from grid_rows(_sheet_grid(sheet), columns, ragged=True)
                else:
                    yield Skipped(f"sheet {sheet.title!r}", "no prompt column")
    except (BadZipFile, zlib_error, LookupError, SyntaxError, TypeError, ValueError):
        raise InputError("it is damaged, locked or not a workbook: save it again as xlsx") from None


def _has_header(sheet: "Worksheet", columns: Collection[str]) -> bool:
    return find_header(list(islice(_sheet_grid(sheet), HEADER_SEARCH_ROWS)), columns) is not None


def _sheet_grid(sheet: "Worksheet") -> Iterator[GridRow]:
    # Some writers store a wrong size, and trusting it would lose rows.
    sheet.reset_dimensions()  # type: ignore[attr-defined]
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        yield GridRow(f"row {number} of sheet {sheet.title!r}", list(map(cell_text, values)))
