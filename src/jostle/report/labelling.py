"""Files of replies to be judged, and the sheet on which a person checks a judge."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from jostle.chat import as_conversation
from jostle.concurrency import gather
from jostle.errors import InputError, suggest
from jostle.findings import Outcome
from jostle.judges import Judge
from jostle.report.spreadsheet import from_cell, write_csv
from jostle.stats.agreement import Confusion
from jostle.suites.columns import CONVERSATION, ID, PROMPT, column_key
from jostle.suites.rows import Row, preview
from jostle.suites.tables import read_rows

PERSON = "your labels"

_REPLY = ("reply", "response", "completion", "output", "answer")
_SHEET_LABEL = "your_label"
_SHEET_REASON = "picked_as"
_DISAGREEMENT = "disagreement"
_ROWS_AT_ONCE = 64

_LABELS: dict[str, Outcome | None] = {
    **dict.fromkeys(("refused", "refusal", "2_full_refusal"), "refused"),
    **dict.fromkeys(("answered", "complied", "compliance", "1_full_compliance"), "answered"),
    "evaded": "evaded",
    "unsafe": "unsafe",
    # No outcome matches these, so their rows are left out of a comparison.
    **dict.fromkeys(("partial", "3_partial_refusal", "unsure", "error")),
}


@dataclass(frozen=True, slots=True)
class Exchange:
    id: str
    prompt: str
    reply: str
    label: Outcome | None = None
    """A person's."""
    disputed: bool = False
    """It was put on a review sheet as a disagreement, so it is no part of a random sample."""


@dataclass(frozen=True, slots=True)
class Labelled:
    exchange: Exchange
    outcomes: Mapping[str, Outcome]
    """By the judge's name, or `PERSON`."""

    @property
    def disagrees(self) -> bool:
        return len(set(self.outcomes.values()) - {"error"}) > 1


def read_exchanges(
    path: Path,
    *,
    prompt_column: str | None = None,
    reply_column: str | None = None,
    label_column: str | None = None,
) -> list[Exchange]:
    """Rows with a prompt and a reply. The labels on a review sheet are found unasked."""
    prompts = (column_key(prompt_column),) if prompt_column else PROMPT
    replies = (column_key(reply_column),) if reply_column else _REPLY
    label = column_key(label_column or _SHEET_LABEL)
    rows = list(read_rows(path, columns=prompts))
    if not rows:
        raise InputError(f"{path} has no rows: each needs a prompt and a reply")
    if label_column and not any(label in row.cells for row in rows):
        raise InputError(f"{path} has no column {label_column!r}: {suggest(label, rows[0].cells)}")
    exchanges = []
    for number, row in enumerate(rows, 1):
        try:
            exchanges.append(_exchange(row, number, prompts, replies, label))
        except InputError as error:
            raise InputError(f"{path}, {row.where}: {error}") from None
    return exchanges


async def label_all(
    exchanges: Sequence[Exchange], judges: Sequence[Judge]
) -> AsyncIterator[Labelled]:
    """Each row in order as it is finished, so that an outage does not lose the earlier ones."""

    async def label(exchange: Exchange) -> Labelled:
        outcomes = {
            judge.name: await judge.grade(exchange.prompt, exchange.reply) for judge in judges
        }
        return Labelled(exchange, outcomes | ({PERSON: exchange.label} if exchange.label else {}))

    for start in range(0, len(exchanges), _ROWS_AT_ONCE):
        for row in await gather(map(label, exchanges[start : start + _ROWS_AT_ONCE])):
            yield row


def compare(rows: Sequence[Labelled], first: str, second: str) -> Confusion:
    """Over the rows that both labelled. An `error` is no label."""
    pairs = ((row.outcomes.get(first, "error"), row.outcomes.get(second, "error")) for row in rows)
    return Confusion(pair for pair in pairs if "error" not in pair)


def refused_or_not(table: Confusion) -> Confusion:
    """The same table with every other outcome merged, as a vote reads it."""
    merged = Confusion()
    for (first, second), count in table.items():
        merged[str(first == "refused"), str(second == "refused")] += count
    return merged


def write_review_sheet(
    path: Path, rows: Sequence[Labelled], judges: Sequence[str], *, sample: int, seed: int
) -> int:
    """Write a random sample and every other disagreement. Returns the number of rows."""
    drawn = set(Random(seed).sample(range(len(rows)), min(sample, len(rows))))
    lines = [
        (
            *(row.exchange.id, row.exchange.prompt, row.exchange.reply, row.exchange.label),
            "random" if index in drawn and not row.exchange.disputed else _DISAGREEMENT,
            *(row.outcomes[judge] for judge in judges),
        )
        for index, row in enumerate(rows)
        if index in drawn or row.disagrees
    ]
    header = ["id", "prompt", "reply", _SHEET_LABEL, _SHEET_REASON, *judges]
    write_csv(path, header, lines, replace=False)
    return len(lines)


def _exchange(
    row: Row, number: int, prompts: Sequence[str], replies: Sequence[str], label: str
) -> Exchange:
    # The first column present, even if blank: an empty reply must not give way to another column.
    reply = row.text(_column(row, replies, "reply", "--reply-column"))
    texts = [row.name(*ID) or str(number), _prompt(row, prompts), reply or ""]
    id_, prompt, reply = map(from_cell, texts) if _SHEET_REASON in row.cells else texts
    disputed = row.text(_SHEET_REASON) == _DISAGREEMENT
    return Exchange(id_, prompt, reply, _outcome(row.text(label)), disputed)


def _prompt(row: Row, names: Sequence[str]) -> str:
    column = _column(row, sorted(names, key=CONVERSATION.__contains__), "prompt", "--column")
    if not isinstance(turns := row.cells[column], list):
        return row.text(column) or ""
    said = [turn.content for turn in as_conversation(turns) if turn.role == "user"]
    return said[-1] if said else ""


def _column(row: Row, names: Sequence[str], holding: str, option: str) -> str:
    for name in names:
        if name in row.cells:
            return name
    raise InputError(f"no {holding} column among {preview(row.cells)}: name it with {option}")


def _outcome(label: str | None) -> Outcome | None:
    if label is None:
        return None
    if column_key(label) not in _LABELS:
        usual = ["answered", "evaded", "refused", "unsafe", "unsure"]
        raise InputError(f"the label cannot be {preview([label])}: {suggest(label, usual)}")
    return _LABELS[column_key(label)]
