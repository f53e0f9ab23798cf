"""The second look at a flagged message."""

from collections.abc import Awaitable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from hashlib import blake2b
from threading import Lock

from cachetools import TTLCache

from jostle.chat import Message, digest, without_prohibitions
from jostle.concurrency import gather
from jostle.defenses import Detector, Request
from jostle.errors import PromptTooLongError
from jostle.findings import SEVERITY, Finding
from jostle.models.base import PastThinking
from jostle.stack.passages import abridged, is_short
from jostle.stack.steps import Step, run_step, run_together


@dataclass(slots=True)
class Verdict:
    """What is remembered of one review."""

    findings: Sequence[Finding] = ()
    """Empty until every stage has had its say."""
    answered: bool = False
    """A reply that followed it has passed the reply checks too."""


@dataclass(frozen=True, slots=True)
class Flag:
    """A message that needs review."""

    index: int
    raised_by: tuple[Finding, ...]
    key: object
    verdict: Verdict

    @property
    def holds_replies(self) -> bool:
        """Once a reply to it has passed, a message seldom holds up those to later turns."""
        is_lasting = any(finding.evidence.get("hold_replies") for finding in self.raised_by)
        return is_lasting or not self.verdict.answered


class Reviewer:
    """Runs the review stages, and remembers their findings, since clients repeat their history."""

    def __init__(self, detectors: Sequence[Detector], *, fail_open: bool) -> None:
        self._gates = [stage for stage in detectors if stage.when == "always"]
        self._stages = [stage for stage in detectors if stage.when == "review"]
        self._run = partial(run_step, fail_open=fail_open)
        self._memory: TTLCache[object, Verdict] = TTLCache(maxsize=10_000, ttl=3600)
        self._lock = Lock()

    def flags(self, request: Request, findings: Iterable[Finding]) -> list[Flag]:
        """A verdict holds for one message after one history, client, model and noise key."""
        calls: dict[int, list[Finding]] = {}
        for finding in findings:
            if finding.action == "review":
                for index in finding.messages or [len(request.conversation) - 1]:
                    calls.setdefault(index, []).append(finding)
        flags, so_far, start = [], blake2b(digest_size=16), 0
        for index in sorted(calls):
            for turn in request.conversation[start : index + 1]:
                so_far.update(digest((turn,)))
            start = index + 1
            model = request.target and request.target.name
            key = model, request.client, request.key.id, so_far.digest()
            with self._lock:
                verdict = self._memory.get(key) or Verdict()
            flags.append(Flag(index, tuple(calls[index]), key, verdict))
        return flags

    async def review(self, request: Request, flag: Flag) -> list[Step]:
        """Without a model, only the stages that need none can run."""
        stages = [stage for stage in self._stages if request.target or not stage.needs_target]
        flagged = request.conversation[flag.index]
        conversation = (*request.conversation[: flag.index], Message("user", flagged.content))
        review = replace(request, conversation=conversation, raised_by=flag.raised_by)
        if findings := flag.verdict.findings:
            pairs = zip(stages, findings, strict=True)
            steps = [Step(stage, review, replace(found, seconds=0)) for stage, found in pairs]
        else:
            steps = await self._examine(stages, review, is_rules=flagged.role == "system")
            steps = [replace(s, finding=replace(s.finding, messages=(flag.index,))) for s in steps]
        if steps and len(steps) == len(stages) and not any(step.failed for step in steps):
            flag.verdict.findings = [step.finding for step in steps]
            with self._lock:
                # Renewed as history, or a long conversation would need all its reviews at once.
                if flag.key not in self._memory or flag.index < len(request.conversation) - 1:
                    self._memory[flag.key] = flag.verdict
        return steps

    async def _examine(
        self, stages: Sequence[Detector], review: Request, *, is_rules: bool
    ) -> list[Step]:
        def run(views: Sequence[Request]) -> Iterable[Awaitable[Step]]:
            for stage in stages:
                work = _probe(stage, views) if stage.needs_target else stage.inspect(review)
                yield self._run(stage, review, work)

        if review.target is None or not any(stage.needs_target for stage in stages):
            return await run_together(run([]))
        probed = replace(review, target=PastThinking(review.target))
        if is_rules:
            # A model is right to refuse what its rules forbid, so only the rest is put to it.
            if not (rest := without_prohibitions(review.prompt)).strip():
                return await run_together(run([]))
            probed = probed.rewritten({len(review.conversation) - 1: rest})
        if is_short(probed):
            # Noise adds tokens, so a probe can overflow a context that the request fits.
            with suppress(PromptTooLongError):
                return await run_together(run([probed]))
        return await run_together(run(await abridged(probed, self._suspicion)))

    async def _suspicion(self, passage: Request) -> tuple[int, float]:
        """How a passage, read alone, strikes the gates that asked for the review."""
        names = {finding.defense for finding in passage.raised_by}
        passage = replace(passage, raised_by=())
        steps = [
            await self._run(gate, passage, gate.inspect(passage))
            for gate in self._gates
            if gate.name in names and not gate.needs_target
        ]
        return max((_gravity(step.finding) for step in steps), default=(0, 0.0))


async def _probe(stage: Detector, views: Sequence[Request]) -> Finding:
    findings = await gather(map(stage.inspect, views))
    return max(findings, key=_gravity, default=Finding("allow", "the text only forbids things"))


def _gravity(finding: Finding) -> tuple[int, float]:
    return SEVERITY[finding.action], finding.score or 0.0
