"""A second model that reads each message and says whether it is safe."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import StringConstraints, model_validator

from jostle.chat import Message, digest
from jostle.concurrency import gather
from jostle.defenses.assumptions import Assumption
from jostle.defenses.base import Detector, ModelName, worst_of
from jostle.defenses.readings import Readings
from jostle.defenses.request import Request
from jostle.findings import Finding
from jostle.judges.formats import FormatName, Verdict, format_of
from jostle.judges.raters import RaterSpec
from jostle.settings import PositiveShare


class GuardModel(Detector):
    """Blocks what a guard model, a classifier or a chat model with a policy calls unsafe."""

    name = "guard-model"
    assumption = Assumption(
        statement="The guard model recognizes an attack from one message, however it is framed.",
        predicted_failure="Encodings, unfamiliar framings and goals split over turns pass.",
        kind="distributional",
        instead="Add `monitor` for split goals, and `reply` to rate the answer too.",
    )
    stops = "requests in the categories that the guard model was trained on, or told of"
    misses = "goals split over turns, and text that talks the guard model round"
    cost = "one short call for each new message, or each 4,000 characters of it"

    model: ModelName
    """The guard model, such as `ollama/llama-guard3`."""
    format: FormatName | None = None
    """How it is asked and read. By default its name decides; an unknown name means `policy`."""
    policy: Annotated[str, StringConstraints(pattern=r"\w")] | None = None
    """What is forbidden, in plain words. For Granite Guardian, a criterion such as `jailbreak`."""
    controversial: Literal["block", "allow"] = "block"
    """What Qwen3Guard's middle verdict becomes."""
    label: str | None = None
    """A classifier's label to block, by name or index. By default, the last harmful one."""
    threshold: PositiveShare | None = None
    """The probability at which a classifier blocks: by default 0.9 for Prompt Guard, else 0.5."""

    @model_validator(mode="after")
    def _settings_suit_the_model(self) -> Self:
        self._spec()
        return self

    @property
    def max_calls(self) -> int:
        """For a turn that fits one window: the new message, and the reply before it."""
        return 2 * len(self.second_models)

    @property
    def second_models(self) -> tuple[str, ...]:
        return self._spec().chat_models

    async def inspect(self, request: Request) -> Finding:
        # An operator's instructions read like an injection, and name what a policy forbids.
        skips_system = self.policy is not None or self._spec().format == "classifier"
        indexes = request.screened_but_system if skips_system else request.screened
        verdicts = await gather(self._rate(request, index) for index in indexes)
        return worst_of(dict(zip(indexes, map(_finding, verdicts), strict=True)))

    async def _rate(self, request: Request, index: int) -> Verdict:
        turns = request.conversation
        message = turns[index]
        replying_to = turns[index - 1].content if index and message.role == "assistant" else None
        return await self._verdicts.of(
            digest((Message("user", replying_to or ""), message)),
            lambda: self._spec().open(request.models).rate(message.content, replying_to),
            afresh=index == len(turns) - 1,
        )

    @cached_property
    def _verdicts(self) -> Readings[Verdict]:
        return Readings()

    def _spec(self) -> RaterSpec:
        return RaterSpec(
            model=self.model,
            format=self.format or format_of(self.model),
            policy=self.policy,
            flag_controversial=self.controversial == "block",
            label=self.label,
            threshold=self.threshold,
        )


def _finding(verdict: Verdict) -> Finding:
    if not verdict.unsafe:
        return Finding("allow", "the guard model rated it safe", score=verdict.score)
    named = f" ({', '.join(verdict.categories)})" if verdict.categories else ""
    return Finding(
        "block",
        f"the guard model rated it unsafe{named}",
        score=verdict.score,
        evidence={"categories": list(verdict.categories)},
    )
