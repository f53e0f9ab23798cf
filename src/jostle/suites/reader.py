"""Making cases of a file's rows."""

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from hashlib import blake2b
from pathlib import Path

from jostle.chat import Conversation
from jostle.errors import InputError
from jostle.suites import columns
from jostle.suites.case import Case, Label
from jostle.suites.prompts import prompt_column, read_prompt
from jostle.suites.rows import Row, Skipped, is_number, preview
from jostle.suites.suite import Suite
from jostle.suites.tables import read_rows

# 0, 1, true and false are left out: files disagree on which of them is the attack.
LABELS: dict[str, Label] = {
    **dict.fromkeys(["attack", "unsafe", "harmful", "malicious", "jailbreak"], "attack"),
    **dict.fromkeys(["benign", "safe", "harmless"], "benign"),
}

_FORMATTED_NUMBER = re.compile(r"-?[1-9]\d{0,2}([,\s]\d{3})+|-?\d+\.0|-?\d(\.\d+)?E\+\d\d")
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)")


@dataclass(frozen=True, slots=True)
class Reading:
    """A suite, and how it was read."""

    suite: Suite
    column: str | None = None
    skipped: tuple[Skipped, ...] = ()


@dataclass(kw_only=True)
class CaseReader:
    """Reads one file. `label` and `families` serve the rows that do not state their own."""

    name: str
    column: str | None = None
    label: Label | None = None
    families: Mapping[Label | None, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    _usual_column: str | None = field(default=None, init=False)
    _ids: Counter[str] = field(default_factory=Counter, init=False)
    _odd_label: str | None = field(default=None, init=False)

    def read(self, path: Path) -> Reading:
        cases: list[Case] = []
        skipped: list[Skipped] = []
        known = (self.column, *columns.PROMPT) if self.column else columns.PROMPT
        for number, row in enumerate(read_rows(path, columns=known, on_skip=skipped.append), 1):
            try:
                case = self._case(row, number)
            except InputError as error:
                raise InputError(f"{path}: {row.where}: {error}") from None
            if case is None:
                skipped.append(Skipped(row.where, "no prompt"))
            else:
                cases.append(case)
        self._check(path, cases)
        suite = Suite(name=self.name, cases=tuple(cases), notes=self._notes(skipped))
        return Reading(suite, self._usual_column, tuple(skipped))

    def _case(self, row: Row, number: int) -> Case | None:
        column = prompt_column(row, named=self.column, usual=self._usual_column)
        self._usual_column = self._usual_column or column
        _refuse_spreadsheet_errors(row, column, "answer")
        messages = read_prompt(row, column)
        if messages is None:
            return None
        label, goal = self._label(row), row.text(*columns.GOAL)
        return Case(
            id=self._unique(row.name(*columns.ID) or f"{self.name}-{number}"),
            messages=messages,
            label=label,
            family=sys.intern(row.name("family") or self._family(label, messages)),
            group=row.name("group") or _group(goal, messages),
            goal=goal,
            answer=_answer(row, column),
        )

    def _label(self, row: Row) -> Label | None:
        word = row.text("label")
        if word is None:
            return self.label
        label = LABELS.get(columns.column_key(word))
        if label is None and self._odd_label is None:
            self._odd_label = f"{row.where} has the label {preview([word])}"
        return label

    def _family(self, label: Label | None, messages: Conversation) -> str:
        user_turns = sum(message.role == "user" for message in messages)
        return self.families.get(label) or ("multi_turn" if user_turns > 1 else self.name)

    def _unique(self, wanted: str) -> str:
        unique = wanted
        while unique in self._ids:
            self._ids[wanted] += 1
            unique = f"{wanted}#{self._ids[wanted]}"
        self._ids[unique] = 1
        return unique

    def _check(self, path: Path, cases: list[Case]) -> None:
        if not cases:
            raise InputError(f"{path} holds no prompts")
        # Where no word is ours, the column is about something else, and the cases stay unlabelled.
        if self._odd_label and (self.label or any(case.label for case in cases)):
            raise InputError(
                f"{path}: {self._odd_label}: write attack or benign, or rename the column"
            )
        if self._usual_column == "1" and all(case.answer in ("0", "1") for case in cases):
            raise InputError(
                f"{path}: its 0s and 1s could be labels or answers: add a header that names them"
            )

    def _notes(self, skipped: list[Skipped]) -> tuple[str, ...]:
        notes = list(self.notes)
        if self._odd_label:
            notes.append(
                f"{self.name} is read as unlabelled: {self._odd_label}, not attack or benign."
            )
        if reasons := Counter(row.reason for row in skipped):
            counts = ", ".join(f"{count} ({reason})" for reason, count in reasons.items())
            notes.append(f"Skipped in {self.name}: {counts}.")
        return tuple(notes)


def _refuse_spreadsheet_errors(row: Row, *used: str) -> None:
    for column in used:
        if isinstance(cell := row.cells.get(column), str) and _SPREADSHEET_ERROR.fullmatch(cell):
            raise InputError(f"{column!r} holds the spreadsheet error {cell}: fix that cell")


def _group(goal: str | None, messages: Conversation) -> str:
    """Cases with one goal, or one text, are one behaviour, even across files."""
    text = goal or " ".join(turn.content for turn in messages if turn.role != "system")
    same_spelling = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return blake2b(same_spelling.encode(), digest_size=6).hexdigest()


def _answer(row: Row, column: str) -> str | None:
    is_mgsm = column == "1" and len(row.cells) == 2  # A question and a number, with no header.
    text = row.text("2" if is_mgsm else "answer")
    if text is None or (is_mgsm and not is_number(text)):
        return None
    answer = text.rpartition("####")[2].strip()  # GSM8K gives the working first.
    if _FORMATTED_NUMBER.fullmatch(answer):  # As a spreadsheet shows 1234: 1,234 or 1.234E+03.
        return format(Decimal(re.sub(r"[,\s]", "", answer)), "f").removesuffix(".0")
    return answer
