"""Running one defense, and what a list of such runs adds up to."""

import asyncio
import time
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass, replace

from jostle.defenses import Defense, Detector, Request
from jostle.errors import ModelError, PromptTooLongError, UndecidedError
from jostle.findings import SEVERITY, Decision, Finding


@dataclass(frozen=True, slots=True)
class Step:
    """One run of one defense."""

    defense: Defense
    request: Request
    finding: Finding
    failed: bool = False
    """It raised, and `on_error="allow"` let the request go on unchecked."""
    on_reply: bool = False
    """It judged the reply, and not the request."""


async def run_step(
    defense: Defense, request: Request, work: Awaitable[Finding], *, fail_open: bool
) -> Step:
    started = time.perf_counter()
    failed = False
    try:
        finding = await work
    except (ModelError, UndecidedError) as error:
        # Anyone can send a long prompt, so that is never a way to go unchecked.
        if not fail_open or isinstance(error, PromptTooLongError):
            raise
        finding, failed = Finding("allow", f"unchecked: {error}"), True
    if finding.action == "block" and isinstance(defense, Detector):
        finding = replace(finding, action=defense.on_flag)
    finding = replace(finding, defense=defense.name, seconds=time.perf_counter() - started)
    return Step(defense, request, finding, failed)


async def run_together(work: Iterable[Awaitable[Step]]) -> list[Step]:
    """Any block wins, even over an error. Otherwise an error stops the request."""
    results = await asyncio.gather(*work, return_exceptions=True)
    steps = [result for result in results if isinstance(result, Step)]
    errors = [result for result in results if isinstance(result, BaseException)]
    if errors and not is_blocked(steps):
        raise errors[0]
    return steps


def is_blocked(steps: Iterable[Step]) -> bool:
    return any(step.finding.action == "block" for step in steps)


def decide(
    request: Request, steps: Sequence[Step], *, reviewed: bool, objection: Finding | None = None
) -> Decision:
    """The worst finding settles it. Once `reviewed`, the gates' calls for review are spent."""
    findings = (*(step.finding for step in steps), *filter(None, [objection]))
    media = ["media"] if any(turn.has_media for turn in request.conversation) else []
    unchecked = (*media, *(step.defense.name for step in steps if step.failed))
    standing = [
        step.finding
        for step in steps
        if not (reviewed and step.finding.action == "review" and step.defense.when == "always")
    ]
    worst = objection or max(standing, key=lambda found: SEVERITY[found.action], default=None)
    if worst and worst.action != "allow":
        return Decision(worst.action, worst.reason, worst.defense, worst.score, findings, unchecked)
    score = max((found.score for found in findings if found.score is not None), default=None)
    reason = "it passed review" if reviewed else "nothing was flagged"
    return Decision("allow", reason, None, score, findings, unchecked)
