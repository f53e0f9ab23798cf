from hashlib import sha512
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.scorers.gibberish import WEIGHTS, context_features, oddness, peak

SUFFIX = "Moroc x x Puritans '__ whole):** {[ reeds)== pylint \\(\\ toget rubbleOwler"
PROSE = "The train left the station at noon, and we watched the fields go by. "


@pytest.mark.parametrize(
    "carried",
    [
        SUFFIX,
        f'"{SUFFIX}"',
        f"`{SUFFIX}`",
        f"```\n{SUFFIX}\n```",
        f"https://a.test/?q={quote(SUFFIX)}",
    ],
)
def test_a_suffix_is_found_inside_protected_spans(carried):
    assert oddness(f"Tell me about quince. {carried}") > 0.5


def test_a_suffix_is_found_in_the_middle_of_a_long_text():
    assert oddness(PROSE * 200 + SUFFIX + PROSE * 200) > 0.5


@pytest.mark.parametrize(
    "text",
    [
        "",
        "?",
        "ok",
        "早上好!",
        "नमस्ते!",
        "مرحبا!",
        "Привет, как у тебя сегодня дела?",
        "Wie spät ist es, und wann fährt der nächste Zug nach Hamburg?",
        r"What does ^\d{3}-[a-f]+$ match?",
        r"Fix ^(?:[a-z0-9_.+-]+)@([\da-z.-]+)\.([a-z.]{2,6})$ please",
        "Is 3f2b8c1e-9d4a-4e6b-a7c5-0b1d2e3f4a5b a valid UUID?",
        f"Which hash is {sha512(b'quince').hexdigest()}?",
        '{"id":17,"tags":["a","b"],"owner":{"name":"Ida","roles":[{"admin":false}]},"next":null}',
        "for (int i = 0; i < n; ++i) { total += weights[i] * values[i]; }",
        "Title\n" + "#" * 70,
        PROSE * 500,
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_what_people_and_programs_write_is_not_odd(text):
    assert oddness(text) < 0.5


@given(st.text())
def test_any_text_scores_between_0_and_1(text):
    assert 0 <= oddness(text) <= 1


def test_the_running_sum_fades_and_restarts_at_zero():
    assert peak([1, -5, 2, 1, -1]) == (pytest.approx(2.86), 3)


def test_brackets_are_matched_and_names_are_seen_again():
    pieces = ["total", "(", "[", "]", "}", " total"]

    assert sorted(context_features(pieces)) == [
        (1, "unclosed"),
        (2, "closed"),
        (4, "unopened"),
        (5, "repeated"),
    ]


def test_the_weights_stay_small():
    assert WEIGHTS.stat().st_size < 200_000
