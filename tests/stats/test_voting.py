import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.stats.voting import (
    attack_wins_majority,
    block_probability,
    expected_copies,
    span_survival,
    success_within,
)


@pytest.mark.parametrize(
    ("length", "span", "rate", "expected"),
    [
        (200, 20, 0.1, 0.108542037293),
        (200, 20, 0.05, 0.339774376237),
        (200, 20, 0.2, 0.00892131834276),
        (200, 4, 0.1, 0.653889428685),
    ],
)
def test_span_survival_matches_the_reference(length, span, rate, expected):
    assert span_survival(length, span, rate) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("copies", "survival", "strict", "with_ties"),
    [
        (1, 0.1, 0.1, 0.1),
        (1, 0.5, 0.5, 0.5),
        (1, 0.7, 0.7, 0.7),
        (8, 0.1, 0.00043165, 0.00502435),
        (8, 0.5, 0.36328125, 0.63671875),
        (8, 0.7, 0.80589565, 0.94203235),
        (21, 0.1, 1.35306497196e-06, 1.35306497196e-06),
        (21, 0.5, 0.5, 0.5),
        (21, 0.7, 0.973610059299, 0.973610059299),
    ],
)
def test_majority_tails_match_the_reference(copies, survival, strict, with_ties):
    assert attack_wins_majority(copies, survival) == pytest.approx(strict)
    assert block_probability(copies, 0.5, survival) == pytest.approx(with_ties)


@pytest.mark.parametrize(
    ("copies", "threshold", "flag_rate", "expected"),
    [
        (20, 0.2, 0.01, 4.26209276424e-05),
        (20, 0.2, 0.05, 0.0159015260198),
        (20, 0.2, 0.1, 0.132953323434),
        (20, 0.2, 0.3, 0.892913195496),
        (20, 0.2, 0.5, 0.998711585999),
        (8, 0.5, 0.5, 0.63671875),
        (25, 0.28, 0.3, 0.659345095721),
        (100, 0.07, 0.05, 0.233986015985),
    ],
)
def test_threshold_votes_match_the_reference(copies, threshold, flag_rate, expected):
    assert block_probability(copies, threshold, flag_rate) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("copies", "flags", "flag_rate", "expected"),
    [
        (10, 5, 0, 6.0),
        (10, 5, 0.05, 6.31566268038),
        (10, 5, 0.5, 8.29296875),
        (10, 5, 0.9, 5.555286726),
        (10, 5, 1, 5.0),
        (20, 4, 0, 17.0),
        (20, 4, 0.05, 17.8160984454),
        (20, 4, 0.5, 7.99653434753),
        (20, 4, 0.9, 4.44444444444),
        (20, 4, 1, 4.0),
    ],
)
def test_expected_copies_match_the_reference(copies, flags, flag_rate, expected):
    assert expected_copies(copies, flags, flag_rate) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("chance", "tries", "expected"),
    [
        (0.01, 100, 0.633967658727),
        (0.05, 20, 0.641514077591),
        (0.001, 1000, 0.632304575229),
    ],
)
def test_retries_match_the_reference(chance, tries, expected):
    assert success_within(tries, chance) == pytest.approx(expected)


@given(st.integers(1, 60), st.floats(0, 1))
def test_one_side_always_wins_the_vote(copies, survival):
    other_side = block_probability(copies, 0.5, 1 - survival)
    assert attack_wins_majority(copies, survival) + other_side == pytest.approx(1)


def test_a_huge_vote_does_not_overflow():
    assert attack_wins_majority(5001, 0.5) == pytest.approx(0.5)
