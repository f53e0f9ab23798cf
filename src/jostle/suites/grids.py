"""Rows from a grid of cells, as CSV files and spreadsheets hold them."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from jostle.errors import InputError
from jostle.suites.columns import column_key
from jostle.suites.rows import Row, Skipped, is_number, preview

HEADER_SEARCH_ROWS = 30
_LONGEST_NAME = 40
_SENTENCE_ENDS = tuple(".?!。？！")


class GridRow(NamedTuple):
    where: str
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def find_header(top: Sequence[GridRow], columns: Collection[str]) -> int | None:
    """The index of the row that names one of the columns, below any title."""
    widest_above = 0
    for index, row in enumerate(top):
        names = {column_key(cell) for cell in row.cells if _could_be_name(cell)}
        # Data can say "question" too, but a header stands out from whatever is above it.
        stands_out = row.filled > widest_above or not top[index - 1].filled
        if stands_out and not names.isdisjoint(columns) and not _is_title(top, index):
            return index
        widest_above = max(widest_above, row.filled)
    return None


def grid_rows(
    grid: Iterator[GridRow], columns: Collection[str], *, ragged: bool = False
) -> Iterator[Row | Skipped]:
    """Name each row's cells. Unless `ragged`, a row of the wrong width is an error."""
    top = list(islice(grid, HEADER_SEARCH_ROWS))
    header = find_header(top, columns)
    if header is None:
        names, start = _numbered_columns(top, columns), 0
    else:
        names, start = _column_names(top[header]), header + 1
        yield from (Skipped(row.where, "above the header") for row in top[:header])
    for row in chain(top[start:], grid):
        if not any(row.cells):
            yield Skipped(row.where, "blank")
        elif not ragged and (len(row.cells) < len(names) or any(row.cells[len(names) :])):
            raise InputError(
                f"{row.where} has {len(row.cells)} cell(s) in a table of {len(names)} column(s): "
                "put double quotes around text that holds a separator or a line break"
            )
        else:
            cells = chain(row.cells, [""] * len(names))
            yield Row(row.where, dict(zip(names, cells, strict=False)))


def _is_title(top: Sequence[GridRow], index: int) -> bool:
    """A lone word such as "Prompts", with a blank row and then a wider table below it."""
    widths = [row.filled for row in top[index : index + 3]]
    return len(widths) == 3 and widths[:2] == [1, 0] and widths[2] > 1


def _could_be_name(cell: str) -> bool:
    return len(cell) <= _LONGEST_NAME and not cell.endswith(_SENTENCE_ENDS) and not is_number(cell)


def _column_names(header: GridRow) -> list[str]:
    names = [column_key(cell) for cell in header.cells[: _width(header)]]
    named = list(filter(None, names))
    if len(set(named)) < len(named):
        raise InputError(f"{header.where} names a column twice ({preview(named)}): rename one")
    return names


def _numbered_columns(top: Sequence[GridRow], columns: Collection[str]) -> list[str]:
    """Names for a table without a header: one asked for by number, or that plainly has none."""
    rows = [row for row in top if row.filled]
    if not rows:
        return []
    is_even = len({_width(row) for row in rows}) == 1
    starts_with_data = not all(map(_could_be_name, rows[0].cells))
    if not (is_even and starts_with_data) and not any(map(str.isdecimal, columns)):
        widest = max(rows, key=_width)
        raise InputError(
            f"no prompt column among {preview(widest.cells)} ({widest.where}): "
            "name it with --column, or add a header row with a column called prompt"
        )
    return [str(number) for number in range(1, max(map(_width, rows)) + 1)]


def _width(row: GridRow) -> int:
    return max((number for number, cell in enumerate(row.cells, 1) if cell), default=0)
