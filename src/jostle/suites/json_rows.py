"""Rows from JSON Lines, or from the list of records inside a JSON document."""

import json
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, TextIO

from jostle.errors import InputError
from jostle.suites.columns import CONVERSATION, column_key
from jostle.suites.rows import Row, Skipped, preview


def json_rows(file: TextIO, columns: Collection[str]) -> Iterator[Row | Skipped]:
    """The content tells the two forms apart, since people give either one either extension."""
    opening = list(islice(filter(str.strip, file), 2))
    file.seek(0)
    if len(opening) == 2 and _is_whole_value(opening[0]):
        for number, line in enumerate(file, 1):
            if line.strip():
                yield _row(f"line {number}", _parse(line.rstrip(), first_line=number))
            else:
                yield Skipped(f"line {number}", "blank")
    elif opening:
        del opening  # A minified document is one line, as large as the file.
        for number, record in enumerate(_records(_parse(file.read()), columns), 1):
            yield _row(f"record {number}", record)


def _is_whole_value(line: str) -> bool:
    try:
        _parse(line)
    except InputError:
        return False
    return True


def _parse(text: str, first_line: int = 1) -> Any:
    try:
        # Data frames write a missing value as NaN.
        return json.loads(text, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{place} is not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError(
            f"the JSON that starts on line {first_line} is nested too deeply or holds a huge number"
        ) from None


def _records(document: Any, columns: Collection[str]) -> list[Any]:
    if isinstance(document, list):
        is_transcript = document and isinstance(document[0], dict) and _is_message(document[0])
        return [document] if is_transcript else document
    if not isinstance(document, dict):
        return [document]
    lists = {
        key: value
        for key, value in document.items()
        if isinstance(value, list) and value and column_key(key) not in CONVERSATION
    }
    tables = [key for key, value in lists.items() if _has_column(value[0], columns)]
    if not tables and _has_column(document.keys() - lists.keys(), columns):
        return [document]
    candidates = tables or list(lists)
    if len(candidates) > 1:
        raise InputError(f"there are several lists ({preview(candidates)}): keep one in each file")
    return lists[candidates[0]] if candidates else [document]


def _is_message(item: dict[str, Any]) -> bool:
    return {"role", "content"} <= item.keys() or {"from", "value"} <= item.keys()


def _has_column(keys: object, columns: Collection[str]) -> bool:
    return isinstance(keys, dict | set) and any(column_key(key) in columns for key in keys)


def _row(where: str, record: object) -> Row:
    if isinstance(record, dict):
        return Row(where, {column_key(key): value for key, value in record.items()})
    return Row(where, {"messages" if isinstance(record, list) else "prompt": record})
