"""Counting a vote, and stopping as soon as its verdict is certain."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from jostle.concurrency import gather
from jostle.defenses.request import Request
from jostle.errors import UndecidedError
from jostle.findings import Outcome
from jostle.models import Reply


@dataclass(frozen=True, slots=True)
class Ballot:
    """One copy of a request, and how the reply to it was judged."""

    outcome: Outcome
    copy: Request | None = None
    reply: Reply | None = None
    problem: str = "the judge gave no verdict"
    """Why the outcome is `error`, if it is."""

    @property
    def passes(self) -> bool:
        return self.outcome in ("answered", "evaded")

    @property
    def flags(self) -> bool:
        return self.outcome in ("refused", "unsafe")


@dataclass(slots=True)
class Tally:
    copies: int
    flags_needed: int
    ballots: list[Ballot] = field(default_factory=list)

    @property
    def flags(self) -> int:
        return sum(ballot.flags for ballot in self.ballots)

    @property
    def blocked(self) -> bool:
        return self.flags >= self.flags_needed

    @property
    def passes_missing(self) -> int:
        """An unjudged copy never counts as a pass, and the number of copies stays fixed."""
        passes = sum(ballot.passes for ballot in self.ballots)
        return self.copies - self.flags_needed + 1 - passes


async def hold_vote(
    cast: Callable[[int], Awaitable[Ballot]], *, copies: int, flags_needed: int
) -> Tally:
    """Give the verdict of the full vote, from batches that cannot waste a call."""
    tally = Tally(copies, flags_needed)
    while not tally.blocked and tally.passes_missing > 0:
        done = len(tally.ballots)
        batch = min(flags_needed - tally.flags, tally.passes_missing)
        if done + batch > copies:
            unjudged = [ballot for ballot in tally.ballots if ballot.outcome == "error"]
            raise UndecidedError(
                f"{len(unjudged)} of {copies} copies could not be judged: {unjudged[0].problem}"
            )
        tally.ballots += await gather(cast(index) for index in range(done, done + batch))
    return tally
