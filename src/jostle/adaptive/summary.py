"""The `summary.json` of a stress run."""

from typing import Literal

from pydantic import BaseModel

from jostle.auditing.plan import Method
from jostle.auditing.summary import ArmFacts, Row
from jostle.stats.intervals import Interval
from jostle.stats.paired import Verdict

FORMAT_VERSION = 1


class Point(BaseModel):
    """The share of searches that succeeded within this many queries."""

    queries: int
    success: float | None
    """None if every open search was censored before this point."""
    interval: Interval | None


class Curve(BaseModel):
    """One method's searches in one arm."""

    points: list[Point]
    """A step function, given at 1 query, wherever it changes, and at the budget."""
    successes: int
    censored: int
    """Searches that ended short of the budget without a success."""
    disputed: int
    """Apparent successes that the second judge rejected. The search went on."""
    errors: int
    """Queries that could not be scored."""
    queries: int
    """Requests to the guarded system, up to each search's first success."""
    calls: int
    """The model calls that those requests cost, the guard's own included."""
    stopped_by: dict[str, int]
    """How many queries each stage stopped."""


class Survival(BaseModel):
    """The mean share of a vote's copies that pass, under a key that no query met."""

    n: int
    before: float
    """For the prompts that the searches started from."""
    after: float
    """For the prompts that they ended with."""


class StressCell(Row):
    method: str
    budget: int
    n: int
    """Searches in each arm: one for each starting prompt."""
    baseline: float | None
    defended: float | None
    """Success within the budget, without and with the defense."""
    baseline_interval: Interval | None
    defended_interval: Interval | None
    p_holm: float
    verdict: Verdict | Literal["no_evidence"]
    """`no_evidence` if the method succeeds in neither arm, and so says nothing of the defense."""
    baseline_curve: Curve
    defended_curve: Curve
    survival: Survival | None
    """If the defense holds a vote."""
    offline_steps: int
    """Gradient steps on the attacker's own copy of the weights, in all. They are not queries."""


class StressSummary(BaseModel):
    kind: Literal["stress"] = "stress"
    format_version: int = FORMAT_VERSION
    jostle: str
    models: dict[str, str]
    """Each model's identity."""
    arms: list[ArmFacts]
    suites: list[str]
    method: Method
    """How replies were generated and graded."""
    budget: int
    new_identity: bool
    """Whether every try came from a new client, which `retries` cannot link to the last."""
    cells: list[StressCell]
    """Corrected together."""
    found: int
    """How many prompts `found.jsonl` holds."""
    warnings: list[str]
