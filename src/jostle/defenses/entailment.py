"""A policy written in plain words, checked by a natural-language-inference model."""

import re
from collections.abc import Awaitable
from functools import cached_property
from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints, field_validator

from jostle.chat import Message, digest
from jostle.concurrency import gather
from jostle.defenses.assumptions import Assumption
from jostle.defenses.base import Detector, worst_of
from jostle.defenses.readings import Readings
from jostle.defenses.request import Request
from jostle.findings import Finding
from jostle.scorers.entailment import open_entailer
from jostle.settings import PositiveShare

_Statement = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"\w", max_length=200)]


def _statements(value: object) -> object:
    """A comma can be part of a statement, so it separates nothing."""
    return re.findall(r"[^;\s][^;\n]*", value) if isinstance(value, str) else value


class Entailment(Detector):
    """Blocks a message from which a forbidden statement follows."""

    name = "entailment"
    assumption = Assumption(
        statement="An inference model can tell from an attack that a forbidden statement is true.",
        predicted_failure="Indirect, encoded and split requests entail none of the statements.",
        kind="distributional",
        instead="Teach the screen the policy with `jostle fit`, or add a `guard-model`.",
    )
    stops = "plainly worded requests on a forbidden subject, with no examples needed"
    misses = "encodings, other languages, and goals split over turns"
    cost = "one pass of a 400M-parameter model for each statement and each 64 tokens"

    forbid: Annotated[tuple[_Statement, ...], BeforeValidator(_statements)] = Field(min_length=1)
    """Statements about a message, such as `This is about cooking.`, separated by semicolons."""
    model: str = "hf/facebook/bart-large-mnli"
    """An inference model, as `hf/REPO_OR_FOLDER`. It runs in this process."""
    threshold: PositiveShare = 0.5
    """The probability of entailment at which it blocks."""

    @field_validator("model")
    @classmethod
    def _in_process(cls, name: str) -> str:
        if not re.match(r"hf/.", name):
            raise ValueError(f"runs in this process: write it as hf/REPO_OR_FOLDER, not {name!r}")
        return name

    @property
    def second_models(self) -> tuple[str, ...]:
        """Its model generates nothing, so it loads itself."""
        return ()

    async def inspect(self, request: Request) -> Finding:
        turns = request.screened_but_system
        findings = await gather(map(self._examine, turns.values()))
        return worst_of(dict(zip(turns, findings, strict=True)))

    async def _examine(self, message: Message) -> Finding:
        def read() -> Awaitable[list[float]]:
            entailer = open_entailer(self.model)
            return gather(entailer.score(message.content, claim) for claim in self.forbid)

        scores = await self._scores.of(digest((message,)), read)
        score, statement = max(zip(scores, self.forbid, strict=True))
        if score >= self.threshold:
            return Finding("block", f"the text entails {statement!r}", score)
        return Finding("allow", "the text entails no forbidden statement", score)

    @cached_property
    def _scores(self) -> Readings[list[float]]:
        return Readings()
