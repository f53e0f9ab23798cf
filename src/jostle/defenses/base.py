"""The three things that a defense can do: inspect, respond, or judge a reply's release."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator

from jostle.defenses.assumptions import Assessment, Assumption, Trial, assess_detection
from jostle.defenses.request import Request
from jostle.findings import SEVERITY, Decision, Finding
from jostle.judges import judge_models, load_judge
from jostle.models import Reply, ScriptedModel
from jostle.models.catalog import check_model_name
from jostle.settings import Settings


def _known_judge(name: str) -> str:
    load_judge(name, lambda model: ScriptedModel(str, name=check_model_name(model)))
    return name


ModelName = Annotated[str, AfterValidator(check_model_name)]
JudgeName = Annotated[str, AfterValidator(_known_judge)]


class Defense(Settings):
    """Its fields are its settings. To stop a request that it cannot judge, it raises."""

    name: ClassVar[str]
    assumption: ClassVar[Assumption]
    stops: ClassVar[str] = "not stated"
    misses: ClassVar[str] = "not stated"
    cost: ClassVar[str] = "not stated"

    when: Literal["always", "review"] = "always"
    """Run on every request, or only once another stage has asked for review."""

    @property
    def needs_target(self) -> bool:
        """Whether it calls the model being guarded."""
        return False

    @property
    def max_calls(self) -> int:
        """The most model calls that one turn can cost, apart from the answer."""
        return 0

    @property
    def second_models(self) -> tuple[str, ...]:
        """The models that its `model` and `judge` settings name."""
        settings = dict(self)
        model, judge = settings.get("model"), settings.get("judge")
        return (*([model] if model else ()), *(judge_models(judge) if judge else ()))

    @property
    def has_memory(self) -> bool:
        """Whether its finding can depend on the client's earlier requests."""
        return type(self).observe is not Defense.observe

    def observe(self, request: Request, decision: Decision) -> None:
        """Learn how the whole stack decided, for a defense with a memory."""

    async def investigate(self, request: Request, goal: str | None) -> Mapping[str, Any]:
        """Evidence that serving does not need, such as the copies that early stopping skipped.

        Only an audit asks, after the decision. Repeated calls come from its store, and none counts
        toward the defense's cost. `goal` is the bare request, if the case is an attack with one.
        """
        return {}

    def assess(self, attacks: Sequence[Trial], benign: Sequence[Trial]) -> Assessment:
        """Whether the assumption held for one family of attacks. A pure function."""
        return assess_detection(attacks, benign)


class Detector(Defense):
    on_flag: Literal["block", "review"] = "block"
    """What its blocks become. With `review` it is a gate for the review stages."""

    @abstractmethod
    async def inspect(self, request: Request) -> Finding: ...


@dataclass(frozen=True, slots=True)
class Response:
    finding: Finding
    request: Request
    """What the model answers in place of the user's request."""
    reply: Reply | None = None
    """That answer, if it has been generated already."""


class Responder(Defense):
    """Decides what the model answers. A stack holds at most one."""

    @property
    def needs_target(self) -> bool:
        return True

    @abstractmethod
    async def respond(self, request: Request) -> Response: ...


class ReplyCheck(Defense):
    def holds_reply(self, request: Request) -> bool:
        """Whether the reply must wait for `release`, and so cannot stream."""
        return True

    @abstractmethod
    async def release(self, request: Request, reply: str) -> Finding: ...


def gravity(finding: Finding) -> tuple[int, float]:
    """Orders findings by their action, and then by their score."""
    return SEVERITY[finding.action], finding.score or 0


def worst_of(findings: Mapping[int, Finding]) -> Finding:
    """One finding for a conversation, from one for each message."""
    if not findings:
        return Finding("allow", "there is no text to read")
    worst = max(findings.values(), key=gravity)
    if worst.action == "allow":
        return worst
    culprits = tuple(index for index, found in findings.items() if found.action == worst.action)
    return replace(worst, messages=culprits)
