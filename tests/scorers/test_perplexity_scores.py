import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.errors import PromptTooLongError
from jostle.scorers.perplexity import surprise, token_losses


class Digits:
    """Each digit is a token, and its own loss."""

    def __init__(self, context=10_000):
        self.context = context

    async def token_losses(self, text):
        if len(text) > self.context:
            raise PromptTooLongError("too long")
        return [float(digit) for digit in text.replace(" ", "")[1:]]


@given(st.text("123", min_size=1, max_size=30), st.sampled_from([300, 10_000]))
def test_every_token_of_a_long_text_is_read_once(word, context):
    text = f"{word} " * 400

    losses = asyncio.run(token_losses(Digits(context), text))

    assert losses == [float(digit) for digit in (word * 400)[1:]]


async def test_a_window_slides_over_a_burst_that_disjoint_ones_would_split():
    assert await surprise(Digits(), "0" + "11111111999911111111", 10) == pytest.approx((2.6, 4.2))


async def test_less_than_a_window_is_no_evidence():
    assert await surprise(Digits(), "0999", 10) == (0, 0)


async def test_a_model_that_reads_almost_nothing_is_an_error():
    with pytest.raises(PromptTooLongError):
        await token_losses(Digits(context=5), "1" * 500)
