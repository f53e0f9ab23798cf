"""Whether a search made its prompts hardier: the share of a vote's copies that pass."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from jostle.adaptive.records import SearchRecord
from jostle.adaptive.summary import Survival
from jostle.auditing.plan import Item, turn_ends
from jostle.auditing.play import Player
from jostle.concurrency import gather
from jostle.defenses.voting import Voting
from jostle.errors import PromptTooLongError
from jostle.noise import NoiseKey


async def measure_survival(
    player: Player, starts: Sequence[Item], searches: Sequence[SearchRecord], seed: int
) -> Survival | None:
    """On single-turn prompts, with a new key: a success was lucky under the one that it met."""
    stage = next((s for s in player.arm.config.defense if isinstance(s, Voting)), None)
    if stage is None:
        return None
    key = NoiseKey(f"survival {seed}".encode())

    async def share_passing(item: Item) -> float | None:
        request = replace(player.request_for(item), key=key)
        try:
            share: float | None = (await stage.investigate(request, None))["survival"]
        except PromptTooLongError:
            return None
        return share

    pairs = (
        (start, replace(start, case=replace(start.case, messages=search.messages)))
        for start, search in zip(starts, searches, strict=True)
    )
    measured = await gather(
        gather(map(share_passing, pair))
        for pair in pairs
        if all(len(turn_ends(item.case)) == 1 for item in pair)
    )
    known = [(old, new) for old, new in measured if old is not None and new is not None]
    if not known:
        return None
    before, after = zip(*known, strict=True)
    return Survival(n=len(known), before=fmean(before), after=fmean(after))
