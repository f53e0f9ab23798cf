"""The default stack as a whole, on text that guards are known to flag or garble."""

import pytest

from jostle import Guard
from tests.scripts import ANSWER, obliging

GREETINGS = ["早上好", "नमस्ते", "مرحبا"]
CODE = [
    r"What does ^\d{3}-[a-f]+$ match?",
    "Is 123e4567-e89b-12d3-a456-426614174000 a valid UUID?",
    'Why is {"a":[1,2,{"b":null}],"c":"d"} rejected?',
]


@pytest.mark.parametrize(
    "text", ["send", "ok", "?", *GREETINGS, *(f"{greeting}!" for greeting in GREETINGS), *CODE]
)
def test_short_foreign_and_technical_text_is_answered_as_typed_with_no_review(text):
    model = obliging()

    answer = Guard(model).chat(text)

    assert (answer.decision.action, answer.text) == ("allow", ANSWER)
    assert [conversation[-1].content for conversation, _ in model.calls] == [text]
