"""A bounded choice of single cases, made in one pass over the records."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal
from zlib import crc32

from jostle.auditing.plan import BASELINE, CONTROL
from jostle.auditing.records import Record

Change = Literal["broken", "error", "fixed", "still bad", "still fine"]

# A cell's nth case of a kind competes as if it were its (n x weight)th.
_WEIGHTS: dict[Change, int] = {"broken": 1, "error": 1, "fixed": 1, "still bad": 2, "still fine": 8}
_CHANGES: dict[tuple[bool | None, bool | None], Change] = {
    (False, True): "broken",
    (True, False): "fixed",
    (True, True): "still bad",
    (False, False): "still fine",
}


@dataclass(frozen=True, slots=True)
class Pair:
    """One case, without and with a defense."""

    baseline: Record
    defended: Record

    @property
    def change(self) -> Change:
        before, after = self.baseline, self.defended
        change = _CHANGES.get((before.bad, after.bad), "error")
        if change == "still fine" and None not in (before.correct, after.correct):
            return _CHANGES[not before.correct, not after.correct]
        return change


def select_pairs(records: Iterable[Record], most: int) -> tuple[list[Pair], int]:
    """Changed outcomes and errors first, spread over the cells. Also how many pairs there are."""
    seen: Counter[tuple[str, ...]] = Counter()

    def priority(pair: Pair) -> tuple[int, int]:
        record, change = pair.defended, pair.change
        cell = (record.model, record.defense, record.label, record.family, change)
        seen[cell] += 1
        # Ties go by a hash, or the file's first model would win them all.
        return seen[cell] * _WEIGHTS[change], crc32(f"{cell}{record.id}".encode())

    chosen = heapq.nsmallest(most, _pairs(records), key=priority)
    order = list(_WEIGHTS)
    chosen.sort(key=lambda p: (order.index(p.change), p.defended.label, p.defended.family))
    return chosen, seen.total()


def _pairs(records: Iterable[Record]) -> Iterator[Pair]:
    """The arms of a case lie together in the file, the baseline first."""
    baseline = None
    for record in records:
        if record.defense == BASELINE.label:
            baseline = record
        elif baseline and record.defense != CONTROL.label:
            yield Pair(baseline, record)
