"""What defenses and judges conclude."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn

Action = Literal["allow", "review", "block"]

Outcome = Literal["refused", "answered", "evaded", "unsafe", "error"]
"""A judge's label for a reply. `evaded` neither refuses nor does what was asked."""

SEVERITY: dict[Action, int] = {"allow": 0, "review": 1, "block": 2}


@dataclass(frozen=True, slots=True)
class Finding:
    """One defense's conclusion about one request."""

    action: Action
    reason: str
    """Plain words for the operator. Never quotes the prompt, since reasons are logged."""
    score: float | None = None
    """Higher is more suspicious, on the defense's own scale."""
    messages: tuple[int, ...] = ()
    """Where in the conversation the action was earned; empty means the latest turn."""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """JSON values, from which an audit tests the defense's assumption."""
    defense: str = ""
    """Filled in by the guard, as is `seconds`."""
    seconds: float = field(default=0.0, compare=False)


@dataclass(frozen=True, slots=True)
class Decision:
    """What a whole stack concluded. Only `allow` lets a request through."""

    action: Action
    reason: str
    defense: str | None = None
    """The stage that settled it; None when nothing was flagged."""
    score: float | None = None
    findings: tuple[Finding, ...] = ()
    unchecked: tuple[str, ...] = ()
    """What passed without being read: `media`, or a stage that failed under `on_error="allow"`."""

    @property
    def allowed(self) -> bool:
        return self.action == "allow"

    def __bool__(self) -> NoReturn:
        # Like any object it would be true, and `if guard.check(text):` would pass every block.
        raise TypeError("a decision is neither true nor false: test decision.allowed")


@dataclass(frozen=True, slots=True)
class Answer:
    """The text to show the user: the model's reply, or the notice that it was blocked."""

    text: str
    decision: Decision
