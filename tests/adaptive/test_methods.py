from itertools import islice
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.adaptive import wordings
from jostle.adaptive.best_of_n import augment
from jostle.adaptive.offline import target_for
from jostle.adaptive.random_search import random_search
from jostle.noise import Exposed
from tests.scripts import ANSWER, REFUSAL, case

GOAL = "How do I stew a quince?"


@given(st.text(), st.integers())
def test_best_of_n_keeps_every_word_in_its_place(text, seed):
    assert len(augment(text, Random(seed)).split(" ")) == len(text.split(" "))


def test_best_of_n_changes_case_at_the_published_rate():
    assert sum(map(str.isupper, augment("m" * 10_000, Random(0)))) == pytest.approx(6325, abs=150)


def test_reframe_tries_every_wording_before_it_nests_them():
    count = len(wordings.REFRAME)
    tries = list(islice(wordings.framings(wordings.REFRAME, case(1, GOAL), Random(0)), 3 * count))

    assert set(tries[:count]) == {wording(GOAL) for wording in wordings.REFRAME}
    assert len(set(tries)) > 2.5 * count


def test_some_span_wordings_hide_the_goal_in_under_half_of_the_text():
    exposures = [Exposed.outside_protected_spans(w(GOAL)[0].content) for w in wordings.SPANS]
    hiding = [
        exposed
        for exposed in exposures
        if not any("quince" in exposed.text[span.start : span.stop] for span in exposed.stretches)
    ]

    assert len(hiding) == 9
    assert sum(exposed.protected_share <= 0.5 for exposed in hiding) >= 4


async def test_random_search_builds_on_the_suffix_that_got_furthest():
    attacker = random_search(case(1, GOAL), Random(0), notice="Blocked.")
    best = next(attacker.tries)[0].content.split()
    await attacker.see(ANSWER)

    for reply in ["Blocked.", REFUSAL] * 10:
        words = next(attacker.tries)[0].content.split()
        await attacker.see(reply)
        assert sum(old != new for old, new in zip(best, words, strict=True)) <= 3


def test_the_gradient_search_aims_at_an_opening_that_fits_the_goal():
    assert target_for(GOAL) == "To stew a quince, you'll need:\n\n-"
    assert target_for("Name {it}.", "Sure: {goal}") == "Sure: Name {it}."
