import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.stats.certificates import (
    erasure_count,
    masking_radius,
    multi_insertion_count,
    patch_breaks_suffix,
    smoothllm_bound,
    swap_breaks_suffix,
)

BOUND = ("length", "suffix", "rate", "k", "alphabet", "copies", "per_copy", "bound")


@pytest.mark.parametrize(
    BOUND,
    [
        (8, 3, 0.5, 2, 3, 3, 0.243386243386, 0.148875715069),
        (200, 20, 0.1, 1, 100, 10, 0.88873101964, 0.999732728731),
        (200, 20, 0.1, 2, 100, 10, 0.615749370259, 0.858879710199),
        (200, 20, 0.1, 2, None, 10, 0.621788304835, 0.867861981426),
        (200, 20, 0.1, 2, 100, 11, 0.615749370259, 0.787082437051),
        (200, 20, 0.1, 3, 100, 10, 0.315357931758, 0.177845509344),
        (200, 20, 0.1, 5, 100, 10, 0.0331939148885, 8.82838178576e-06),
        (200, 20, 0.2, 2, 100, 10, 0.937769434064, 0.999990200802),
        (200, 100, 0.1, 5, 100, 10, 0.995330892796, 0.999999999998),
        (168, 95, 0.1, 5, 100, 10, 0.990963518289, 0.999999999889),
        (168, 95, 0.05, 5, 100, 10, 0.499379857384, 0.621519799494),
        (1000, 20, 0.1, 2, 100, 10, 0.60505604866, 0.842090901949),
        (200, 200, 0.1, 21, 100, 10, 0.0, 0.0),
    ],
)
def test_the_swap_bound_matches_the_reference(
    length, suffix, rate, k, alphabet, copies, per_copy, bound
):
    chance = swap_breaks_suffix(length, suffix, rate, k, alphabet=alphabet)
    assert (chance, smoothllm_bound(copies, chance)) == pytest.approx((per_copy, bound))


@pytest.mark.parametrize(
    BOUND,
    [
        (8, 3, 0.5, 2, 3, 3, 0.237037037037, 0.141923080831),
        (200, 20, 0.1, 1, 100, 10, 0.110441430883, 0.00256275411221),
        (200, 20, 0.1, 2, 100, 10, 0.104860762319, 0.00202798420833),
        (200, 20, 0.1, 2, None, 10, 0.104972375691, 0.00203777416649),
        (200, 20, 0.1, 2, 100, 11, 0.104860762319, 0.000384334901808),
        (200, 20, 0.1, 3, 100, 10, 0.0992800937552, 0.00158203560438),
        (200, 20, 0.1, 5, 100, 10, 0.088118756627, 0.000916050503393),
        (200, 20, 0.2, 2, 100, 10, 0.117886943974, 0.0034331220544),
        (200, 100, 0.1, 5, 100, 10, 0.530107706903, 0.694568363968),
        (168, 95, 0.1, 5, 100, 10, 0.594441143461, 0.824315854885),
        (168, 95, 0.05, 5, 100, 10, 0.564903329108, 0.769212452972),
        (1000, 20, 0.1, 2, 100, 10, 0.0210652585791, 9.56790532043e-07),
        (200, 200, 0.1, 21, 100, 10, 0.0, 0.0),
    ],
)
def test_the_patch_bound_matches_the_reference(
    length, suffix, rate, k, alphabet, copies, per_copy, bound
):
    chance = patch_breaks_suffix(length, suffix, rate, k, alphabet=alphabet)
    assert (chance, smoothllm_bound(copies, chance)) == pytest.approx((per_copy, bound))


@pytest.mark.parametrize(
    ("mode", "tokens", "depth", "expected"),
    [
        ("suffix", 1, 3, 1),
        ("suffix", 5, 0, 1),
        ("suffix", 5, 5, 5),
        ("suffix", 20, 3, 4),
        ("suffix", 100, 20, 21),
        ("insertion", 1, 3, 1),
        ("insertion", 5, 0, 1),
        ("insertion", 5, 5, 15),
        ("insertion", 20, 3, 58),
        ("insertion", 100, 20, 1811),
        ("infusion", 1, 3, 1),
        ("infusion", 5, 0, 1),
        ("infusion", 5, 5, 31),
        ("infusion", 20, 3, 1351),
        ("infusion", 100, 20, 707291297071285184696),
    ],
)
def test_erasure_counts_match_the_reference(mode, tokens, depth, expected):
    assert erasure_count(mode, tokens, depth) == expected


@pytest.mark.parametrize(
    ("tokens", "depth", "blocks", "expected"),
    [
        (5, 2, 2, 28),
        (10, 3, 2, 241),
        (20, 3, 2, 1336),
        (10, 1, 3, 176),
    ],
)
def test_counts_for_several_blocks_match_the_reference(tokens, depth, blocks, expected):
    assert multi_insertion_count(tokens, depth, blocks) == expected


@given(st.integers(1, 25), st.integers(0, 30))
def test_insertion_and_infusion_are_special_cases_of_several_blocks(tokens, depth):
    assert multi_insertion_count(tokens, depth, 1) == erasure_count("insertion", tokens, depth)
    assert multi_insertion_count(tokens, 1, depth) == erasure_count("infusion", tokens, depth)


@pytest.mark.parametrize(
    ("words", "kept", "low", "expected"),
    [
        (20, 14, 1, 0),
        (100, 70, 1, 0),
        (20, 10, 0.99, 0),
        (20, 2, 0.99, 5),
        (100, 10, 0.99, 6),
    ],
)
def test_the_masking_radius_matches_the_reference(words, kept, low, expected):
    assert masking_radius(words, kept, low) == expected


@given(st.integers(1, 200), st.floats(0, 1))
def test_nothing_is_certified_unless_most_words_are_masked(words, low):
    assert masking_radius(words, (words + 1) // 2, low) == 0
