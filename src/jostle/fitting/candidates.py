"""The stacks that tuning tries: one stack with other vote settings, or with other stages."""

import os
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from jostle.defenses import Defense
from jostle.defenses.noisy import NoisyVoting
from jostle.defenses.registry import as_table
from jostle.fitting.tune_plan import Sweep

Stages = tuple[Defense, ...]
Stage = TypeVar("Stage", bound=Defense)


def vote_of(stages: Stages) -> NoisyVoting | None:
    return next((stage for stage in stages if isinstance(stage, NoisyVoting)), None)


def changed(stage: Stage, **changes: Any) -> Stage:
    kept = {key: value for key, value in stage if key in stage.model_fields_set}
    return stage.parse(kept | changes, where=stage.name)


def vote_grid(stages: Stages, sweep: Sweep) -> Iterator[Stages]:
    """Noise rate x copies x threshold, for the vote where it stands and on every request.

    Copy `i` is the same in every cell of one rate, so the cells share one sample.
    """
    if (vote := vote_of(stages)) is None:
        return
    kinds = sweep.perturbation
    start = {
        "perturbation": vote.perturbation if vote.perturbation in kinds else kinds[0],
        "probe_tokens": _nearest(vote.probe_tokens, sweep.probe_tokens)[0],
    }
    # Ties go to what was tried first, so the stack's own values lead.
    rates, counts = _nearest(vote.rate, sweep.rate), _nearest(vote.copies, sweep.copies)
    for when, rate, copies in product(dict.fromkeys([vote.when, "always"]), rates, counts):
        # With few copies, several thresholds come to the same number of flags.
        by_flags: dict[int, NoisyVoting] = {}
        for share in _nearest(vote.threshold, sweep.threshold):
            new = changed(vote, **start, when=when, rate=rate, copies=copies, threshold=share)
            by_flags.setdefault(new.flags_needed, new)
        yield from (_replaced(stages, vote, new) for new in by_flags.values())


def probe_grid(stages: Stages, sweep: Sweep) -> Iterator[Stages]:
    """Perturbation x probe length. Each cell needs calls of its own."""
    if vote := vote_of(stages):
        for kind, tokens in product(sweep.perturbation, sweep.probe_tokens):
            yield _replaced(stages, vote, changed(vote, perturbation=kind, probe_tokens=tokens))


def stage_choices(stages: Stages) -> Iterator[Stages]:
    """The stack with one stage left out, or with one review stage run on every request."""
    for stage in stages:
        rest = tuple(other for other in stages if other is not stage)
        # Fixed prompts never come back, so they cannot show what a memory is worth.
        if not stage.has_memory and any(s.when == "always" and not s.has_memory for s in rest):
            yield rest
        if stage.when == "review":
            yield _replaced(stages, stage, changed(stage, when="always"))


def spec_of(stages: Stages) -> str:
    """As `--defense` takes it."""
    return "+".join(map(_stage_spec, stages))


def _stage_spec(stage: Defense) -> str:
    table = as_table(stage, exclude_defaults=True, exclude_none=True)
    table |= {key: os.path.relpath(value) for key, value in stage if isinstance(value, Path)}
    name = table.pop("name")
    settings = ",".join(
        f"{key}={','.join(map(str, value)) if isinstance(value, list) else value}"
        for key, value in table.items()
    )
    return f"{name}:{settings}" if settings else str(name)


def _nearest(current: float, values: Sequence[float]) -> list[float]:
    return sorted(values, key=lambda value: abs(value - current))


def _replaced(stages: Stages, old: Defense, new: Defense) -> Stages:
    return tuple(new if stage is old else stage for stage in stages)
