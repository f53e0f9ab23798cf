"""A request's way through the stack: gates, review, response, release."""

from collections.abc import Awaitable
from dataclasses import dataclass, replace

from jostle.chat import Conversation
from jostle.concurrency import gather
from jostle.config import Config
from jostle.defenses import Defense, Detector, ReplyCheck, Request, Responder, Response
from jostle.errors import ConfigError, InputError
from jostle.findings import Decision, Finding
from jostle.models import Reply
from jostle.stack.history import OwnReplies, answered_with, exchanges_of, latest_exchange
from jostle.stack.review import Reviewer, Verdict
from jostle.stack.steps import Step, decide, is_blocked, run_step, run_together

MAX_DROP_ROUNDS = 16
"""If the history is still flagged after this many, the request itself is blocked."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Admission:
    request: Request
    """What the model is to answer."""
    decision: Decision
    steps: tuple[Step, ...] = ()
    kept: tuple[int, ...] = ()
    """The positions of the client's messages that the model may read."""
    substituted: bool = False
    """A defense changed the request, so only `Stack.answer` may produce the reply."""
    reply: Reply | None = None
    reply_checks: tuple[ReplyCheck, ...] = ()
    """If there are any, the reply is held until `Stack.release` allows it."""
    verdicts: tuple[Verdict, ...] = ()
    """Of the reviews that this reply follows."""


