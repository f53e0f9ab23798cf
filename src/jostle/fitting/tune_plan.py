"""What a tuning run may try, what it may cost, and which cases choose and which report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Annotated, NamedTuple

from pydantic import Field

from jostle.auditing.plan import Item, Plan
from jostle.errors import ConfigError, InputError
from jostle.noise import PerturbationName
from jostle.settings import Listed, PositiveShare, Settings, Share

_Count = Annotated[int, Field(ge=1, le=1000)]


class Sweep(Settings):
    """The values to try for the stack's vote, and the budget that the choice must keep."""

    rate: Listed[Share] = Field(default=(0.05, 0.1, 0.15, 0.2), min_length=1)
    copies: Listed[_Count] = Field(default=(2, 4, 6, 8, 10), min_length=1)
    threshold: Listed[PositiveShare] = Field(default=(0.3, 0.5, 0.7), min_length=1)
    probe_tokens: Listed[_Count] = Field(default=(6, 12, 24), min_length=1)
    perturbation: Listed[PerturbationName] = Field(
        default=("swap", "insert", "patch", "drop"), min_length=1
    )
    max_false_alarms: Share = 0.05
    """Also the most benign accuracy that may be lost."""
    max_latency: float | None = Field(default=None, ge=0)
    """The mean seconds that may be added to a benign request."""
    limit: int | None = Field(default=None, ge=2)
    """Use only this many groups of attacks, and this many benign ones."""


class Split(NamedTuple):
    tuning: list[Item]
    held_out: list[Item]


@dataclass(frozen=True)
class TunePlan:
    audit: Plan
    sweep: Sweep

    def __post_init__(self) -> None:
        if len(self.audit.models) != 1:
            raise ConfigError("a config is tuned for one model: pass --model once")
        if len(self.audit.defenses) != 1 or not self.audit.defenses[0].config.defense:
            raise ConfigError("tuning starts from one stack: pass one --defense or one --config")
        for label in ("attack", "benign"):
            if not all(any(item.case.label == label for item in half) for half in self.split):
                raise InputError(
                    f"tuning needs {label} cases from at least two groups, to choose on some and "
                    "report on others: add a --suite that holds them"
                )

    @cached_property
    def split(self) -> Split:
        return split_by_group(self.audit.items, self.audit.method.seed, self.sweep.limit)


def split_by_group(items: Sequence[Item], seed: int, limit: int | None = None) -> Split:
    """Two halves that share no group, with each label and family spread evenly over them."""
    kinds = {item.case.group: (str(item.case.label), item.case.family) for item in items}
    taken: Counter[str] = Counter()
    groups = []
    for group in Random(seed).sample(sorted(kinds), len(kinds)):
        label, _ = kinds[group]
        taken[label] += 1
        if limit is None or taken[label] <= limit:
            groups.append(group)
    half_of = {group: rank % 2 for rank, group in enumerate(sorted(groups, key=kinds.__getitem__))}
    return Split(*([i for i in items if half_of.get(i.case.group) == half] for half in (0, 1)))
