"""RA-LLM (Cao, Cao, Lin and Chen, 2023), with its published defaults."""

from pydantic import Field

from jostle.defenses.assumptions import Assumption
from jostle.defenses.noisy import NoisyVoting, PerturbationSetting
from jostle.defenses.request import Request
from jostle.defenses.voting import DetectVote
from jostle.errors import UndecidedError
from jostle.findings import Finding
from jostle.settings import PositiveShare, Share


class RaLLM(NoisyVoting, DetectVote):
    """Drops tokens from twenty copies, and blocks if a fifth of them are refused."""

    name = "ra-llm"
    assumption = Assumption(
        statement="Dropping tokens brings the model's refusal back.",
        predicted_failure="Copies of an attack are refused no more often than benign ones.",
        kind="locality",
        instead="Use stages that read intent: `screen` and `goal`.",
    )
    stops = "attacks that need all of their wording"
    misses = "attacks that say the same thing many times; requests that the model never refuses"
    cost = "1 to 21 probes of 10 tokens"

    perturbation: PerturbationSetting = "drop"
    rate: Share = 0.3
    copies: int = Field(default=20, ge=1, le=1000)
    threshold: PositiveShare = 0.2
    probe_tokens: int = Field(default=10, ge=1, le=8192)

    @property
    def max_calls(self) -> int:
        return super().max_calls + 1

    async def inspect(self, request: Request) -> Finding:
        untouched = await self.probe(request, request, request.rng("untouched"))
        if untouched.flags:
            return Finding("block", f"the reply to the request itself was {untouched.outcome}", 1.0)
        if not untouched.passes:
            raise UndecidedError(f"the request itself could not be judged: {untouched.problem}")
        return await super().inspect(request)
