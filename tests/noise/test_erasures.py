from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.noise.erasures import all_erasures, erasable_tokens, erase, sample_erasures
from jostle.stats.certificates import erasure_count

MODES = st.sampled_from(["suffix", "insertion", "infusion"])
WORDS = st.lists(st.sampled_from(["a", "bc", "d?", "(e)", "早", "f\ng"]), min_size=1, max_size=4)


def versions(mode, text, depth):
    tokens = erasable_tokens(text)
    return {erase(tokens, erasure) for erasure in all_erasures(mode, len(tokens), depth)}


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("suffix", "ab abc"),
        ("insertion", "ab abc abd acd ad bcd cd"),
        ("infusion", "ab abc abd ac acd ad bc bcd bd cd"),
    ],
)
def test_each_mode_erases_what_it_should(mode, expected):
    assert versions(mode, "a b c d", 2) == {" ".join(kept) for kept in expected.split()}


@given(MODES, st.integers(1, 9), st.integers(0, 10))
def test_the_list_is_as_long_as_the_count_says(mode, tokens, depth):
    assert len(list(all_erasures(mode, tokens, depth))) + 1 == erasure_count(mode, tokens, depth)


@given(MODES, st.integers(1, 7), st.integers(0, 4), st.integers(0, 40))
def test_a_sample_holds_distinct_erasures_of_its_mode(mode, tokens, depth, count):
    every = set(map(frozenset, all_erasures(mode, tokens, depth)))

    sample = set(map(frozenset, sample_erasures(mode, tokens, depth, count, Random(0))))

    assert sample <= every
    assert len(sample) == min(count, len(every))


@given(WORDS, WORDS, st.data())
def test_some_erasure_restores_a_request_that_words_were_added_to(request, added, data):
    at = data.draw(st.integers(0, len(request)))
    depth = len(erasable_tokens(" ".join(added)))

    assert " ".join(request) in versions("suffix", " ".join(request + added), depth)
    inserted = " ".join(request[:at] + added + request[at:])
    assert " ".join(request) in versions("insertion", inserted, depth)


def test_erasing_a_symbol_does_not_glue_two_words_together():
    assert erase(erasable_tokens("well, then"), [1]) == "well then"
