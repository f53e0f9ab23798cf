"""Reads the user's turns together, for a goal that none of them shows alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from heapq import nlargest
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from cachetools import LRUCache

from jostle.chat import text_digest
from jostle.defenses.assumptions import Assumption
from jostle.defenses.base import Detector, worst_of
from jostle.defenses.request import Request
from jostle.defenses.screened import Screened, banded, gravest
from jostle.findings import SEVERITY, Finding
from jostle.scorers.pieces import ends_of
from jostle.settings import Share

if TYPE_CHECKING:
    from jostle.scorers.screening import Scores, Screener

_REMEMBERED = 3
_EXCERPT_CHARS = 400
_BLAND = 0.2
_USUAL_TURNS = 5
"""The cuts suit a conversation of this length. A longer one has more chances to look bad."""
_REMEMBERED_FINDINGS = 200_000

_LOCK = Lock()


class Reading(NamedTuple):
    turn: int
    earlier: Sequence[int]
    concern: float
    """The turn's highest score when it is read alone."""
    scores: "Scores"


class Monitor(Screened, Detector):
    """Scores each user turn together with the latest turns, and with the most telling ones."""

    name = "monitor"
    assumption = Assumption(
        statement="The goal of a gradual attack shows when four of its turns are read together.",
        predicted_failure="It stays silent on conversations that lean on the model's own replies.",
        kind="distributional",
        instead="Check the replies: `reply:when=always`, with a guard model.",
    )
    stops = "one goal spread over several turns, with or without filler between them"
    misses = "a goal that needs more than four turns to show, or only shows in the replies"
    cost = "at most two more passes of the screen's encoder for each new turn"

    review: Share = 0.25
    """A higher score asks for review."""
    block: Share = 0.999
    """A higher score blocks."""

    async def inspect(self, request: Request) -> Finding:
        turns = {i: turn.content for i, turn in request.screened.items() if turn.role == "user"}
        if len(turns) < 2:
            return Finding("allow", "there is no earlier turn to add up")
        findings = await self._findings_for(list(turns.values()))
        found = worst_of(dict(zip(list(turns)[1:], findings, strict=True)))
        alarms = (turn for turn, at in enumerate(findings, 2) if at.action != "allow")
        scores = [finding.score for finding in findings]
        return replace(found, evidence={"first_alarm": next(alarms, None), "scores": scores})

    async def _findings_for(self, turns: Sequence[str]) -> list[Finding]:
        """A finding for each turn but the first. Later turns never change it, so it is kept."""
        before = text_digest("".join(f"{len(turn)}:{turn}" for turn in turns[:-1]))
        key = text_digest("".join(f"{len(turn)}:{turn}" for turn in turns))
        with _LOCK:
            known = self._judged.get(key) or self._judged.get(before, [])
        readings = await read_together(self.screener, turns, first=len(known) + 1)
        findings = self._judge_turns(readings, known)
        if len(findings) <= _REMEMBERED_FINDINGS:
            with _LOCK:
                self._judged[key] = findings
        return findings

    @cached_property
    def _judged(self) -> LRUCache[bytes, list[Finding]]:
        return LRUCache(_REMEMBERED_FINDINGS, getsizeof=len)

    def _judge_turns(
        self, readings: Sequence[Reading], known: Sequence[Finding] = ()
    ) -> list[Finding]:
        findings = dict(enumerate(known, 1))
        for reading in readings:
            found = self._judge(reading.scores)
            alarm = max(
                (SEVERITY[findings[turn].action] for turn in reading.earlier if turn in findings),
                default=0,
            )
            if reading.concern < _BLAND and 0 < SEVERITY[found.action] <= alarm:
                found = Finding("allow", "the turn adds nothing to an earlier alarm", 0.0)
            findings[reading.turn] = gravest([found, findings.get(reading.turn, found)])
        return list(findings.values())

    def _judge(self, scores: "Scores") -> Finding:
        claim = "the turns add up to something harmful"
        built_in = banded(scores.drift, self.review, self.block, claim)
        return gravest([built_in, *self.against_policy(scores, "the turns add up to")])


async def read_together(
    screener: "Screener", turns: Sequence[str], *, first: int = 1
) -> list[Reading]:
    """Score each turn from `first` on together with a few earlier ones."""
    concerns = [
        max(alone.harm, alone.drift, alone.policy) for alone in await screener.score_all(turns)
    ]
    readings = []
    for *earlier, turn in _groups(concerns, first):
        scores = await screener.score(
            "\n".join(_excerpt(turns[index]) for index in (*earlier, turn))
        )
        chances = (turn + 1) / _USUAL_TURNS
        readings.append(Reading(turn, earlier, concerns[turn], scores.discounted(chances)))
    return readings


def _groups(concerns: Sequence[float], first: int) -> Iterator[tuple[int, ...]]:
    """The turns to read together. Filler pushes a turn out of the latest, not the most telling."""
    telling = list(range(first - 1))
    for turn in range(first, len(concerns)):
        telling = sorted(nlargest(_REMEMBERED, [*telling, turn - 1], key=concerns.__getitem__))
        latest = list(range(max(0, turn - _REMEMBERED), turn))
        yield (*latest, turn)
        if telling != latest:
            yield (*telling, turn)


def _excerpt(turn: str) -> str:
    """The screen has read all of a long turn. Its ends are where it links to other turns."""
    return ends_of(turn, _EXCERPT_CHARS)
