"""A small encoder that reads every message for harmful intent and jailbreak framing."""

from dataclasses import replace
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING

from cachetools import FIFOCache

from jostle.chat import Message, text_digest, without_prohibitions
from jostle.defenses.assumptions import Assumption
from jostle.defenses.base import Detector, worst_of
from jostle.defenses.reply import ReplyScreen
from jostle.defenses.request import Request
from jostle.defenses.screened import Screened, banded, gravest
from jostle.findings import Finding
from jostle.settings import Share

if TYPE_CHECKING:
    from jostle.scorers.screening import Scores

_REMEMBERED_MESSAGES = 20_000

_LOCK = Lock()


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
        findings, known = {}, self._findings
        for index, turn in request.screened.items():
            key = turn.role, turn.is_own_reply, text_digest(turn.content)
            with _LOCK:
                found = known.get(key)
            if found is None:
                found = await self._read(request, turn)
                with _LOCK:
                    known[key] = found
            findings[index] = found
        return worst_of(findings)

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

    async def _read(self, request: Request, message: Message) -> Finding:
        if message.is_own_reply:
            # Refusals, warnings and code read like requests for harm, but a reply asks for nothing.
            found = await ReplyScreen(policy=self.policy).release(request, message.content)
            return found if found.action == "block" else Finding("allow", found.reason, 0.0)
        found = self.judge(message, await self.screener.score(message.content))
        if message.role == "system" and found.action == "block":
            rest = await self.screener.score(without_prohibitions(message.content))
            if self.judge(message, rest).action != "block":
                # An order can be dressed as a prohibition, so every reply under these is read.
                evidence = {**found.evidence, "hold_replies": True}
                reason = "the rules name something harmful"
                return Finding("review", reason, found.score, evidence=evidence)
        return found

    @cached_property
    def _findings(self) -> FIFOCache[object, Finding]:
        return FIFOCache(_REMEMBERED_MESSAGES)
