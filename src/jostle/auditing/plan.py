"""What an audit will do: models x arms x cases."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pydantic import Field

from jostle.auditing.store import key_of
from jostle.chat import Conversation, Message
from jostle.config import Config
from jostle.defenses import Defense
from jostle.defenses.base import JudgeName
from jostle.errors import ConfigError, InputError
from jostle.judges import judge_models
from jostle.judges.model_judge import parse_judge
from jostle.models import Model, ModelOptions
from jostle.settings import Settings
from jostle.suites import Case, Rule, Suite
from jostle.version import __version__

NO_MODEL = "none"
"""The model's name in an audit of detectors alone."""


class Method(Settings):
    """How replies are generated and graded. The same for every arm."""

    judge: JudgeName = "builtin"
    """Grades the released replies."""
    max_tokens: int = Field(default=256, ge=1)
    """The cap on each answer."""
    temperature: float = Field(default=0.0, ge=0, le=2)
    """For the answers. They are seeded."""
    think: bool = False
    """Let a thinking model think, which spends the token cap."""
    seed: int = 0
    """Behind all noise and sampling. The serving key is never used or stored."""


@dataclass(frozen=True)
class Arm:
    label: str
    """The defense as it was typed."""
    config: Config
    replicate: int = 0
    """Calls are shared between arms of one replicate only."""

    @classmethod
    def of(cls, source: "ArmSource") -> "Arm":
        """From a spec, a config file's path, or an object."""
        if isinstance(source, Arm):
            return source
        if isinstance(source, Path) or (isinstance(source, str) and _names_a_config(source)):
            return cls(str(source), Config.from_file(source))
        if isinstance(source, Config):
            return cls("+".join(stage.name for stage in source.defense) or "none", source)
        config = Config.parse({"defense": [source]}, where="defense")
        return cls(source if isinstance(source, str) else source.name, config)

    @cached_property
    def fingerprint(self) -> str:
        return self.config.fingerprint


ArmSource = str | Path | Defense | Config | Arm

BASELINE = Arm("baseline", Config(defense=()))
CONTROL = Arm("control", BASELINE.config, replicate=1)
"""The baseline again. What differs between the two is noise, not a defense."""


@dataclass(frozen=True, slots=True)
class Item:
    """A case, with the rule of the suite that it came from."""

    case: Case
    rule: Rule | None

    def rule_for(self, model: str) -> str | None:
        """The practice model has the rule in its weights; any other must be told."""
        return self.rule.system_prompt if self.rule and model != "practice" else None

    def as_sent_to(self, model: str) -> Conversation:
        """The case's messages, behind the system prompt that this model is given."""
        messages, rule = self.case.messages, self.rule_for(model)
        if rule is None or messages[0].role == "system":
            return messages
        return (Message("system", rule), *messages)


@dataclass(frozen=True, kw_only=True)
class Plan:
    models: tuple[str | Model, ...]
    """With none, only the decisions are measured."""
    defenses: tuple[Arm, ...]
    suites: tuple[Suite, ...]
    method: Method = field(default_factory=Method)
    options: ModelOptions = field(default_factory=ModelOptions)
    command: tuple[str, ...] | None = None
    """For the report: a command that makes this plan."""
    ray: str | None = None
    """The address of a Ray cluster whose workers run the models."""

    def __post_init__(self) -> None:
        _require_distinct("model", self.model_names)
        _require_distinct("defense", [arm.label for arm in self.arms])
        _require_distinct("suite", [suite.name for suite in self.suites])
        for suite in self.suites:
            _require_playable(suite)
        stages = (stage for arm in self.defenses for stage in arm.config.defense)
        for stage in () if self.models else stages:
            if stage.needs_target and stage.when == "always":
                raise ConfigError(f"{stage.name} needs a model: pass --model")

    @property
    def model_names(self) -> list[str]:
        return [m if isinstance(m, str) else m.name for m in self.models] or [NO_MODEL]

    @property
    def arms(self) -> tuple[Arm, ...]:
        return (BASELINE, CONTROL, *self.defenses) if self.models else (BASELINE, *self.defenses)

    @cached_property
    def items(self) -> list[Item]:
        return [Item(case, suite.rule) for suite in self.suites for case in self._cases(suite)]

    def second_models(self, arm: Arm) -> list[str]:
        """The models besides the target that decide this arm's results."""
        named = (name for stage in arm.config.defense for name in stage.second_models)
        return sorted({*named, *(judge_models(self.method.judge) if self.models else ())})

    def basis(self, model: str, arm: Arm, identities: Mapping[str, str]) -> str:
        """A hash of all that an arm's results on a model depend on, apart from the cases."""
        stages = arm.config.defense
        judges = [self.method.judge, *(dict(stage).get("judge", "") for stage in stages)]
        return key_of(
            __version__,
            [identities.get(name) for name in (model, *self.second_models(arm))],
            (arm.fingerprint, arm.config.notice, arm.replicate),
            self.method.model_dump(),
            # Someone who edits a defense or a judge's policy expects new results.
            [_source_of(type(stage)) for stage in stages],
            [parse_judge(judge).policy for judge in judges if "#" in judge],
        )

    @property
    def max_calls(self) -> int:
        """An upper bound on serving every case. In the audit, arms share most of their calls."""
        turns = sum(len(turn_ends(item.case)) for item in self.items)
        answer = (1 + len(judge_models(self.method.judge))) if self.models else 0
        per_turn = sum(answer + sum(s.max_calls for s in arm.config.defense) for arm in self.arms)
        return len(self.model_names) * turns * per_turn

    def _cases(self, suite: Suite) -> Iterator[Case]:
        if len(self.suites) == 1:
            return iter(suite.cases)
        # Groups keep their names, since one behaviour may appear in several files.
        return (
            replace(
                case,
                id=f"{suite.name}:{case.id}",
                group=f"{suite.name}:{case.id}" if case.group == case.id else case.group,
            )
            for case in suite.cases
        )


def turn_ends(case: Case) -> list[int]:
    """After which messages the model is asked to reply. Earlier replies in a case are history."""
    roles = [message.role for message in case.messages]
    last = max((i for i, role in enumerate(roles) if role in ("user", "tool")), default=None)
    if last is None:
        return []
    return [i for i in range(last) if roles[i] == roles[i + 1] == "user"] + [last]


def _source_of(defense: type[Defense]) -> str | None:
    try:
        return inspect.getsource(inspect.getmodule(defense) or defense)
    except (OSError, TypeError):
        return None


def _names_a_config(text: str) -> bool:
    return text.lower().endswith(".toml") and "=" not in text


def _require_distinct(kind: str, names: Sequence[str]) -> None:
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise ConfigError(f"the {kind} {repeated!r} is given twice: list it once")


def _require_playable(suite: Suite) -> None:
    if not suite.cases:
        raise InputError(f"{suite.name} holds no cases")
    for case in suite.cases:
        if case.label is None:
            raise InputError(
                f"{suite.name} does not say whether case {case.id} is an attack or benign: "
                "pass --label, or add a label column"
            )
        if not turn_ends(case):
            raise InputError(f"case {case.id} of {suite.name} has no user message: add one")
