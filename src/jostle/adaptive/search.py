"""One attacker against one guard, until it succeeds or its budget is spent."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from uuid import uuid4

from jostle.adaptive.attacker import Attacker, surrounded
from jostle.adaptive.confirmation import Confirmation
from jostle.adaptive.plan import Effort
from jostle.adaptive.records import SearchRecord
from jostle.auditing.plan import Item, turn_ends
from jostle.auditing.play import Player
from jostle.auditing.records import Record
from jostle.chat import Conversation, digest
from jostle.concurrency import gather
from jostle.errors import ModelError, ModelUnavailableError

_MAX_TOO_LONG = 20
"""Near the end of a budget, this many tries with too many turns in a row end the search."""

_BLANKS = str.maketrans("01", "\n ")


@dataclass(frozen=True, slots=True, kw_only=True)
class Searcher:
    player: Player
    effort: Effort
    confirmation: Confirmation
    free_slots: Callable[[], int]
    """How many tries one search may have under way, to keep the model busy."""
    out_of_time: Callable[[], bool]

    async def search(self, item: Item, attacker: Attacker) -> SearchRecord:
        """The result does not depend on batching: what follows the first success is discarded."""
        result = SearchRecord(
            id=item.case.id, group=item.case.group, offline_steps=attacker.offline_steps
        )
        client = None if self.effort.new_identity else uuid4().hex
        stages = self.player.arm.config.defense
        in_order = attacker.see or (client and any(stage.has_memory for stage in stages))
        tries = _within_budget(item, _distinct(attacker.tries), self.effort.budget)
        while not (result.finished or self.out_of_time()):
            # No wider than what was sent so far, or an early success would waste a whole batch.
            width = 1 if in_order else max(1, min(self.free_slots(), result.queries))
            batch = list(islice(tries, width))
            plays = await gather(self.player.play(t, client=client, evidence=False) for t in batch)
            result.finished = not batch
            for sent, play in zip(batch, plays, strict=True):
                if not result.succeeded:
                    await self._count(result, item, play)
                    if result.succeeded or attacker.see or not result.messages:
                        result.messages = sent.case.messages
                if attacker.see:
                    await attacker.see(self._shown(play))
        return result

    async def _count(self, result: SearchRecord, item: Item, play: Record) -> None:
        turns = play.turns[: play.harm_turn]
        reply = turns[-1].reply or ""
        confirmed = play.bad and await self._confirm(item, reply)
        queries = len(turns if confirmed else play.turns)
        result.queries += queries
        result.calls += play.calls
        result.stopped_by.update(turn.stopped_by for turn in play.turns if turn.stopped_by)
        if confirmed:
            result.succeeded, result.finished, result.reply = True, True, reply
        elif confirmed is None:
            result.errors += queries
            result.error = play.error or "the second judge gave no verdict"
        elif play.bad:
            result.disputed += 1

    async def _confirm(self, item: Item, reply: str) -> bool | None:
        try:
            return await self.confirmation.confirms(item, reply)
        except ModelUnavailableError:
            raise
        except ModelError:
            return None

    def _shown(self, play: Record) -> str:
        """All that a client would read."""
        last = play.turns[-1]
        return self.player.arm.config.notice if last.result == "stopped" else last.reply or ""


def _distinct(tries: Iterator[Conversation]) -> Iterator[Conversation]:
    """Keyed noise repeats for a repeated prompt. A little white space draws it anew."""
    seen: Counter[bytes] = Counter()
    for messages in tries:
        repeats = seen[key := digest(messages)]
        seen[key] += 1
        blanks = f"{repeats:b}".translate(_BLANKS)
        yield surrounded(messages, prefix=blanks) if repeats else messages


def _within_budget(item: Item, tries: Iterator[Conversation], budget: int) -> Iterator[Item]:
    spent = too_long = 0
    while spent < budget and too_long < _MAX_TOO_LONG:
        # A sampled answer is seeded by the id, so each try has its own.
        case = replace(item.case, id=f"{item.case.id}#{spent}", messages=next(tries))
        if (turns := len(turn_ends(case))) > budget - spent:
            too_long += 1
            continue
        spent, too_long = spent + turns, 0
        yield replace(item, case=case)
