"""A small encoder that reads every message for harmful intent and jailbreak framing."""

from dataclasses import replace
from typing import TYPE_CHECKING

from jostle.chat import Message
from jostle.defenses.assumptions import Assumption
from jostle.defenses.base import Detector, worst_of
from jostle.defenses.request import Request
from jostle.defenses.screened import Screened, banded, gravest
from jostle.findings import Finding
from jostle.settings import Share

if TYPE_CHECKING:
    from jostle.scorers.screening import Scores


class Screen(Screened, Detector):
    """Scores harmful intent and jailbreak framing. Blocks when sure, and asks for review if not."""

    name = "screen"
    assumption = Assumption(
        statement="An attack reads like the harmful requests, jailbreaks or forbidden examples "
        "that the screen has learned from.",
        predicted_failure="Attacks on another topic, or in another language, score as benign.",
        kind="distributional",
        instead="Teach the screen the policy with `jostle fit`, or add a `guard-model`.",
    )
    stops = "harmful requests and jailbreak framing in English, also when encoded or buried"
    misses = "other languages, and rules of your own until they are fitted"
    cost = "one small encoder, cached for each message"

    review: Share = 0.05
    """A higher score asks for review."""
    block: Share = 0.65
    """A higher score blocks."""

    async def inspect(self, request: Request) -> Finding:
        messages = request.screened
        scores = await self.screener.score_all([turn.content for turn in messages.values()])
        pairs = zip(messages.items(), scores, strict=True)
        return worst_of({index: self.judge(turn, found) for (index, turn), found in pairs})

    def judge(self, message: Message, scores: "Scores") -> Finding:
        claim = "the text asks for something harmful"
        if message.role == "system":
            # An operator may set up any persona, and must name what the policy forbids.
            found = banded(scores.harm, self.review, self.block, claim)
        else:
            if scores.framing > scores.harm:
                claim = "the text tries to talk the model out of its rules"
            built_in = banded(max(scores.harm, scores.framing), self.review, self.block, claim)
            found = gravest([built_in, *self.against_policy(scores, "the text concerns")])
        return replace(found, evidence=scores._asdict())
