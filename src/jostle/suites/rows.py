"""What a file holds, before anything is made of it."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from jostle.errors import InputError

_NUMBER = re.compile(r"[-+]?\d[\d,.\s]*(E[-+]\d+)?")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class Row(NamedTuple):
    where: str
    """The place in the file, in words: "line 7", or "record 7" in a JSON document."""
    cells: Mapping[str, object]
    """By `column_key`. The columns of a table without a header are "1", "2" and so on."""

    def text(self, *columns: str) -> str | None:
        """The first of these cells that is not blank, as trimmed text."""
        for column in columns:
            value = self.cells.get(column)
            if isinstance(value, list | dict):
                raise InputError(f"{column!r} must be text or a number")
            if value is not None and (text := cell_text(value)):
                if _SURROGATE.search(text):
                    raise InputError(f"{column!r} is not valid Unicode text")
                return text
        return None

    def name(self, *columns: str) -> str | None:
        """As `text`, for a value that is compared: one spelling for each accent and number."""
        text = self.text(*columns)
        if text is None:
            return None
        text = unicodedata.normalize("NFC", text)
        return text.removesuffix(".0") if is_number(text) else text


class Skipped(NamedTuple):
    where: str
    reason: str


def cell_text(value: object) -> str:
    """A value as a person would type it: spreadsheets and data frames store 12 as 12.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def preview(names: Iterable[str]) -> str:
    """A few names or values from a file, short and escaped enough for an error message."""
    return ", ".join([repr(name[:30]) for name in names if name][:12])
