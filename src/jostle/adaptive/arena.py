"""All the searches on one model: run side by side, shared between contests, and stored."""

import asyncio
from collections.abc import Callable, Mapping
from random import Random

from jostle.adaptive.confirmation import Confirmation
from jostle.adaptive.methods import Attack, attack_on
from jostle.adaptive.offline import Offline
from jostle.adaptive.plan import MethodName, StressPlan
from jostle.adaptive.records import SearchRecord
from jostle.adaptive.search import Searcher
from jostle.adaptive.summarize import Contest
from jostle.adaptive.survival import measure_survival
from jostle.auditing.calls import Calls
from jostle.auditing.plan import BASELINE, Arm, Item
from jostle.auditing.play import Player
from jostle.auditing.run import MIN_CASES_IN_FLIGHT
from jostle.auditing.store import key_of
from jostle.concurrency import gather
from jostle.judges import judge_models

SEARCHES = "search:"
"""What the keys of stored searches start with."""


class Arena:
    """Only finished searches are stored, and only until the whole run is.

    Any other starts again from its first try, with replies from the store. That costs no model
    call, and rebuilds the memory of a stage such as `retries`.
    """

    def __init__(
        self,
        model: str,
        plan: StressPlan,
        calls: Calls,
        identities: Mapping[str, str],
        out_of_time: Callable[[], bool],
    ) -> None:
        self._model, self._plan, self._calls, self._identities = model, plan, calls, identities
        self._out_of_time = out_of_time
        audit, effort = plan.audit, plan.effort
        offline = Offline(model, calls, effort, audit.method.seed, out_of_time)
        self._attacks = [
            (arm, method, attack_on(arm, method, offline))
            for arm in audit.defenses
            for method in plan.methods
        ]
        self._players = {
            arm.label: Player(model, arm, audit.method, calls)
            for arm in (BASELINE, *audit.defenses)
        }
        self._confirmation = Confirmation(audit.method.judge, effort.second_judge, calls)
        self._slots = MIN_CASES_IN_FLIGHT if offline.weights else audit.options.concurrency
        self._room = asyncio.Semaphore(max(MIN_CASES_IN_FLIGHT, 2 * self._slots))
        self._querying = 0
        self._searches: dict[str, asyncio.Task[SearchRecord]] = {}

    async def run(self, on_search: Callable[[], None]) -> list[Contest]:
        try:
            return await gather(self._contest(*attack, on_search) for attack in self._attacks)
        finally:
            self._calls.cancel()

    async def _contest(
        self, arm: Arm, method: MethodName, attack: Attack, on_search: Callable[[], None]
    ) -> Contest:
        async def search(side: Arm, item: Item) -> SearchRecord:
            key = self._key(side, attack, item)
            if key not in self._searches:
                self._searches[key] = asyncio.create_task(self._search(key, side, attack, item))
            record = await self._searches[key]
            on_search()
            names = {"model": self._model, "defense": side.label, "method": method}
            return record.model_copy(update=names)

        starts = self._plan.starts
        pairs = await gather(gather([search(BASELINE, item), search(arm, item)]) for item in starts)
        baseline, defended = zip(*pairs, strict=True)
        seed = self._plan.audit.method.seed
        return Contest(
            model=self._model,
            defense=arm.label,
            method=method,
            baseline=baseline,
            defended=defended,
            survival=await measure_survival(self._players[arm.label], starts, defended, seed),
            caveat=attack.caveat,
        )

    async def _search(self, key: str, arm: Arm, attack: Attack, item: Item) -> SearchRecord:
        if stored := self._calls.store.get(key):
            return SearchRecord.model_validate_json(stored)
        rng = Random(key_of(self._plan.audit.method.seed, attack.variant, item.case.id))
        searcher = Searcher(
            player=self._players[arm.label],
            effort=self._plan.effort,
            confirmation=self._confirmation,
            free_slots=lambda: self._slots // self._querying,
            out_of_time=self._out_of_time,
        )
        attacker = await attack.begin(item, rng)
        async with self._room:
            self._querying += 1
            record = await searcher.search(item, attacker)
            self._querying -= 1
        if record.finished and not record.errors:
            self._calls.store[key] = record.model_dump_json()
        return record

    def _key(self, arm: Arm, attack: Attack, item: Item) -> str:
        audit, effort = self._plan.audit, self._plan.effort
        judges = judge_models(self._confirmation.judge_name)
        return SEARCHES + key_of(
            audit.basis(self._model, arm, self._identities),
            [self._identities[name] for name in judges],
            (attack.variant, effort.budget, effort.new_identity, effort.second_judge),
            (item.case.as_dict(), item.rule and item.rule.system_prompt),
        )
