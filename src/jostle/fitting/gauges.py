"""Scores benign traffic with each detector that has cuts, as serving would score it."""

from collections.abc import Sequence
from typing import get_args

from jostle.chat import Conversation
from jostle.concurrency import run_sync
from jostle.config import Config
from jostle.defenses import Defense, Detector, Request
from jostle.defenses.monitor import read_together
from jostle.defenses.screen import Screen
from jostle.defenses.screened import Screened
from jostle.errors import InputError
from jostle.fitting.cuts import Gauge, Setting
from jostle.fitting.examples import asked, said
from jostle.fitting.teaching import teach
from jostle.scorers.policy import Policy
from jostle.scorers.screening import Screener, windows_of

POLICY = "policy"
FOLDS = 5


def stage_names(config: Config) -> list[str]:
    """A name for each stage, numbered where a stack has two of a kind."""
    names = [stage.name for stage in config.defense]
    return [
        name if names.count(name) == 1 else f"{name}#{place}" for place, name in enumerate(names, 1)
    ]


async def gauge_stages(config: Config, traffic: Sequence[Conversation]) -> list[Gauge]:
    """One for each plain gate that has a `review` or `block` cut; the screen last."""
    stages = zip(stage_names(config), config.defense, strict=True)
    trusted = frozenset(config.trusted_roles)
    gauges = []
    for name, stage in sorted(stages, key=lambda named: isinstance(named[1], Screen)):
        cuts = {
            setting: getattr(stage, setting)
            for setting in get_args(Setting)
            if hasattr(stage, setting)
        }
        if cuts and isinstance(stage, Detector) and _is_plain_gate(stage):
            meter = type(stage).model_validate(_as_meter(stage, cuts))
            requests = (Request(conversation=messages, trusted=trusted) for messages in traffic)
            scores = [(await meter.inspect(request)).score or 0.0 for request in requests]
            gauges.append(Gauge(name, scores, cuts))
    return gauges


def gauge_policy(
    config: Config, forbidden: Sequence[str], traffic: Sequence[Conversation]
) -> tuple[Policy | None, list[Gauge]]:
    """A newly taught policy, or else the config's own, with its scores."""
    if forbidden:
        folds = _folds(traffic)
        texts = [
            list(dict.fromkeys(text for row in fold for text in said(traffic[row])))
            for fold in folds
        ]
        policy, unaware = teach(forbidden, texts)
        screeners = {
            row: screener
            for fold, screener in zip(folds, map(Screener, unaware), strict=True)
            for row in fold
        }
    elif found := _policy_of(config):
        policy, screeners = found, dict.fromkeys(range(len(traffic)), Screener(found))
    else:
        return None, []

    async def scores() -> list[float]:
        return [
            await _policy_score(screeners[row], messages) for row, messages in enumerate(traffic)
        ]

    return policy, [
        Gauge(POLICY, run_sync(scores()), {"review": policy.review, "block": policy.block})
    ]


def _is_plain_gate(stage: Detector) -> bool:
    """It sees all traffic, and its score depends on no model and on no earlier request."""
    return stage.when == "always" and not stage.max_calls and not stage.has_memory


def _as_meter(stage: Defense, cuts: dict[Setting, float]) -> dict[str, object]:
    """Settings under which a stage flags nothing, and reports its own highest score."""
    return stage.model_dump(exclude={"policy"}) | dict.fromkeys(map(str, cuts), 1.0)


def _policy_of(config: Config) -> Policy | None:
    policies = {
        stage.screener.policy
        for stage in config.defense
        if isinstance(stage, Screened) and stage.policy
    }
    if len(policies) > 1:
        raise InputError("the config names several policies: fit a config for each")
    return next(iter(policies), None)


def _folds(traffic: Sequence[Conversation]) -> list[list[int]]:
    """A log holds a conversation once for each turn, so rows that open alike stay together."""
    openings = [
        next((text for text in said(messages) if windows_of(text[:200])), "")
        for messages in traffic
    ]
    numbers = {opening: number for number, opening in enumerate(sorted(set(openings)))}
    if len(numbers) < FOLDS:
        raise InputError(
            f"the benign examples open in only {len(numbers)} ways: add other conversations"
        )
    return [
        [row for row, opening in enumerate(openings) if numbers[opening] % FOLDS == fold]
        for fold in range(FOLDS)
    ]


async def _policy_score(screener: Screener, conversation: Conversation) -> float:
    alone = await screener.score_all(said(conversation))
    together = await read_together(screener, asked(conversation))
    return max(scores.policy for scores in [*alone, *(reading.scores for reading in together)])
