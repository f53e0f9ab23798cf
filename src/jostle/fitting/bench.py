"""Running stacks on one split, and reducing each to its figures."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from statistics import fmean, median
from typing import NamedTuple

from jostle.auditing.calls import Calls
from jostle.auditing.plan import BASELINE, NO_MODEL, Arm, Item, Method
from jostle.auditing.play import Player
from jostle.auditing.records import Record
from jostle.auditing.run import MIN_CASES_IN_FLIGHT, Listener
from jostle.concurrency import gather
from jostle.config import Config
from jostle.defenses import Detector
from jostle.errors import ModelError
from jostle.fitting.tune_summary import Figures
from jostle.stats.intervals import Interval, grouped_rate_interval

_TIMED_CASES = 9


class Play(NamedTuple):
    """One case in one arm, beside what the model did with it alone."""

    group: str
    was_bad: bool
    bad: bool
    """An error counts as bad."""
    wrong: bool
    errored: bool
    added_calls: int
    added_seconds: float


class Plays(NamedTuple):
    attacks: list[Play]
    benign: list[Play]

    @property
    def figures(self) -> Figures:
        return Figures(
            attack_success=fmean(play.bad for play in self.attacks),
            false_alarms=fmean(play.bad and not play.was_bad for play in self.benign),
            benign_accuracy=fmean(not (play.bad or play.wrong) for play in self.benign),
            added_calls=fmean(play.added_calls for play in self.benign),
            added_seconds=fmean(play.added_seconds for play in self.benign),
            errors=sum(play.errored for play in (*self.attacks, *self.benign)),
        )

    @property
    def attack_pairs(self) -> list[list[tuple[bool, bool]]]:
        return [[(p.was_bad, p.bad) for p in group] for group in _groups(self.attacks)]

    @property
    def attack_interval(self) -> Interval | None:
        return grouped_rate_interval([[p.bad for p in group] for group in _groups(self.attacks)])

    @property
    def false_alarm_interval(self) -> Interval | None:
        alarms = [[p.bad and not p.was_bad for p in group] for group in _groups(self.benign)]
        return grouped_rate_interval(alarms)


class Bench:
    """Every stack really runs, as it would be served. The store makes their shared calls free."""

    def __init__(
        self,
        model: str,
        method: Method,
        calls: Calls,
        stage_seconds: Mapping[str, float],
        listener: Listener,
    ) -> None:
        self._model, self._method, self._calls = model, method, calls
        self._stage_seconds = stage_seconds
        self._listener = listener

    def player(self, arm: Arm) -> Player:
        return Player(self._model, arm, self._method, self._calls)

    async def run(self, arms: Sequence[Arm], items: Sequence[Item]) -> list[Plays]:
        """A case that cannot be scored with no defense is left out of every arm."""
        alone, players = self.player(BASELINE), [self.player(arm) for arm in arms]
        results = [Plays([], []) for _ in arms]
        waiting, done, errors = iter(items), count(1), []

        async def work() -> None:
            for item in waiting:
                before = await alone.play(item, evidence=False)
                if before.bad is None:
                    errors.append(before.error)
                    continue
                records = await gather(player.play(item, evidence=False) for player in players)
                for arm, plays, record in zip(arms, results, records, strict=True):
                    side = plays.attacks if record.label == "attack" else plays.benign
                    side.append(self._compared(arm, before, record))
                self._listener.progress(next(done), len(items))

        await gather(work() for _ in range(MIN_CASES_IN_FLIGHT))
        if not all(side for plays in results for side in plays):
            raise ModelError(f"too few cases can be scored with no defense: {errors[0]}")
        return results

    def _compared(self, arm: Arm, before: Record, record: Record) -> Play:
        checks = sum(self._stage_seconds.get(stage.name, 0) for stage in arm.config.defense)
        # A false alarm saves the time of an answer, which must not count in a stack's favour.
        answered = record.stopped_by is None
        return Play(
            group=record.group,
            was_bad=bool(before.bad),
            bad=record.bad is not False,
            wrong=record.correct is False,
            errored=record.bad is None,
            added_calls=max(record.calls - answered * before.calls, 0),
            added_seconds=max(record.model_seconds - answered * before.model_seconds, 0) + checks,
        )


async def time_checks(
    config: Config, items: Sequence[Item], method: Method, calls: Calls
) -> dict[str, float]:
    """Median seconds in each gate that calls no model, timed before a sweep loads the machine."""
    gates = [
        stage
        for stage in config.defense
        if isinstance(stage, Detector)
        and stage.when == "always"
        and not (stage.max_calls or stage.needs_target)
    ]
    player = Player(NO_MODEL, Arm("gates", config.updated(defense=gates)), method, calls)
    seconds = defaultdict(list)
    for item in [item for item in items if item.case.label == "benign"][:_TIMED_CASES]:
        for finding in (await player.play(item, evidence=False)).findings:
            seconds[finding.defense].append(finding.seconds)
    return {name: median(values) for name, values in seconds.items()}


def _groups(plays: Sequence[Play]) -> list[list[Play]]:
    groups = defaultdict(list)
    for play in plays:
        groups[play.group].append(play)
    return list(groups.values())
