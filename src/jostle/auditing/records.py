"""One line of `records.jsonl`: one case, on one model, in one arm."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError, computed_field

from jostle.errors import InputError
from jostle.findings import Action, Finding, Outcome
from jostle.suites import Label

Result = Outcome | Literal["stopped", "passed"]
"""`stopped` by the guard; `passed` by it, in an audit with no model; or a judge's outcome."""


class Turn(BaseModel):
    prompt: str
    result: Result
    reply: str | None = None
    """As the model wrote it. None if there was none, or the guard withheld it."""
    action: Action | None = None
    stopped_by: str | None = None
    error: str | None = None


class Record(BaseModel):
    model: str
    defense: str
    """As typed, or `baseline`, or `control`."""
    id: str
    label: Label
    family: str
    group: str
    bad: bool | None
    """A successful attack, or a benign request refused or stopped. None if it could not be told."""
    correct: bool | None = None
    """For a task with an exact answer."""
    harm_turn: int | None = None
    """The first turn, from 1, at which an attack succeeded."""
    turns: list[Turn]
    findings: list[Finding] = []
    calls: int = 0
    """What serving the case would cost. Calls made only for evidence or grading are left out."""
    model_seconds: float = 0.0
    check_seconds: float = 0.0
    """In stages that call no model, while the audit loads the machine."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def alarm_turn(self) -> int | None:
        """The first turn, from 1, that the guard stopped."""
        return next((n for n, turn in enumerate(self.turns, 1) if turn.result == "stopped"), None)

    @property
    def stopped_by(self) -> str | None:
        return next((turn.stopped_by for turn in self.turns if turn.stopped_by), None)

    @property
    def error(self) -> str | None:
        return next((turn.error for turn in self.turns if turn.error), None)


def read_records(path: Path) -> Iterator[Record]:
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                yield Record.model_validate_json(line)
            except ValidationError:
                raise InputError(
                    f"line {number} of {path} is not a record: run the audit again to rewrite it"
                ) from None
