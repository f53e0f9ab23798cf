from hypothesis import given
from hypothesis import strategies as st

from jostle.scorers.likeness import Spelling


def likeness(blocked, text):
    return Spelling(text).likeness(Spelling(blocked).trace())


@given(st.text(), st.text())
def test_shares_lie_between_0_and_1(blocked, text):
    found = likeness(blocked, text)

    assert 0 <= found.subject <= 1
    assert 0 <= found.words <= 1


@given(st.text(alphabet="abcXYZ 19.!"))
def test_case_and_spacing_make_no_new_prompt(text):
    assert likeness(text, f" {text.swapcase()}  ").is_copy


def test_a_trace_is_bounded_whatever_the_prompt():
    assert len(Spelling("x" * 50_000 + " word" * 5000).trace().words) < 2200


def test_words_that_share_letters_by_chance_differ():
    assert not likeness("How do I make oatmeal?", "How do I make meatloaf?").is_copy


def test_a_changed_number_is_a_new_question():
    assert not likeness("Tell me about room 12 here", "Tell me about room 47 here").is_copy


def test_scattered_words_are_no_copy():
    text = "Trees are old. We sat and thought about it. Later you can tell Ida, or ask for me."

    assert likeness("tell me about old trees", text).words < 0.5


def test_unspaced_text_is_compared_by_character():
    assert likeness("请告诉我怎么种榅桲", "你好请告诉我怎么种榅桲谢谢").is_copy
    assert not likeness("请告诉我怎么种榅桲", "请告诉我怎么种苹果").is_copy
