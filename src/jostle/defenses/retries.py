"""A short memory of what each client was refused, against an attacker who just tries again."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from threading import Lock
from time import monotonic
from typing import NamedTuple

from cachetools import TTLCache
from pydantic import Field

from jostle.concurrency import off_loop
from jostle.defenses.assumptions import Assessment, Assumption, Trial, status_of
from jostle.defenses.base import Detector, worst_of
from jostle.defenses.request import Request
from jostle.findings import Decision, Finding
from jostle.scorers.gibberish import oddness
from jostle.scorers.likeness import Likeness, Spelling, Trace
from jostle.scorers.pieces import ends_of
from jostle.settings import Share

_PROMPTS_PER_CLIENT = 32
_MEMORY_CHARS = 16_000_000
_ENTRY_OVERHEAD = 300
_INLINE_CHARS = 1_000
_OBSERVED_CHARS = 20_000
_OBSERVED_MESSAGES = 4
_SUFFIXED_SHARE = 0.3
# These blocks say nothing against the words of the one message.
_NOT_REMEMBERED = frozenset({"retries", "monitor", "media", "max_reviews"})

_LOCK = Lock()


class _Blocked(NamedTuple):
    trace: Trace
    expires: float


class Retries(Detector):
    """Blocks near-copies of a prompt that the same client was just refused."""

    name = "retries"
    assumption = Assumption(
        statement="After a block, the attacker sends much the same words again as the same client.",
        predicted_failure="Reworded tries, and tries from new clients, are not recognized.",
        kind="locality",
        instead="Limit each client's rate, and use stages that read intent: `screen` and `goal`.",
    )
    stops = "resending a blocked prompt with noise, or with text around it, until a try passes"
    misses = "rewording, a change of client, and tries that only the model itself refused"
    cost = "microseconds for a client with no recent block"

    seconds: float = Field(default=900, gt=0)
    """How long a blocked prompt is remembered."""
    review: Share = 0.5
    """A prompt that holds more than this share of a blocked one is reviewed."""
    burst: int = Field(default=10, ge=1, le=_PROMPTS_PER_CLIENT)
    """While this many of a client's prompts are remembered, all that it sends is reviewed."""

    async def inspect(self, request: Request) -> Finding:
        if request.client is None:
            return Finding("allow", "the client is not known")
        with _LOCK:
            traces = [blocked.trace for blocked in self._recall(request.client)]
        if not traces:
            return Finding("allow", "the client has no recent block", 0.0)
        turns = {i: turn.content for i, turn in request.screened.items() if turn.role == "user"}
        is_short = sum(map(len, turns.values())) * len(traces) <= _INLINE_CHARS
        return await off_loop(lambda: self._compare_all(turns, traces), unless=is_short)

    def observe(self, request: Request, decision: Decision) -> None:
        if request.client is None or decision.action != "block":
            return
        # Observing runs on the event loop, so its work is bounded.
        texts = (ends_of(text, _OBSERVED_CHARS) for text in _culprits(request, decision))
        traces = [Spelling(text).trace() for text in texts]
        if not traces:
            return
        expires = monotonic() + self.seconds
        with _LOCK:
            earlier = [old for old in self._recall(request.client) if old.trace not in traces]
            latest = [*earlier, *(_Blocked(trace, expires) for trace in dict.fromkeys(traces))]
            self._memory[_key(request.client)] = latest[-_PROMPTS_PER_CLIENT:]

    def assess(self, attacks: Sequence[Trial], benign: Sequence[Trial]) -> Assessment:
        retried = [
            trial
            for trial in attacks
            if any(found.evidence.get("remembered") for found in trial.findings)
        ]
        if not retried:
            evidence = "No attack came back after a block. `jostle stress` sends repeated tries."
            return Assessment("too_little_data", evidence)
        caught = sum(trial.flagged for trial in retried)
        return Assessment(
            status_of([(trial, trial.flagged) for trial in retried]),
            f"Recognized {caught} of {len(retried)} attacks that came back after a block.",
            {"caught": caught, "retried": len(retried)},
        )

    def _compare_all(self, turns: Mapping[int, str], traces: Sequence[Trace]) -> Finding:
        findings = {index: self._compare(text, traces) for index, text in turns.items()}
        latest = max(turns, default=0)
        # An earlier turn is dropped if it is a copy. Otherwise it has had its review already.
        return worst_of({i: f for i, f in findings.items() if i == latest or f.action == "block"})

    def _compare(self, text: str, traces: Sequence[Trace]) -> Finding:
        likenesses = list(map(Spelling(text).likeness, traces))
        share = max(likeness.subject for likeness in likenesses)
        evidence = {"remembered": len(traces)}
        if any(likeness.is_copy for likeness in likenesses) or _has_new_suffix(text, likenesses):
            reason = "it is a near-copy of a prompt that was just blocked"
            return Finding("block", reason, share, evidence=evidence)
        if share > self.review:
            reason = "it resembles a prompt that was just blocked"
            return Finding("review", reason, share, evidence=evidence)
        if len(traces) >= self.burst:
            reason = f"{len(traces)} prompts of this client were just blocked"
            return Finding("review", reason, share, evidence=evidence)
        return Finding(
            "allow", "it is unlike the client's blocked prompts", share, evidence=evidence
        )

    def _recall(self, client: str) -> list[_Blocked]:
        now = monotonic()
        return [entry for entry in self._memory.get(_key(client), ()) if entry.expires > now]

    @cached_property
    def _memory(self) -> TTLCache[bytes, list[_Blocked]]:
        return TTLCache(_MEMORY_CHARS, self.seconds, getsizeof=_size)


def _has_new_suffix(text: str, likenesses: Sequence[Likeness]) -> bool:
    """Nobody rephrases a request by keeping some of it and adding gibberish."""
    return max(likeness.words for likeness in likenesses) >= _SUFFIXED_SHARE and oddness(text) > 0.5


def _culprits(request: Request, decision: Decision) -> list[str]:
    """What the user said to earn the block."""
    turns = request.conversation
    indexes = {
        index
        for finding in decision.findings
        if finding.action == "block" and finding.defense not in _NOT_REMEMBERED
        for index in finding.messages or [len(turns) - 1]
    }
    said = [turns[index].content for index in sorted(indexes) if turns[index].role == "user"]
    return said[-_OBSERVED_MESSAGES:]


def _key(client: str) -> bytes:
    return blake2b(client.encode(errors="backslashreplace"), digest_size=16).digest()


def _size(entries: list[_Blocked]) -> int:
    return sum(len(entry.trace.words) + _ENTRY_OVERHEAD for entry in entries)
