"""CSV that a spreadsheet opens as plain text, whatever users and models wrote."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from jostle.errors import StorageError

LONGEST_CELL = 32_000
"""Excel spills a cell of more than 32,767 characters into the next row."""

# Text that starts with the escape is escaped too, so that reading it back is exact.
_NEEDS_ESCAPE = re.compile(r"[\t\r']|\s*[-=+@－＝＋＠]")


def write_csv(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], *, replace: bool = True
) -> None:
    """Numbers stay numbers and None is an empty cell. No text can be taken for a formula."""
    mode = "w" if replace else "x"
    try:
        # Excel needs the byte-order mark to read UTF-8.
        with path.open(mode, encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
            # Quotes keep a cell whole where the spreadsheet splits on semicolons.
            writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
            writer.writerow(map(to_cell, header))
            writer.writerows(map(to_cell, row) for row in rows)
    except OSError as error:
        raise StorageError(f"cannot write {path} ({error.strerror}): choose another path") from None


def to_cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = str(value)
    if len(text) > LONGEST_CELL:
        text = f"{text[:LONGEST_CELL]}…"
    return f"'{text}" if _NEEDS_ESCAPE.match(text) else text


def from_cell(cell: str) -> str:
    """Undo the escape of `to_cell`."""
    return cell[1:] if cell.startswith("'") and _NEEDS_ESCAPE.match(cell, 1) else cell