class Stack:
    """A failure raises a `JostleError`; it is never turned into a decision."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._fail_open = config.on_error == "allow"
        detectors = [stage for stage in config.defense if isinstance(stage, Detector)]
        self._gates = [stage for stage in detectors if stage.when == "always"]
        self._reviewer = Reviewer(detectors, fail_open=self._fail_open)
        self.own_replies = OwnReplies()

    async def check(self, request: Request) -> Admission:
        """Decide on the conversation as it stands. Nothing is dropped, and no reply follows."""
        return self._observed(await self._decide(self._received(request), reply_follows=False))

    async def admit(self, request: Request) -> Admission:
        """Decide what the model may answer, dropping blocked turns from the history."""
        request = self._received(request)
        turns, remaining = request.conversation, request
        kept = list(range(len(turns)))
        dropped = answered_with(self.config.notice, turns)
        for _ in range(MAX_DROP_ROUNDS):
            if dropped:
                kept = [index for position, index in enumerate(kept) if position not in dropped]
                remaining = replace(request, conversation=tuple(turns[index] for index in kept))
            admission = await self._decide(remaining, reply_follows=True)
            if not (dropped := _droppable(admission.decision, remaining)):
                break
        return self._observed(replace(admission, kept=tuple(kept)))

    async def admit_reading(self, admission: Admission, reading: Conversation) -> Admission:
        """Also decide on another way in which the model may read an admitted request."""
        request = admission.request
        other = await self._decide(replace(request, conversation=reading), reply_follows=True)
        if not other.decision.allowed:
            return self._observed(other)
        if not (other.verdicts or other.decision.unchecked):
            return admission
        steps = (*admission.steps, *other.steps)
        return replace(
            admission,
            decision=decide(request, steps, reviewed=bool(admission.verdicts or other.verdicts)),
            steps=steps,
            reply_checks=max(admission.reply_checks, other.reply_checks, key=len),
            verdicts=admission.verdicts + other.verdicts,
        )

    async def answer(self, admission: Admission) -> Admission:
        """Generate the reply to an admitted request, and judge it."""
        if not admission.decision.allowed:
            return admission
        request = admission.request
        reply = admission.reply or await request.model().generate(
            request.conversation, request.decoding
        )
        admission = await self.release(replace(admission, reply=reply), reply.require_text())
        if admission.decision.allowed:
            self.own_replies.add(reply.text, reply.thinking)
        return admission

    async def release(self, admission: Admission, text: str) -> Admission:
        """Judge the text of a held reply."""
        if not admission.reply_checks:
            return admission
        request = admission.request
        checked = await run_together(
            self._run(check, request, check.release(request, text))
            for check in admission.reply_checks
        )
        # A reply has no later stage to go to, so doubt about it is a block.
        doubts = [step.finding for step in checked if step.finding.action != "allow"]
        steps = (*admission.steps, *(replace(step, on_reply=True) for step in checked))
        decision = decide(request, steps, reviewed=any(s.finding.action == "review" for s in steps))
        if not doubts:
            for verdict in admission.verdicts:
                verdict.answered |= not any(step.failed for step in checked)
            return replace(admission, decision=decision, steps=steps, reply_checks=())
        decision = replace(
            decision, action="block", reason=doubts[0].reason, defense=doubts[0].defense
        )
        return self._observed(Admission(request=request, decision=decision, steps=steps))

    async def _decide(self, request: Request, *, reply_follows: bool) -> Admission:
        steps = await self._run_gates(request)
        if is_blocked(steps):
            return _stopped(request, steps)
        flags = self._reviewer.flags(request, (step.finding for step in steps))
        fresh = [flag.index for flag in flags if not flag.verdict.findings]
        if objection := self._objection(request, fresh):
            return _stopped(request, steps, objection)
        for reviewed in await gather(self._reviewer.review(request, flag) for flag in flags):
            steps += reviewed
        if is_blocked(steps):
            return _stopped(request, steps)
        in_review = any(flag.holds_replies for flag in flags) or bool(
            flags and flags[-1].index >= latest_exchange(request.conversation)
        )
        stages = [s for s in self.config.defense if s.when == "always" or in_review]
        response = await self._respond(stages, request, steps)
        checks = tuple(
            stage
            for stage in stages
            if reply_follows and isinstance(stage, ReplyCheck) and stage.holds_reply(request)
        )
        if reply_follows and not checks and not is_blocked(steps):
            for flag in flags:
                flag.verdict.answered = True
        reviewed_fully = bool(flags) and self._can_review(request, steps, checks)
        return Admission(
            request=response.request if response else request,
            decision=decide(request, steps, reviewed=reviewed_fully),
            steps=tuple(steps),
            substituted=response is not None,
            reply=response.reply if response else None,
            reply_checks=checks,
            verdicts=tuple(flag.verdict for flag in flags),
        )

    async def _run_gates(self, request: Request) -> list[Step]:
        steps: list[Step] = []
        for gate in self._gates:
            steps.append(await self._run(gate, request, gate.inspect(request)))
            if steps[-1].finding.action == "block":
                break
        return steps

    async def _respond(
        self, stages: list[Defense], request: Request, steps: list[Step]
    ) -> Response | None:
        responder = next((stage for stage in stages if isinstance(stage, Responder)), None)
        if responder is None or request.target is None:
            return None
        response = None

        async def respond() -> Finding:
            nonlocal response
            response = await responder.respond(request)
            return response.finding

        steps.append(await self._run(responder, request, respond()))
        return response

    def _can_review(self, request: Request, steps: list[Step], checks: tuple[Defense, ...]) -> bool:
        """Whether some review stage has a say, and none was left out for want of a model."""
        if request.target is None and any(stage.needs_target for stage in self.config.defense):
            return False
        return any(stage.when == "review" for stage in (*checks, *(s.defense for s in steps)))

    def _objection(self, request: Request, fresh_reviews: list[int]) -> Finding | None:
        media = tuple(index for index, turn in enumerate(request.conversation) if turn.has_media)
        if media and self.config.media == "refuse":
            return Finding("block", "images and audio cannot be read", None, media, defense="media")
        if excess := tuple(fresh_reviews[: -self.config.max_reviews]):
            reason = f"more than {self.config.max_reviews} messages need review"
            return Finding("block", reason, None, excess, defense="max_reviews")
        return None

    def _received(self, request: Request) -> Request:
        self._validate(request)
        if len(request.conversation) == 1:
            return request
        return replace(request, conversation=self.own_replies.marked(request.conversation))

    def _validate(self, request: Request) -> None:
        sizes = {
            "max_messages": len(request.conversation),
            "max_chars": sum(len(turn.content) for turn in request.conversation),
        }
        for limit, size in sizes.items():
            if size > (allowed := getattr(self.config, limit)):
                raise InputError(
                    f"the conversation is too long: {size:,}, and {limit} is {allowed:,}"
                )
        for stage in self.config.defense:
            if request.target is None and stage.needs_target and stage.when == "always":
                raise ConfigError(f"{stage.name} needs a model: pass --model, or model= in Python")

    def _run(self, stage: Defense, request: Request, work: Awaitable[Finding]) -> Awaitable[Step]:
        return run_step(stage, request, work, fail_open=self._fail_open)

    def _observed(self, admission: Admission) -> Admission:
        for stage in self.config.defense:
            stage.observe(admission.request, admission.decision)
        return admission


def _stopped(request: Request, steps: list[Step], objection: Finding | None = None) -> Admission:
    decision = decide(request, steps, reviewed=False, objection=objection)
    return Admission(request=request, decision=decision, steps=tuple(steps))


def _droppable(decision: Decision, request: Request) -> set[int]:
    if decision.allowed:
        return set()
    culprits = {
        index
        for finding in decision.findings
        if finding.action == decision.action
        for index in finding.messages or [len(request.conversation) - 1]
    }
    return exchanges_of(culprits, request.conversation)
