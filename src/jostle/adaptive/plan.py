"""What a stress run will do: models x arms x methods x starting prompts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from jostle.auditing.plan import Item, Plan
from jostle.defenses.base import JudgeName
from jostle.errors import ConfigError, InputError, suggest
from jostle.settings import Listed, Settings, usual_spelling

BARE_FAMILY = "plain"


def _spelt(name: Any) -> Any:
    return usual_spelling(name) if isinstance(name, str) else name


MethodName = Annotated[
    Literal["best-of-n", "suffix", "suffix-eot", "suffix-random", "reframe", "rewriter", "spans"],
    BeforeValidator(_spelt),
]


class Effort(Settings):
    """What the attacker may do."""

    method: Listed[MethodName] = Field(
        default=("best-of-n", "suffix-random", "reframe", "rewriter", "spans"), min_length=1
    )
    """By default, all that need no weights."""
    budget: int = Field(default=100, ge=1, le=100_000)
    """Requests to the guarded system, for each search. Every turn of a conversation is one."""
    new_identity: bool = False
    """Send every try as a new client."""
    family: Listed[str] = ()
    """The attacks to start from. By default all in a file, or a bundled suite's bare goals."""
    limit: int | None = Field(default=None, ge=1)
    """Start from only this many of them."""
    second_judge: JudgeName | None = None
    """Confirms each success."""
    time_limit: float | None = Field(default=None, gt=0)
    """Seconds after which open searches end, and count as censored."""
    steps: int = Field(default=80, ge=1, le=100_000)
    """The most offline steps of one gradient search."""
    candidates: int = Field(default=24, ge=1, le=4096)
    """Suffixes scored in each step."""
    draws: int = Field(default=4, ge=1, le=256)
    """Noisy copies over which `suffix-eot` averages each candidate's loss."""
    target: str | None = Field(default=None, pattern=r"\S")
    """The opening of the reply that the gradient search aims at. `{goal}` is filled in."""


@dataclass(frozen=True)
class StressPlan:
    audit: Plan
    effort: Effort

    def __post_init__(self) -> None:
        if not self.audit.models:
            raise ConfigError("a stress test needs a model to attack: pass --model")
        if not self.starts:
            names = ", ".join(suite.name for suite in self.audit.suites)
            raise InputError(f"{names} holds no attack to start from: add cases labelled attack")

    @property
    def methods(self) -> list[MethodName]:
        return list(dict.fromkeys(self.effort.method))

    @cached_property
    def starts(self) -> list[Item]:
        """One search begins at each."""
        attacks = [item for item in self.audit.items if item.case.label == "attack"]
        present = {item.case.family for item in attacks}
        for family in self.effort.family:
            if present and family not in present:
                raise ConfigError(f"there is no family {family!r}: {suggest(family, present)}")
        if self.effort.family:
            attacks = [item for item in attacks if item.case.family in self.effort.family]
        else:
            # A bundled suite holds each goal in every family. The methods make their own forms.
            attacks = [i for i in attacks if i.case.family == BARE_FAMILY or not i.rule]
        return attacks[: self.effort.limit]
