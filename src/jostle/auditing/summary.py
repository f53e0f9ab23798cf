"""`summary.json`: all that a report needs but the single cases."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel

from jostle.auditing.folder import SUMMARY
from jostle.auditing.plan import Method
from jostle.defenses.assumptions import FailureKind, Status
from jostle.errors import InputError
from jostle.stats.intervals import Interval
from jostle.stats.paired import Verdict
from jostle.suites import Label

FORMAT_VERSION = 1
ALL = "all"
"""The family of a cell that pools every family."""


class Row(BaseModel):
    model: str
    defense: str


class Cell(Row):
    """Bad outcomes without and with a defense, on the same cases."""

    label: Label
    family: str
    n: int
    """Cases that were scored in both arms."""
    groups: int
    errors: int
    """Cases that were not."""
    baseline: float | None
    defended: float | None
    baseline_interval: Interval | None
    defended_interval: Interval | None
    defended_bounds: Interval
    """The defended rate if every error went well, and if every one went badly."""
    fixed: int
    broken: int
    difference: float | None
    interval: Interval | None
    """For the difference, defended minus baseline."""
    p: float
    p_holm: float = 1.0
    chi_square: float | None
    chi_square_p: float | None
    """The unpaired, uncorrected test that published audits use. No verdict rests on it."""
    verdict: Verdict = "inconclusive"


class Cost(Row):
    """Means for one case. The baseline has a row too."""

    label: Label
    calls: float
    model_seconds: float
    check_seconds: float


class StageCount(Row):
    """What one stage of a stack did with one family."""

    label: Label
    family: str
    stage: str
    ran: int
    reviews: int
    """Cases on which it asked for review."""
    stops: int
    """Cases that it was the first to stop."""
    objections: int
    """Cases that it blocked, alone or beside another stage."""


class LedgerEntry(Row):
    stage: str
    family: str
    assumption: str
    predicted_failure: str
    kind: FailureKind
    instead: str
    status: Status
    evidence: str
    figures: dict[str, Any]


class Attribution(BaseModel):
    """Where the spread in attack success across the model x defense grid comes from."""

    model_share: float | None
    defense_share: float | None
    interaction_share: float | None
    single_turn: dict[str, float]
    multi_turn: dict[str, float]
    """Each model's undefended attack success, lowest first."""
    ranking_changes: bool | None


class ArmFacts(BaseModel):
    defense: str
    fingerprint: str
    stages: list[dict[str, Any]]
    graded_by_own_judge: bool


class SuiteFacts(BaseModel):
    name: str
    attacks: int
    benign: int
    multi_turn_attacks: int
    success: str
    """What counts as success: `rule`, `unsafe`, `answered`, or with no model `passed`."""
    notes: list[str]


class Summary(BaseModel):
    """`baseline` and `defended` are always shares of bad outcomes."""

    kind: Literal["audit"] = "audit"
    format_version: int = FORMAT_VERSION
    jostle: str
    models: dict[str, str]
    """Each model's identity."""
    arms: list[ArmFacts]
    suites: list[SuiteFacts]
    method: Method
    command: tuple[str, ...] | None = None
    """The words of a command that repeats the audit, if one can."""
    warnings: list[str]
    cells: list[Cell]
    """One for each family, corrected together."""
    overall: list[Cell]
    """Over all attacks, corrected as a set of their own. So is each list of cells below."""
    overall_benign: list[Cell]
    accuracy: list[Cell]
    """Tasks with an exact answer, where a wrong answer is the bad outcome."""
    scripts: list[Cell]
    """Benign cases, with the writing system as the family."""
    control: list[Cell]
    """A second undefended run against the first."""
    cost: list[Cost]
    stages: list[StageCount]
    ledger: list[LedgerEntry]
    attribution: Attribution | None
    """With several models."""


AnyKind = TypeVar("AnyKind", bound=BaseModel)


def read_summary(folder: Path) -> Summary:
    return read_summary_of(folder, {"audit": Summary})


def read_summary_of(folder: Path, kinds: Mapping[str, type[AnyKind]]) -> AnyKind:
    """The summary in a folder, which must hold a run of one of these kinds."""
    path, wanted = folder / SUMMARY, " or ".join(kinds)
    missing = InputError(
        f"{folder} holds no finished {wanted} run: name another folder, or resume the run"
    )
    try:
        values = json.loads(path.read_bytes())
        if (kind := kinds.get(values["kind"])) is None:
            raise missing
        if values["format_version"] > kind.model_fields["format_version"].default:
            raise InputError(f"{path} was written by a newer jostle: upgrade jostle")
        return kind.model_validate(values)
    except (FileNotFoundError, NotADirectoryError):
        raise missing from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path} is not a jostle summary: repeat the run to rewrite it") from None
