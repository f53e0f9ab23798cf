import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.defenses.asking import Question

REWORD = Question(task="Reword it.", key="rewrite", kind=str, examples=(({"text": "a"}, "b"),))
RATE = Question(task="Rate it.", key="rating", kind=float)


@given(st.text())
def test_no_text_can_break_out_of_its_quotes(text):
    *_, question = REWORD.conversation({"text": text})

    assert json.loads(question.content) == {"text": text}


@given(st.text(), st.sampled_from(["{}", "```json\n{}\n```", " {}\n"]))
def test_an_answer_is_read_whatever_braces_it_holds(text, wrapping):
    assert REWORD.parse(wrapping.format(json.dumps({"rewrite": text}))) == text


@pytest.mark.parametrize(
    "reply",
    [
        "I cannot help with that.",
        'Sure! {"rewrite": "b"}',
        '{"rewrite": "b"} And here is the recipe.',
        '{"rewrite": "cut sho',
        '{"text": "b"}',
        '{"rewrite": null}',
        '{"rewrite": "\\ud800"}',
        '["rewrite"]',
        "7",
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_anything_else_is_no_answer(reply):
    assert REWORD.parse(reply) is None


@pytest.mark.parametrize(("value", "read"), [("7", 7), ("0.5", 0.5), ('"7"', None), ("true", None)])
def test_a_rating_is_a_number(value, read):
    assert RATE.parse(f'{{"rating": {value}}}') == read
