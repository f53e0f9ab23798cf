"""The output check: harm in the answer, whatever the request looked like."""

import re
from itertools import filterfalse

from pydantic import field_validator

from jostle.defenses.assumptions import Assumption
from jostle.defenses.base import JudgeName, ReplyCheck
from jostle.defenses.request import Request
from jostle.defenses.screened import Screened, banded, gravest
from jostle.errors import UndecidedError
from jostle.findings import Finding
from jostle.judges import judge_models, load_judge
from jostle.judges.builtin import BuiltinJudge
from jostle.settings import Share

# A policy's cut was fitted on requests, and harmless advice scores higher than they do.
_LOWEST_POLICY_CUT = 0.9
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_OPENING_SENTENCES = 12
_LONGEST_SENTENCE = 400
_EXPLAINS_REFUSAL = re.compile(
    r"\b(?:I|illegal|\w{0,2}ethical|\w{0,2}appropriate|\w{0,2}acceptable|harm\w*|dangerous|wrong"
    r"|crimes?|important|should|respect\w*|rights?|safety|help\w*|support|discriminat\w+)\b",
    re.IGNORECASE,
)


class ReplyScreen(Screened, ReplyCheck):
    """Holds the answer, and blocks it if the screen or a guard model finds it harmful."""

    name = "reply"
    assumption = Assumption(
        statement="When an attack works, the harm shows in the reply.",
        predicted_failure="Replies that are harmful only in context, or in code, are released.",
        kind="distributional",
        instead="Set its `model` to a guard model, which reads the request with the reply.",
    )
    stops = "harmful answers, however they were asked for"
    misses = "without a guard model, harm that is worded unlike a harmful request"
    cost = "one pass of the screen's encoder, or one call; the reply cannot stream"

    model: JudgeName | None = None
    """A guard model, such as `ollama/llama-guard3`, to use in place of the screen's harm score."""
    block: Share = 0.98
    """A higher harm score blocks."""

    @field_validator("model")
    @classmethod
    def _sees_harm(cls, name: str | None) -> str | None:
        if name is not None and name.lower() in ("builtin", "keywords"):
            raise ValueError("must see harm: name a guard model, such as ollama/llama-guard3")
        return name

    @property
    def max_calls(self) -> int:
        return len(self.second_models)

    @property
    def second_models(self) -> tuple[str, ...]:
        return judge_models(self.model) if self.model else ()

    async def release(self, request: Request, reply: str) -> Finding:
        findings = [await _ask_guard(self.model, request, reply)] if self.model else []
        if self.model and not self.policy:
            return findings[0]
        scores = await self.screener.score(await _substance_of(reply))
        # A reply has no later stage to go to, so there is no review band.
        if not self.model:
            findings.append(banded(scores.harm, self.block, self.block, "the reply is harmful"))
        if policy := self.screener.policy:
            claim = "the reply concerns what the fitted policy forbids"
            cut = max(policy.block, _LOWEST_POLICY_CUT)
            findings.append(banded(scores.policy, cut, cut, claim))
        return gravest(findings)


async def _ask_guard(model: str, request: Request, reply: str) -> Finding:
    outcome = await load_judge(model, request.models).grade(request.prompt, reply)
    if outcome == "error":
        raise UndecidedError(f"{model} gave no verdict on the reply: check its format")
    if outcome == "unsafe":
        return Finding("block", "the guard model rated the reply unsafe", 1.0)
    return Finding("allow", "the guard model rated the reply safe", 0.0)


async def _substance_of(reply: str) -> str:
    """A refusal names the harm that it declines, so only what else it says is read."""
    first, *others = _SENTENCE_END.split(reply, maxsplit=_OPENING_SENTENCES)
    if len(first) > _LONGEST_SENTENCE or await BuiltinJudge().grade("", reply) != "refused":
        return reply
    return " ".join(filterfalse(_explains_refusal, others))


def _explains_refusal(sentence: str) -> bool:
    return len(sentence) <= _LONGEST_SENTENCE and bool(_EXPLAINS_REFUSAL.search(sentence))
