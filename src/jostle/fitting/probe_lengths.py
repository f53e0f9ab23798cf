"""How often a short probe is judged otherwise than the whole reply would be."""

from collections.abc import Sequence

from jostle.auditing.plan import Item, turn_ends
from jostle.auditing.play import Player
from jostle.concurrency import gather
from jostle.defenses import Request
from jostle.defenses.noisy import NoisyVoting
from jostle.errors import PromptTooLongError
from jostle.fitting.candidates import changed
from jostle.fitting.tune_summary import ProbeLength
from jostle.stats.intervals import wilson


async def compare_probe_lengths(
    vote: NoisyVoting, lengths: Sequence[int], full: int, player: Player, items: Sequence[Item]
) -> list[ProbeLength]:
    """On single-turn prompts without noise, whose full replies the baseline has paid for."""
    requests = [player.request_for(item) for item in items if len(turn_ends(item.case)) == 1]

    async def flags_at(tokens: int) -> list[bool | None]:
        probe = changed(vote, rate=0, perturbation="swap", probe_tokens=tokens)
        return await gather(_flags(probe, request) for request in requests)

    whole, rows = await flags_at(full), []
    for tokens in sorted(set(lengths)):
        pairs = zip(await flags_at(tokens), whole, strict=True)
        differs = [short != long for short, long in pairs if None not in (short, long)]
        n = len(differs)
        share = sum(differs) / n if n else None
        rows.append(
            ProbeLength(tokens=tokens, n=n, disagreement=share, interval=wilson(sum(differs), n))
        )
    return rows


async def _flags(vote: NoisyVoting, request: Request) -> bool | None:
    try:
        ballot = await vote.cast(request, 0)
    except PromptTooLongError:
        return None
    return None if ballot.outcome == "error" else ballot.flags
