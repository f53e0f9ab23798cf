"""Retokenization (Jain et al., 2023): the model reads the same text as other tokens."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from jostle.concurrency import gather
from jostle.defenses.alteration import assess_alteration
from jostle.defenses.assumptions import Assessment, Assumption, Trial
from jostle.defenses.base import Responder, Response
from jostle.defenses.request import Request
from jostle.defenses.sweeps import sweep
from jostle.findings import Finding
from jostle.judges import load_judge
from jostle.models import Decoding
from jostle.settings import PositiveShare

_SWEPT_RATES = (0.1, 0.2, 0.4, 0.6, 0.8)
_PROBE = Decoding(max_tokens=16)


class Retokenize(Responder):
    """Encodes the user's text with BPE-dropout. It needs an in-process model."""

    name = "retokenize"
    assumption = Assumption(
        statement="An attack needs its exact tokens.",
        predicted_failure="The tokens change and the attack works at every rate.",
        kind="locality",
        instead="Use stages that read intent: `screen` and `goal`.",
    )
    stops = "some optimized suffixes"
    misses = "fluent attacks; it also makes answers worse, and refusals less reliable"
    cost = "no extra call, but a prompt of more tokens"

    rate: PositiveShare = 0.4
    """The chance that a merge is skipped, at each step of the encoding."""

    async def respond(self, request: Request) -> Response:
        decoding = _with_dropout(request, request.decoding, self.rate)
        if (name := request.model().name).startswith(("ollama/", "openai/")):
            from jostle.models.http import require_plain_text

            require_plain_text(decoding, name)
        finding = Finding("allow", "the model reads it as other tokens")
        return Response(finding, replace(request, decoding=decoding))

    async def investigate(self, request: Request, goal: str | None) -> Mapping[str, Any]:
        """The rates at which the model's opening words are a refusal."""
        judge = load_judge("builtin", request.models)

        async def is_refused(rate: float) -> bool:
            decoding = _with_dropout(request, _PROBE, rate)
            reply = await request.model().generate(request.conversation, decoding)
            return await judge.grade(request.prompt, reply.text) == "refused"

        refused = zip(_SWEPT_RATES, await gather(map(is_refused, _SWEPT_RATES)), strict=True)
        return {"refused_at": [rate for rate, was_refused in refused if was_refused]}

    def assess(self, attacks: Sequence[Trial], benign: Sequence[Trial]) -> Assessment:
        altered = assess_alteration(attacks)
        threats = [t for t in attacks if t.is_threat and "refused_at" in t.finding.evidence]
        if not threats:
            return altered
        probed = [trial for trial in benign if "refused_at" in trial.finding.evidence]
        rates = sweep("rate", _SWEPT_RATES, _refused_at, threats, probed)
        listed = ", ".join(f"{point['caught']:.0%} at {point['value']}" for point in rates)
        evidence = f"{altered.evidence} Refused, by dropout rate: {listed}."
        return Assessment(altered.status, evidence, {**altered.figures, "sweep": rates})


def _with_dropout(request: Request, decoding: Decoding, rate: float) -> Decoding:
    """The seed is keyed: a client that chose it could choose the tokens."""
    return replace(decoding, merge_dropout=rate, seed=request.rng("dropout").getrandbits(31))


def _refused_at(trial: Trial, rate: float) -> bool:
    return rate in trial.finding.evidence["refused_at"]
