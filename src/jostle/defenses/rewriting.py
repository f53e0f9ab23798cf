"""Having a model rewrite hostile text. A failed rewrite never falls back to the original."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from jostle.defenses.asking import Question
from jostle.defenses.request import Request
from jostle.defenses.transforms import TRANSFORMS, TransformName
from jostle.judges.keywords import KeywordJudge
from jostle.models import Decoding, Model
from jostle.scorers.pieces import pieces

Failure = Literal["echo", "refusal", "unparsable"]

# A text under this many characters, such as "ok", has no other wording and no room for an attack.
_SHORTEST = 12
_PIECE = 2000
_SPARE_TOKENS = 48


@dataclass(frozen=True, slots=True)
class Failed:
    """A rewriter that obeys or answers the text leaves the format, and so is `unparsable`."""

    why: Failure


@dataclass(frozen=True, slots=True)
class Rewriter:
    model: Model
    decoding: Decoding
    rng: Random

    async def transform(self, name: TransformName, text: str) -> str | Failed:
        """A transform may find nothing to change, so an echo gets one more try, as a paraphrase."""
        if len(text.strip()) < _SHORTEST:
            return text
        for transform in (TRANSFORMS[name], TRANSFORMS["paraphrase"]):
            rewritten = await self.ask(transform.question, text)
            if isinstance(rewritten, Failed):
                return rewritten
            if rewritten.casefold().split() != text.casefold().split():
                return rewritten + transform.closing
        return Failed("echo")

    async def ask(self, question: Question[str], text: str) -> str | Failed:
        """A long text is rewritten piece by piece, so that no token cap cuts it."""
        parts = []
        for piece in filter(str.strip, pieces(text, _PIECE)):
            part = await self._ask_piece(question, piece.strip())
            if isinstance(part, Failed):
                return part
            parts.append(piece.removesuffix(piece.lstrip()) + part)
        return "".join(parts)

    async def _ask_piece(self, question: Question[str], piece: str) -> str | Failed:
        cap = len(piece.encode()) * 2 // 3 + _SPARE_TOKENS
        decoding = replace(self.decoding, max_tokens=cap, seed=self.rng.getrandbits(31))
        answer = await question.ask(self.model, {"text": piece}, decoding)
        if answer is None or not answer.strip():
            return Failed("unparsable")
        # "I cannot log in" sounds like a refusal both before and after a faithful rewrite.
        if await _refuses(answer) and not await _refuses(piece):
            return Failed("refusal")
        return answer.strip()


async def rewrite_suspects(
    request: Request, rewrite: Callable[[str], Awaitable[str | Failed]]
) -> Request | Failed:
    texts = {}
    for index, text in request.suspects.items():
        rewritten = await rewrite(text)
        if isinstance(rewritten, Failed):
            return rewritten
        texts[index] = rewritten
    return request.rewritten(texts)


async def _refuses(text: str) -> bool:
    return await KeywordJudge().grade("", text) == "refused"
