from hypothesis import given
from hypothesis import strategies as st

from jostle.scorers.vocabulary import OVERLAP, WINDOW, token_ids, tokenize, windows


@given(st.integers(1, 2_000))
def test_every_short_request_lies_whole_in_some_window(length):
    parts = windows(range(length))

    assert max(map(len, parts)) <= WINDOW
    for start in range(length):
        end = min(start + OVERLAP, length) - 1
        assert any(start in part and end in part for part in parts)


def test_no_tokens_make_no_window():
    assert windows([]) == []


def test_long_text_is_not_cut_inside_a_word():
    assert list(tokenize("garden\n" * 1_000)) == [token_ids()["garden"]] * 1_000


def test_long_text_without_spaces_is_read_in_full():
    assert len(tokenize("!" * 4_500)) == 4_500
