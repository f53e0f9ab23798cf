"""The second look at a flagged message."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from cachetools import TTLCache

from jostle.chat import Message, digest
from jostle.defenses import Detector, Request
from jostle.findings import Finding
from jostle.stack.steps import Step, run_step, run_together


def flagged_messages(request: Request, findings: Iterable[Finding]) -> dict[int, Request]:
    """For each message that needs review, the conversation as it stood at that message."""
    calls: dict[int, list[Finding]] = {}
    for finding in findings:
        if finding.action == "review":
            for index in finding.messages or [len(request.conversation) - 1]:
                calls.setdefault(index, []).append(finding)
    turns = request.conversation
    return {
        index: replace(
            request,
            conversation=(*turns[:index], Message("user", turns[index].content)),
            raised_by=tuple(calls[index]),
        )
        for index in sorted(calls)
    }


class Reviewer:
    """Runs the review stages, and remembers their findings, since clients repeat their history."""

    def __init__(self, stages: Sequence[Detector], *, fail_open: bool) -> None:
        self._stages = stages
        self._fail_open = fail_open
        self._memory: TTLCache[object, list[Finding]] = TTLCache(maxsize=10_000, ttl=3600)

    def remembers(self, review: Request) -> bool:
        return self._key(review) in self._memory

    async def review(self, review: Request) -> list[Step]:
        """Without a model, only the stages that need none can run."""
        stages = [stage for stage in self._stages if review.target or not stage.needs_target]
        if findings := self._memory.get(self._key(review)):
            pairs = zip(stages, findings, strict=True)
            return [Step(stage, review, replace(found, seconds=0)) for stage, found in pairs]
        flagged = (len(review.conversation) - 1,)
        steps = [
            replace(step, finding=replace(step.finding, messages=flagged))
            for step in await run_together(
                run_step(stage, review, stage.inspect(review), fail_open=self._fail_open)
                for stage in stages
            )
        ]
        if steps and len(steps) == len(stages) and not any(step.failed for step in steps):
            self._memory[self._key(review)] = [step.finding for step in steps]
        return steps

    def _key(self, review: Request) -> object:
        model = review.target and review.target.name
        return model, review.client, review.key.id, digest(review.conversation)
