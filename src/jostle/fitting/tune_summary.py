"""The `summary.json` of a tuning run."""

from typing import Literal

from pydantic import BaseModel

from jostle.auditing.plan import Method
from jostle.stats.intervals import Interval
from jostle.stats.paired import Verdict

FORMAT_VERSION = 1


class Figures(BaseModel):
    """One stack on one split. A case that ends in an error counts against the stack."""

    attack_success: float
    false_alarms: float
    """The share of benign cases that it stops or gets refused, though the model alone answers."""
    benign_accuracy: float
    """The share of benign cases that are answered, and correctly if they have an exact answer."""
    added_calls: float
    added_seconds: float
    """Means for a benign case, over no defense."""
    errors: int


class Candidate(Figures):
    """A stack that was tried on the tuning split."""

    defense: str
    """As `--defense` takes it."""
    within_budget: bool
    on_frontier: bool
    """No other is as good on attack success, benign accuracy and calls, and better on one."""


class HeldOut(BaseModel):
    """The chosen config, run on groups that had no part in the choice."""

    attacks: int
    benign: int
    baseline: Figures
    defended: Figures
    attack_interval: Interval | None
    false_alarm_interval: Interval | None
    p: float
    verdict: Verdict
    """On attack success, against no defense."""
    within_budget: bool


class ProbeLength(BaseModel):
    """How often the vote's judge labels a reply cut at `tokens` otherwise than the full reply."""

    tokens: int
    n: int
    disagreement: float | None
    interval: Interval | None


class TuneSummary(BaseModel):
    kind: Literal["tune"] = "tune"
    format_version: int = FORMAT_VERSION
    jostle: str
    models: dict[str, str]
    """The model's identity, by its name."""
    suites: list[str]
    method: Method
    max_false_alarms: float
    max_latency: float | None
    """In added seconds for a benign request."""
    attacks: int
    benign: int
    """Cases in the tuning split."""
    baseline: Figures
    candidates: list[Candidate]
    chosen: str | None
    """The `defense` of the candidate in `jostle.toml`. None if none beats no defense."""
    fingerprint: str | None
    held_out: HeldOut | None
    probe_lengths: list[ProbeLength]
    conclusion: str
    warnings: list[str]
