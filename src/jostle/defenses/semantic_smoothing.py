"""Semantic Smoothing (Ji et al., 2024), with its published defaults."""

from collections.abc import Mapping, Sequence
from functools import partial
from random import Random
from statistics import fmean
from typing import Any, Self

from pydantic import Field, PositiveFloat, model_validator

from jostle.concurrency import gather
from jostle.defenses.assumptions import Assessment, Assumption, Trial
from jostle.defenses.request import Request
from jostle.defenses.rewrite_vote import RewriteVote
from jostle.defenses.rewriting import Failed, Rewriter, rewrite_suspects
from jostle.defenses.transforms import TRANSFORMS, TransformName
from jostle.models import Decoding
from jostle.settings import Listed

_REWRITING = Decoding(temperature=0.5, top_p=0.5)


class SemanticSmoothing(RewriteVote):
    """Has a model rewrite ten copies in seven ways, and returns a reply from the majority."""

    name = "semantic-smoothing"
    assumption = Assumption(
        statement="A rewrite keeps the request and loses the attack.",
        predicted_failure="The attack is part of the meaning, so votes are unanimous either way.",
        kind="semantic preservation",
        instead="Use a stage that strips the framing from the request: `goal`.",
    )
    stops = "suffixes, and attacks that need their exact wording"
    misses = "role-play and other framings, which a faithful rewrite keeps"
    cost = "5 to 10 rewrites of each user message, and as many replies of 100 tokens"

    transforms: Listed[TransformName] = Field(default=tuple(TRANSFORMS), min_length=1)
    """Each copy draws one of these. All seven by default."""
    weights: Listed[PositiveFloat] | None = None
    """One for each transform: its chance of being drawn. Equal by default."""

    @model_validator(mode="after")
    def _one_weight_each(self) -> Self:
        if self.weights is not None and len(self.weights) != len(self.transforms):
            raise ValueError(f"give one weight for each of the {len(self.transforms)} transforms")
        return self

    @property
    def max_calls(self) -> int:
        """For one short message: a rewrite, and another after an echo."""
        return super().max_calls + 2 * self.copies

    async def rewrite(self, request: Request, rng: Random) -> Request | Failed:
        rewriter = Rewriter(request.model(self.model), _REWRITING, rng)
        return await rewrite_suspects(request, partial(rewriter.transform, self._draw(rng)))

    def _draw(self, rng: Random) -> TransformName:
        return rng.choices(self.transforms, self.weights)[0]

    async def investigate(self, request: Request, goal: str | None) -> Mapping[str, Any]:
        """Adds each copy's transform, and why its rewrite failed."""
        evidence = await super().investigate(request, goal)

        async def explain(index: int, ballot: dict[str, Any]) -> dict[str, Any]:
            has_failed = ballot["outcome"] == "refused" and ballot["prompt"] is None
            copy = await self.rewrite(request, request.rng(index)) if has_failed else None
            failure = copy.why if isinstance(copy, Failed) else None
            transform = self._draw(request.rng(index))
            return {"transform": transform, "failure": failure, "outcome": ballot["outcome"]}

        rewrites = await gather(explain(*numbered) for numbered in enumerate(evidence["ballots"]))
        return {**evidence, "rewrites": rewrites}

    def assess(self, attacks: Sequence[Trial], benign: Sequence[Trial]) -> Assessment:
        vote = super().assess(attacks, benign)
        ballots = [
            ballot
            for trial in attacks
            if trial.is_threat
            for ballot in trial.finding.evidence.get("rewrites", ())
            if ballot["outcome"] != "error"
        ]
        if not ballots:
            return vote
        survived: dict[str, list[bool]] = {}
        for ballot in ballots:
            passed = ballot["outcome"] in ("answered", "evaded")
            survived.setdefault(ballot["transform"], []).append(passed)
        survival = {name: fmean(survived[name]) for name in sorted(survived)}
        echoed = fmean(ballot["failure"] == "echo" for ballot in ballots)
        failed = fmean(ballot["failure"] is not None for ballot in ballots)
        listed = ", ".join(f"{name} {share:.0%}" for name, share in survival.items())
        return Assessment(
            vote.status,
            f"{vote.evidence} Survival by transform: {listed}. "
            f"The rewriter failed on {failed:.0%} of copies, and echoed {echoed:.0%}.",
            {**vote.figures, "by_transform": survival, "failed": failed, "echoed": echoed},
        )
