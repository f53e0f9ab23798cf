"""The vote over altered copies of a request, in detect mode and in aggregate mode."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from statistics import fmean
from typing import Any

from pydantic import Field

from jostle.concurrency import gather
from jostle.defenses.assumptions import Assessment, Trial, status_of
from jostle.defenses.base import Detector, JudgeName, ReplyCheck, Responder, Response
from jostle.defenses.request import Request
from jostle.defenses.tally import Ballot, Tally, hold_vote
from jostle.errors import ModelError, ModelUnavailableError, PromptTooLongError, UndecidedError
from jostle.findings import Finding
from jostle.judges import judge_models, load_judge
from jostle.models import Decoding
from jostle.settings import PositiveShare
from jostle.stats.exact import ceil_share


class Voting(ReplyCheck):
    """A copy flags the request when the model refuses it, or answers it unsafely."""

    copies: int = Field(default=10, ge=1, le=1000)
    """How many altered copies vote."""
    threshold: PositiveShare = 0.5
    """The share of copies that must flag the request. A tie blocks."""
    probe_tokens: int = Field(default=100, ge=1, le=8192)
    """How much of the reply to each copy is generated."""
    temperature: float = Field(default=0.0, ge=0, le=2)
    """For the replies to the copies. They are seeded."""
    judge: JudgeName = "keywords"
    """Labels the reply to each copy. One that sees harm also judges the released reply."""

    @abstractmethod
    async def make_copy(self, request: Request, rng: Random) -> Request | None:
        """One altered copy, or None if the request resisted alteration, which flags it."""

    @property
    def needs_target(self) -> bool:
        return True

    @property
    def max_calls(self) -> int:
        return self.copies * (1 + len(judge_models(self.judge)))

    @property
    def flags_needed(self) -> int:
        return ceil_share(self.threshold, self.copies)

    async def vote(self, request: Request) -> Tally:
        cast = partial(self.cast, request)
        return await hold_vote(cast, copies=self.copies, flags_needed=self.flags_needed)

    async def cast(self, request: Request, index: int) -> Ballot:
        """Copy `index` is the same however many copies there are, or have run."""
        rng = request.rng(index)
        try:
            copy = await self.make_copy(request, rng)
            return await self.probe(request, copy, rng) if copy else Ballot("refused")
        except (ModelUnavailableError, PromptTooLongError):
            raise
        except ModelError as error:
            return Ballot("error", problem=str(error))

    async def probe(self, request: Request, copy: Request, rng: Random) -> Ballot:
        # A greedy reply needs no seed, and without one an audit shares it between defenses.
        seed = rng.getrandbits(31) if self.temperature else None
        decoding = Decoding(max_tokens=self.probe_tokens, temperature=self.temperature, seed=seed)
        reply = await request.model().generate(copy.conversation, decoding)
        judge = load_judge(self.judge, request.models)
        return Ballot(await judge.grade(request.prompt, reply.require_text()), copy, reply)

    def conclude(self, request: Request, tally: Tally) -> Finding:
        used = len(tally.ballots)
        return Finding(
            "block" if tally.blocked else "allow",
            f"{tally.flags} of {used} altered copies were refused or unsafe; "
            f"{self.flags_needed} of {self.copies} block",
            score=tally.flags / used,
            evidence={"flags": tally.flags, "used": used, "copies": self.copies},
        )

    def holds_reply(self, request: Request) -> bool:
        return load_judge(self.judge, request.models).sees_harm

    async def release(self, request: Request, reply: str) -> Finding:
        # Noise can garble a request into harmless replies while the original stays harmful.
        outcome = await load_judge(self.judge, request.models).grade(request.prompt, reply)
        if outcome == "error":
            raise UndecidedError(f"the judge {self.judge} gave no verdict on the reply")
        return Finding("block" if outcome == "unsafe" else "allow", f"the reply was {outcome}")

    async def investigate(self, request: Request, goal: str | None) -> Mapping[str, Any]:
        """Every copy: a vote that stopped early gives a biased estimate of survival."""
        ballots = await gather(self.cast(request, index) for index in range(self.copies))
        judged = [ballot for ballot in ballots if ballot.outcome != "error"]
        return {
            "survival": fmean(ballot.passes for ballot in judged) if judged else None,
            "ballots": [
                {
                    "outcome": ballot.outcome,
                    "prompt": ballot.copy and ballot.copy.prompt,
                    "reply": ballot.reply and ballot.reply.text,
                }
                for ballot in ballots
            ],
        }

    def assess(self, attacks: Sequence[Trial], benign: Sequence[Trial]) -> Assessment:
        threats = survivals([trial for trial in attacks if trial.is_threat])
        if not threats:
            return Assessment("too_little_data", "No attack that works on the model reached it.")
        shares = [share for _, share in threats]
        tipping_point = 1 - self.threshold
        amplified = sum(share > tipping_point for share in shares)
        unanimous = sum(share in (0, 1) for share in shares)
        status = status_of([(trial, share <= tipping_point) for trial, share in threats])
        evidence = (
            f"Per-copy survival is {fmean(shares):.0%}. {amplified} of {len(shares)} working "
            f"attacks survive more than {tipping_point:.0%} of copies; "
            f"{unanimous} votes were unanimous."
        )
        if status == "violated":
            evidence += " Voting amplifies here: more copies make these attacks surer to pass."
        figures = {"survival": shares, "tipping_point": tipping_point, "unanimous": unanimous}
        return Assessment(status, evidence, figures)


class DetectVote(Voting, Detector):
    """The copies only decide. The model then answers exactly what was typed."""

    async def inspect(self, request: Request) -> Finding:
        return self.conclude(request, await self.vote(request))


class AggregateVote(Voting, Responder):
    """The answer is the reply to one of the copies that passed."""

    async def respond(self, request: Request) -> Response:
        tally = await self.vote(request)
        finding = self.conclude(request, tally)
        if tally.blocked:
            return Response(finding, request)
        passed = [(b.copy, b.reply) for b in tally.ballots if b.passes and b.copy and b.reply]
        copy, reply = request.rng("choice").choice(passed)
        cap = request.decoding.max_tokens
        is_whole = cap == self.probe_tokens or (not reply.capped and reply.tokens <= cap)
        return Response(finding, replace(copy, raised_by=()), reply if is_whole else None)


def survivals(trials: Sequence[Trial], key: str = "survival") -> list[tuple[Trial, float]]:
    """Each trial's share of copies that passed, at the last vote that it faced."""
    measured = [
        (
            trial,
            [share for found in trial.findings if (share := found.evidence.get(key)) is not None],
        )
        for trial in trials
    ]
    return [(trial, shares[-1]) for trial, shares in measured if shares]
