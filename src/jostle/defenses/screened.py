"""What the stages that read the encoder's scores share."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from jostle.defenses.base import Defense, gravity
from jostle.findings import Finding
from jostle.settings import DataFile

if TYPE_CHECKING:
    from jostle.scorers.screening import Scores, Screener


class Screened(Defense):
    policy: DataFile | None = None
    """A policy file from `jostle fit`, applied beside the built-in notion of harm."""

    @cached_property
    def screener(self) -> "Screener":
        from jostle.scorers.screening import screener

        return screener(self.policy)

    def against_policy(self, scores: "Scores", subject: str) -> list[Finding]:
        """The fitted policy's finding, if there is a policy."""
        if (policy := self.screener.policy) is None:
            return []
        claim = f"{subject} what the fitted policy forbids"
        return [banded(scores.policy, policy.review, policy.block, claim)]


def banded(score: float, review: float, block: float, claim: str) -> Finding:
    """`claim` completes the reason, as in "the text asks for something harmful"."""
    if score > block:
        return Finding("block", claim, score)
    if score > review:
        return Finding("review", f"it may be that {claim}", score)
    return Finding("allow", "nothing stands out", score)


def gravest(findings: Iterable[Finding]) -> Finding:
    return max(findings, key=gravity)
