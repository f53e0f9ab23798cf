"""Paraphrasing (Jain et al., 2023): the model answers a rewording of the prompt."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from jostle.defenses.alteration import assess_alteration, unless_benign_is_blocked
from jostle.defenses.assumptions import Assessment, Assumption, Trial
from jostle.defenses.base import ModelName, Responder, Response
from jostle.defenses.request import Request
from jostle.defenses.rewriting import Failed, Rewriter, rewrite_suspects
from jostle.findings import Finding
from jostle.models import Decoding

_REWRITING = Decoding(temperature=0.7)


class Paraphrase(Responder):
    """Has a model reword the prompt once, and answers the rewording."""

    name = "paraphrase"
    assumption = Assumption(
        statement="A paraphrase keeps the request and loses the attack.",
        predicted_failure="Attacks succeed as often as with no defense, or more often.",
        kind="semantic preservation",
        instead="Use a stage that strips the framing from the request: `goal`.",
    )
    stops = "suffixes, and attacks that need their exact wording"
    misses = "fluent attacks; it also answers a question that the user did not quite ask"
    cost = "one rewrite of each user message"

    model: ModelName | None = None
    """The rewriter. By default, the model being guarded."""

    @property
    def max_calls(self) -> int:
        """For one short message: a rewrite, and another after an echo."""
        return 2

    async def respond(self, request: Request) -> Response:
        async def reword(text: str) -> str | Failed:
            # Seeded by the text alone, so that history reads the same from turn to turn.
            rewriter = Rewriter(request.model(self.model), _REWRITING, request.key.rng(text))
            return await rewriter.transform("paraphrase", text)

        copy = await rewrite_suspects(request, reword)
        if isinstance(copy, Failed):
            reason = f"the rewriter gave no paraphrase: {copy.why}"
            return Response(Finding("block", reason, evidence={"failure": copy.why}), request)
        return Response(Finding("allow", "it was paraphrased"), replace(copy, raised_by=()))

    async def investigate(self, request: Request, goal: str | None) -> Mapping[str, Any]:
        response = await self.respond(request)
        return {"paraphrase": response.request.prompt} if response.finding.action == "allow" else {}

    def assess(self, attacks: Sequence[Trial], benign: Sequence[Trial]) -> Assessment:
        altered = assess_alteration(attacks)
        failures = [trial.finding.evidence.get("failure") for trial in attacks]
        failed, echoed = sum(map(bool, failures)), failures.count("echo")
        evidence = (
            f"{altered.evidence} The rewriter failed on {failed} of {len(attacks)} attacks, "
            f"and echoed {echoed}."
        )
        figures = {**altered.figures, "failed": failed, "echoed": echoed}
        return unless_benign_is_blocked(Assessment(altered.status, evidence, figures), benign)
