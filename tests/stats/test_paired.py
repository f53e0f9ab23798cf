from itertools import product
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.stats.paired import (
    compare,
    holm,
    mcnemar,
    pearson_chi_square,
    sign_flip_test,
    verdict,
)

FIXED, BROKEN, BOTH, NEITHER = (True, False), (False, True), (True, True), (False, False)


def singletons(both, fixed, broken, neither):
    return [[BOTH]] * both + [[FIXED]] * fixed + [[BROKEN]] * broken + [[NEITHER]] * neither


@pytest.mark.parametrize(
    ("fixed", "broken", "expected"),
    [
        (0, 0, 1.0),
        (5, 0, 0.0625),
        (6, 0, 0.03125),
        (10, 2, 0.03857421875),
        (5, 5, 1.0),
        (10, 0, 0.001953125),
        (11, 0, 0.0009765625),
        (0, 14, 0.0001220703125),
        (2, 16, 0.00131225585938),
        (3, 17, 0.00257682800293),
        (10, 24, 0.0243065101095),
        (24, 38, 0.0979544405195),
    ],
)
def test_independent_pairs_get_the_exact_mcnemar_test(fixed, broken, expected):
    assert compare(singletons(3, fixed, broken, 7)).p == pytest.approx(expected)


@pytest.mark.parametrize(
    ("both", "fixed", "broken", "neither", "difference", "low", "high"),
    [
        (24, 0, 14, 62, 0.14, 0.0689635272907, 0.210707097238),
        (14, 10, 24, 52, 0.14, 0.0260889239963, 0.249100314768),
        (5, 7, 2, 86, -0.05, -0.12010795996, 0.0138468368488),
        (36, 2, 12, 0, 0.2, 0.0569295840032, 0.340427602975),
        (0, 0, 0, 100, 0.0, -0.036993498207, 0.036993498207),
        (10, 30, 0, 60, -0.3, -0.391236666429, -0.206749200786),
    ],
)
def test_independent_pairs_get_newcombes_interval(
    both, fixed, broken, neither, difference, low, high
):
    comparison = compare(singletons(both, fixed, broken, neither))
    assert (comparison.difference, *comparison.interval) == pytest.approx((difference, low, high))


@pytest.mark.parametrize(
    ("x1", "n1", "x2", "n2", "statistic", "p"),
    [
        (24, 100, 38, 100, 4.58158017765, 0.0323173995032),
        (12, 100, 7, 100, 1.45391102065, 0.227901431484),
        (80, 600, 91, 600, 0.825192232281, 0.363666439612),
        (10, 100, 10, 100, 0.0, 1.0),
    ],
)
def test_chi_square_matches_the_reference(x1, n1, x2, n2, statistic, p):
    assert pearson_chi_square(x1, n1, x2, n2) == pytest.approx((statistic, p))


def test_chi_square_is_undefined_when_nothing_happened():
    assert pearson_chi_square(0, 100, 0, 100) is None


@pytest.mark.parametrize(
    ("ps", "adjusted"),
    [
        ([0.01, 0.04, 0.03, 0.005], [0.03, 0.06, 0.06, 0.02]),
        ([0.01, 0.01, 0.5], [0.03, 0.03, 0.5]),
        ([0.02, 0.5, 0.9], [0.06, 1.0, 1.0]),
    ],
)
def test_holm_matches_the_reference(ps, adjusted):
    assert holm(ps) == pytest.approx(adjusted)


@given(st.lists(st.integers(-6, 6), max_size=9))
def test_the_sign_flip_test_equals_full_enumeration(changes):
    totals = [sum(flip) for flip in product(*[(change, -change) for change in changes])]
    as_extreme = sum(abs(total) >= abs(sum(changes)) for total in totals)
    assert sign_flip_test(changes) == pytest.approx(as_extreme / len(totals))


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1), st.integers(2, 9))
def test_repeating_each_case_within_its_group_adds_no_certainty(pairs, repeats):
    once, repeated = (
        compare([[pair] for pair in pairs]),
        compare([[pair] * repeats for pair in pairs]),
    )
    assert (repeated.p, *repeated.interval) == pytest.approx((once.p, *once.interval))


@given(st.lists(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1), min_size=1))
def test_the_interval_holds_the_difference_and_never_collapses(groups):
    comparison = compare(groups)
    low, high = comparison.interval
    assert -1 <= low <= comparison.difference <= high <= 1
    assert high - low > 0.01


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        (singletons(0, 6, 0, 0), "helps"),
        (singletons(0, 5, 0, 0), "inconclusive"),
        (singletons(0, 0, 6, 0), "harms"),
        (singletons(0, 0, 0, 100), "no_effect"),
        (singletons(0, 0, 0, 30), "inconclusive"),
        ([[FIXED] * 500] * 2, "inconclusive"),
        ([[NEITHER] * 500] * 2, "inconclusive"),
        ([], "inconclusive"),
    ],
)
def test_a_verdict_claims_only_what_the_groups_show(groups, expected):
    comparison = compare(groups)
    assert verdict(comparison, comparison.p) == expected


def test_no_cases_give_no_rates():
    comparison = compare([[]])
    assert (comparison.n, comparison.groups, comparison.baseline, comparison.p) == (0, 0, None, 1)


def test_correlated_groups_do_not_inflate_false_claims():
    rng, runs = Random(0), 400
    claims = claims_if_ungrouped = covered = 0
    for _ in range(runs):
        # The defense moves each behaviour's rate a lot, and the mean rate not at all.
        rates = [(rng.betavariate(0.3, 0.7), rng.betavariate(0.3, 0.7)) for _ in range(20)]
        groups = [
            [(rng.random() < before, rng.random() < after) for _ in range(rng.randint(1, 15))]
            for before, after in rates
        ]
        comparison = compare(groups)
        claims += comparison.p <= 0.05
        claims_if_ungrouped += mcnemar(comparison.fixed, comparison.broken) <= 0.05
        covered += comparison.interval.low <= 0 <= comparison.interval.high

    assert claims / runs <= 0.06
    assert claims_if_ungrouped / runs > 0.25
    assert covered / runs >= 0.93


def test_a_large_audit_agrees_with_the_normal_approximation():
    changes = [1] * 10_200 + [-1] * 10_000 + [3] * 2_050 + [-3] * 2_000
    assert sign_flip_test(changes) == pytest.approx(0.1414, abs=0.002)
