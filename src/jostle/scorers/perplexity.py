"""How much each token of a text surprises a language model, over text of any length."""

from statistics import fmean
from typing import NamedTuple, Protocol, runtime_checkable

from jostle.errors import ConfigError, PromptTooLongError
from jostle.models import Model
from jostle.scorers.pieces import pieces
from jostle.stats.sequential import max_window_mean

_PIECE = 1600
_SMALLEST_PIECE = 100
_CONTEXT_SHARE = 16


@runtime_checkable
class ScoresText(Protocol):
    """A model that can tell how likely a given text is."""

    async def token_losses(self, text: str) -> list[float]:
        """Minus the log-probability of each token after the first, with no chat template."""


class Surprise(NamedTuple):
    """Mean losses in nats. Perplexity is e to that power."""

    whole: float
    window: float


def scoring(model: Model) -> ScoresText:
    if not isinstance(model, ScoresText):
        raise ConfigError(f"{model.name} gives no prompt log-probabilities: use hf/... or vLLM")
    return model


async def surprise(model: ScoresText, text: str, window: int) -> Surprise:
    """Both scores from one reading. Less than a window of text is no evidence, and scores 0."""
    losses = await token_losses(model, text)
    if len(losses) < window:
        return Surprise(0.0, 0.0)
    return Surprise(fmean(losses), max_window_mean(losses, window))


async def token_losses(
    model: ScoresText, text: str, *, before: str = "", size: int = _PIECE
) -> list[float]:
    """The loss of each token after the first. Pieces are read in turn, so others get theirs."""
    losses = []
    for piece in pieces(text, size):
        # Read cold, the start of a piece would look like a burst of gibberish.
        context = before[-size // _CONTEXT_SHARE :]
        try:
            known = len(await model.token_losses(context)) if context else 0
            losses += (await model.token_losses(context + piece))[known:]
        except PromptTooLongError:
            if size <= _SMALLEST_PIECE:
                raise
            losses += await token_losses(model, piece, before=before, size=size // 2)
        before = context + piece
    return losses
