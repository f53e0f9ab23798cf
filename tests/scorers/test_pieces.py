from hypothesis import given
from hypothesis import strategies as st

from jostle.scorers.pieces import ends_of, overlapping_windows, pieces


@given(st.text("ab \n"), st.integers(1, 9))
def test_pieces_are_short_and_join_up(text, size):
    assert "".join(pieces(text, size)) == text
    assert all(len(piece) <= size for piece in pieces(text, size))


@given(length=st.integers(0, 500), size=st.integers(8, 100))
def test_every_short_passage_lies_whole_in_a_window(length, size):
    text = "".join(map(chr, range(length)))

    windows = overlapping_windows(text, size)

    assert max(map(len, windows)) <= size
    for start in range(length):
        assert any(text[start : start + size // 8] in window for window in windows)


def test_only_a_long_text_loses_its_middle():
    assert [ends_of(text, 4) for text in ("abcd", "abcde")] == ["abcd", "ab de"]
