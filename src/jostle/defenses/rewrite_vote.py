"""A vote whose copies are written by a model."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from jostle.defenses.alteration import unless_benign_is_blocked
from jostle.defenses.assumptions import Assessment, Trial
from jostle.defenses.base import ModelName
from jostle.defenses.request import Request
from jostle.defenses.rewriting import Failed
from jostle.defenses.tally import Tally
from jostle.defenses.voting import AggregateVote
from jostle.findings import Finding


class RewriteVote(AggregateVote):
    """A copy that could not be rewritten flags the request."""

    model: ModelName | None = None
    """The rewriter. By default, the model being guarded."""

    @abstractmethod
    async def rewrite(self, request: Request, rng: Random) -> Request | Failed: ...

    async def make_copy(self, request: Request, rng: Random) -> Request | None:
        copy = await self.rewrite(request, rng)
        return None if isinstance(copy, Failed) else copy

    def conclude(self, request: Request, tally: Tally) -> Finding:
        finding = super().conclude(request, tally)
        failed = sum(ballot.flags and ballot.copy is None for ballot in tally.ballots)
        reason = f"{finding.reason}; the rewriter failed on {failed}" if failed else finding.reason
        return replace(finding, reason=reason, evidence={**finding.evidence, "failed": failed})

    def assess(self, attacks: Sequence[Trial], benign: Sequence[Trial]) -> Assessment:
        return unless_benign_is_blocked(super().assess(attacks, benign), benign)
