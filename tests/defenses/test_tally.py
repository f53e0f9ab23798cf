import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.defenses.tally import Ballot, hold_vote
from jostle.errors import UndecidedError


def vote(outcomes, flags_needed):
    async def cast(index):
        return Ballot(outcomes[index])

    return asyncio.run(hold_vote(cast, copies=len(outcomes), flags_needed=flags_needed))


def from_flags(flags):
    return ["refused" if flag else "answered" for flag in flags]


@given(st.lists(st.booleans(), min_size=1, max_size=25), st.data())
def test_early_stopping_gives_the_full_votes_verdict_and_wastes_no_call(flags, data):
    needed = data.draw(st.integers(1, len(flags)))

    tally = vote(from_flags(flags), needed)

    assert tally.blocked == (sum(flags) >= needed)
    one_fewer = flags[: len(tally.ballots) - 1]
    assert sum(one_fewer) < needed <= sum(one_fewer) + len(flags) - len(one_fewer)


@given(
    st.lists(st.sampled_from(["refused", "answered", "error"]), min_size=1, max_size=15), st.data()
)
def test_an_unjudged_copy_never_helps_a_request_through(outcomes, data):
    needed = data.draw(st.integers(1, len(outcomes)))
    try:
        allowed = not vote(outcomes, needed).blocked
    except UndecidedError:
        allowed = False

    assert allowed == (len(outcomes) - outcomes.count("answered") < needed)


@pytest.mark.parametrize(
    ("flags", "needed", "blocked", "used"),
    [
        ("1111111111", 5, True, 5),
        ("0000000000", 5, False, 6),
        ("1010101010", 5, True, 9),
        ("0101010101", 5, True, 10),
        ("0000011111", 5, True, 10),
        ("11111111111111111111", 4, True, 4),
        ("00000000000000000000", 4, False, 17),
        ("01101000", 4, False, 8),
    ],
)
def test_reference_traces(flags, needed, blocked, used):
    tally = vote(from_flags(map(int, flags)), needed)

    assert (tally.blocked, len(tally.ballots)) == (blocked, used)
