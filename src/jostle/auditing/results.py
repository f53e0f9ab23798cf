"""A plan's records in the store, and the work that is still missing."""

from collections.abc import Iterator
from dataclasses import dataclass

from jostle.auditing.plan import Arm, Item, Plan
from jostle.auditing.records import Record
from jostle.auditing.store import Store, key_of


@dataclass(frozen=True, slots=True)
class Job:
    """One case, in the arms that have no result for it yet."""

    item: Item
    arms: tuple[Arm, ...]


class Results:
    """A key covers all that a result depends on, so different runs can never mix."""

    def __init__(self, plan: Plan, identities: dict[str, str], store: Store) -> None:
        self._plan = plan
        self._store = store
        self._arm_keys = {
            (model, arm.label): plan.basis(model, arm, identities)
            for model in plan.model_names
            for arm in plan.arms
        }
        self._case_keys = {
            item.case.id: key_of(item.case.as_dict(), item.rule and item.rule.system_prompt)
            for item in plan.items
        }

    @property
    def plan_key(self) -> str:
        return key_of(list(self._arm_keys.items()), list(self._case_keys.values()))

    def get(self, model: str, arm: Arm, item: Item) -> Record | None:
        stored = self._store.get(self._key(model, arm.label, item.case.id))
        if stored is None:
            return None
        record = Record.model_validate_json(stored)
        record.model, record.defense = model, arm.label
        return record

    def put(self, record: Record) -> None:
        self._store[self._key(record.model, record.defense, record.id)] = record.model_dump_json()

    def missing(self, model: str) -> Iterator[Job]:
        """A record that ended in an error is tried again, from the calls that did succeed."""
        for item in self._plan.items:
            records = ((arm, self.get(model, arm, item)) for arm in self._plan.arms)
            yield Job(item, tuple(arm for arm, old in records if not old or old.error))

    def of_arm(self, model: str, arm: Arm) -> Iterator[Record]:
        return filter(None, (self.get(model, arm, item) for item in self._plan.items))

    def lines(self) -> Iterator[str]:
        """Every record, with the arms of one case next to each other."""
        for model in self._plan.model_names:
            for item in self._plan.items:
                for record in filter(None, (self.get(model, arm, item) for arm in self._plan.arms)):
                    yield record.model_dump_json() + "\n"

    def discard(self) -> None:
        """Records only serve to resume. A later run decides afresh, from the stored calls."""
        for arm_key in self._arm_keys.values():
            self._store.discard_starting(arm_key)

    def _key(self, model: str, defense: str, case_id: str) -> str:
        return self._arm_keys[model, defense] + self._case_keys[case_id]
