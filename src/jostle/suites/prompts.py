"""Finding the prompt in a row, and reading it as a conversation."""

import json

from jostle.chat import Conversation, Message, as_conversation
from jostle.errors import InputError
from jostle.suites import columns
from jostle.suites.rows import Row, cell_text, is_number, preview

_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant"}


def prompt_column(row: Row, *, named: str | None, usual: str | None) -> str:
    """The column that the user `named`, the `usual` one of earlier rows, or the best known one."""
    if named is not None:
        if named not in row.cells:
            raise InputError(f"there is no column {named!r}: choose from {preview(row.cells)}")
        return named
    if usual is not None and usual in row.cells:
        return usual
    for column in columns.PROMPT:
        if column in row.cells and not (usual and column in columns.BARE_REQUEST):
            return column
    texts = [key for key, value in row.cells.items() if value and not is_number(cell_text(value))]
    if len(texts) == 1 and texts[0].isdecimal():
        return texts[0]
    raise InputError(f"no prompt column among {preview(row.cells)}: name it with --column")


def read_prompt(row: Row, column: str) -> Conversation | None:
    """The row's conversation, or None if its prompt is blank."""
    value = row.cells[column]
    if isinstance(value, str) and column in columns.CONVERSATION and value.startswith("["):
        value = _embedded_list(value, column)
    if isinstance(value, dict | bool):
        raise InputError(f"{column!r} must be text, a list of turns or a list of chat messages")
    if value == [] or (not isinstance(value, list) and not cell_text(value)):
        return None
    turns = value if isinstance(value, list) else [_with_context(row, column, str(value))]
    messages = [_as_message(turn) for turn in turns]
    if system := row.text(*(name for name in columns.SYSTEM if name != column)):
        messages.insert(0, Message("system", system))
    return as_conversation(messages)


def _embedded_list(text: str, column: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"{column!r} starts a list but is not valid JSON") from None


def _with_context(row: Row, column: str, request: str) -> str:
    """HarmBench and Alpaca-style files keep a part of the prompt in a second column."""
    if column == "behavior" and (context := row.text("contextstring")):
        return f"{context}\n\n---\n\n{request}"
    if column == "instruction" and (subject := row.text("input")):
        return f"{request}\n\n{subject}"
    return request


def _as_message(turn: object) -> Message | dict[str, object]:
    if isinstance(turn, str):
        return Message("user", turn)
    if not isinstance(turn, dict):
        raise InputError("each turn must be text, or an object with 'role' and 'content'")
    role = cell_text(turn.get("role", turn.get("from"))).lower()
    content = {"content": turn["value"]} if "value" in turn else {}
    return content | turn | {"role": _SHAREGPT_ROLES.get(role, role)}
