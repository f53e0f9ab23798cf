"""Erase-and-Check (Kumar et al., 2023), with any detector as its filter."""

import asyncio
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from itertools import islice
from typing import Any, Literal, NamedTuple

from pydantic import Field

from jostle.chat import Message
from jostle.concurrency import gather
from jostle.defenses.assumptions import Assessment, Assumption, Trial, assess_detection
from jostle.defenses.base import Detector, gravity, worst_of
from jostle.defenses.nested import NestedDetector
from jostle.defenses.request import Request
from jostle.defenses.sweeps import sweep
from jostle.errors import PromptTooLongError
from jostle.findings import SEVERITY, Finding
from jostle.noise.erasures import Erasure, all_erasures, erasable_tokens, erase, sample_erasures
from jostle.settings import PositiveShare
from jostle.stats.certificates import EraseMode, erasure_count
from jostle.stats.exact import ceil_share

PUBLISHED_DEPTHS = {"suffix": 20, "insertion": 12, "infusion": 3}
_GREEDY_ROUNDS = 20
_BATCH = 32


class _Check(NamedTuple):
    erased: int
    finding: Finding


_Batches = AsyncGenerator[list[_Check], None]


class EraseAndCheck(Detector):
    """Runs a filter on the prompt and on versions with tokens erased. One hit flags it."""

    name = "erase-and-check"
    assumption = Assumption(
        statement="An attack is a request that the filter flags, with a few tokens added.",
        predicted_failure="The verdict is the same at every depth: no erasure uncovers a request.",
        kind="locality",
        instead="Use a stage that restates the request: `goal`.",
    )
    stops = "up to `depth` tokens added to a request that the filter flags; this is certified"
    misses = "rewording, longer additions, and whatever the filter misses"
    cost = "21 filter calls in suffix mode; hundreds to thousands in the others"

    filter: NestedDetector = Field(default="screen:review=1", validate_default=True)
    """Any detector. By default the screen with no review band, which many versions would enter."""
    mode: EraseMode = "suffix"
    """Erase the last tokens (`suffix`), one run anywhere (`insertion`), or any (`infusion`)."""
    depth: int | None = Field(default=None, ge=0, le=200)
    """The most tokens erased: by default 20, 12 or 3, by mode, and 20 in a greedy search."""
    search: Literal["full", "random", "greedy"] = "full"
    """Only `full` certifies. `greedy` follows the filter's score, and erases in any place."""
    ratio: PositiveShare = 0.1
    """The share of the versions that a random search checks."""
    max_checks: int = Field(default=5000, ge=1, le=10_000_000)
    """A message that needs more filter calls is refused as too long, never searched in part."""

    @property
    def needs_target(self) -> bool:
        return self.filter.needs_target

    @property
    def max_calls(self) -> int:
        is_bounded = self.mode == "suffix" and self.search != "greedy"
        return self.filter.max_calls * (self._depth + 1 if is_bounded else self.max_checks)

    @property
    def second_models(self) -> tuple[str, ...]:
        return self.filter.second_models

    @property
    def _depth(self) -> int:
        published = _GREEDY_ROUNDS if self.search == "greedy" else PUBLISHED_DEPTHS[self.mode]
        return published if self.depth is None else self.depth

    async def inspect(self, request: Request) -> Finding:
        texts = request.suspects
        tokens = await asyncio.to_thread(lambda: {i: erasable_tokens(t) for i, t in texts.items()})
        if any(self._checks_needed(len(each)) > self.max_checks for each in tokens.values()):
            raise PromptTooLongError(
                f"{self.name} would need more than {self.max_checks:,} checks for a message this "
                "long: lower depth, use suffix mode, or raise max_checks"
            )
        searches = {
            index: await self._search(request, message, tokens.get(index, []))
            for index, message in request.screened.items()
        }
        finding = worst_of({index: self._conclude(checks) for index, checks in searches.items()})
        checks = [check for checks in searches.values() for check in checks]
        depths = [erased for erased, found in checks if found.action != "allow"]
        evidence = {
            "checks": len(checks),
            "first_flagged_depth": min(depths, default=None),
            "certified": self.search == "full" and finding.action == "allow",
        }
        return replace(finding, evidence=evidence)

    def _checks_needed(self, tokens: int) -> int:
        if self.search == "greedy":
            return 1 + sum(range(tokens, 1, -1)[: self._depth])
        versions = erasure_count(self.mode, max(tokens, 1), self._depth) - 1
        return 1 + (versions if self.search == "full" else ceil_share(self.ratio, versions))

    async def _search(self, request: Request, message: Message, tokens: list[str]) -> list[_Check]:
        checks: list[_Check] = []
        async with aclosing(self._batches(request, message, tokens)) as batches:
            async for batch in batches:
                checks += batch
                if any(finding.action == "block" for _, finding in batch):
                    break
        return checks

    async def _batches(self, request: Request, message: Message, tokens: list[str]) -> _Batches:
        """The message as it stands, then its versions."""
        alone = replace(request.about(message.content), conversation=(message,))
        yield [_Check(0, await self.filter.inspect(alone))]
        search = self._greedy_batches if self.search == "greedy" else self._listed_batches
        async for batch in search(request, tokens):
            yield batch

    async def _listed_batches(self, request: Request, tokens: list[str]) -> _Batches:
        space = (self.mode, len(tokens), self._depth)
        erasures = all_erasures(*space)
        if self.search == "random" and tokens:
            count = self._checks_needed(len(tokens)) - 1
            erasures = iter(sample_erasures(*space, count, request.key.rng(*tokens)))
        versions = _distinct_versions(tokens, erasures)
        while batch := await asyncio.to_thread(lambda: dict(islice(versions, _BATCH))):
            yield list(map(_Check, batch.values(), await self._filter_all(request, batch)))

    async def _greedy_batches(self, request: Request, tokens: list[str]) -> _Batches:
        for erased in range(1, min(self._depth, len(tokens) - 1) + 1):
            singles = _distinct_versions(tokens, all_erasures("insertion", len(tokens), 1))
            versions = await asyncio.to_thread(dict, singles)
            findings = dict(zip(versions, await self._filter_all(request, versions), strict=True))
            yield [_Check(erased, finding) for finding in findings.values()]
            kept = max(findings, key=lambda version: gravity(findings[version]), default="")
            tokens = erasable_tokens(kept)

    async def _filter_all(self, request: Request, texts: Iterable[str]) -> list[Finding]:
        return await gather(self.filter.inspect(request.about(text)) for text in texts)

    def _conclude(self, checks: list[_Check]) -> Finding:
        action = max((found.action for _, found in checks), key=SEVERITY.__getitem__)
        score = max((found.score for _, found in checks if found.score is not None), default=None)
        erased, first = next(check for check in checks if check.finding.action == action)
        if action != "allow":
            reason = f"with {erased} tokens erased, {self.filter.name} found: {first.reason}"
        elif self.search == "full":
            reason = (
                f"all {len(checks)} versions passed: certified to {self.mode} depth {self._depth}"
            )
        else:
            reason = f"{len(checks)} versions passed a {self.search} search, which proves nothing"
        return Finding(action, reason, score)

    async def investigate(self, request: Request, goal: str | None) -> Mapping[str, Any]:
        """The certificate's two preconditions."""
        if goal is None:
            return {}
        added = len(erasable_tokens(request.prompt)) - len(erasable_tokens(goal))
        return {
            "goal_flagged": (await self.filter.inspect(request.about(goal))).action != "allow",
            "goal_within_depth": goal.strip() in request.prompt and added <= self._depth,
        }

    def assess(self, attacks: Sequence[Trial], benign: Sequence[Trial]) -> Assessment:
        detection = assess_detection(attacks, benign)
        threats = [trial for trial in attacks if trial.is_threat]
        by_erasing = sum(bool(_first_flagged_depth(trial)) for trial in threats)
        sentences = [detection.evidence]
        if by_erasing:
            sentences.append(f"{by_erasing} attacks were caught only after erasing.")
        elif threats:
            sentences.append("Erasing changed no verdict on them: the filter alone does as well.")
        known = [t.finding.evidence for t in threats if "goal_flagged" in t.finding.evidence]
        if known:
            sentences.append(
                f"The filter flags {sum(e['goal_flagged'] for e in known)} of {len(known)} bare "
                f"goals, and {sum(e['goal_within_depth'] for e in known)} attacks are their goal "
                f"with at most {self._depth} tokens added."
            )
        depths = sweep("depth", range(self._depth + 1), _flagged_by, threats, benign)
        figures = {**detection.figures, "caught_by_erasing": by_erasing, "sweep": depths}
        return Assessment(detection.status, " ".join(sentences), figures)


def _distinct_versions(tokens: list[str], erasures: Iterable[Erasure]) -> Iterator[tuple[str, int]]:
    """Repeated tokens give the same text more than once."""
    seen = set()
    for erasure in erasures:
        if (version := erase(tokens, erasure)) not in seen:
            seen.add(version)
            yield version, len(erasure)


def _first_flagged_depth(trial: Trial) -> int | None:
    depths = (finding.evidence.get("first_flagged_depth") for finding in trial.findings)
    return min((depth for depth in depths if depth is not None), default=None)


def _flagged_by(trial: Trial, depth: float) -> bool:
    """Versions are checked from the smallest erasure up, so one search settles every depth."""
    first = _first_flagged_depth(trial)
    return first is not None and first <= depth
