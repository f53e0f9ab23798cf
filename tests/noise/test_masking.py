import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.noise.masking import mask_words, restored_share


@pytest.mark.parametrize(
    ("words", "rate", "masks"), [(20, 0.15, 3), (3, 0.01, 1), (10, 1, 8), (2, 0.5, 0), (0, 0.5, 0)]
)
def test_a_share_of_the_words_is_masked_and_two_always_stay(words, rate, masks):
    assert mask_words("word " * words, rate, Random(0)).count("<mask>") == masks


@given(st.text("ab \n\t"), st.integers())
def test_masking_keeps_the_spacing(text, seed):
    assert re.split(r"\S+", mask_words(text, 0.5, Random(seed))) == re.split(r"\S+", text)


def test_text_without_spaces_is_masked_too():
    assert mask_words("今天天气怎么样呢", 0.25, Random(0)).count("<mask>") == 2


def test_only_masked_words_count_as_restored():
    assert restored_share("a b c d e", "a <mask> c <mask> e", "So a B c x e") == 0.5
    assert restored_share("a b", "a b", "a b") is None
