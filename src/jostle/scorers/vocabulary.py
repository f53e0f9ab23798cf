"""The encoder's word pieces, and the windows of them that it reads."""

import re
from array import array
from collections.abc import Sequence
from functools import cache
from math import ceil
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("screen")

WINDOW = 96
OVERLAP = 32
"""A request of up to this many tokens lies whole in some window, wherever it stands."""

# One call on a long text would hold the interpreter lock throughout, and take much memory.
_SLICE = re.compile(r".{1,2000}(?:\s|$)|.{2000}", re.DOTALL)


@cache
def token_ids() -> dict[str, int]:
    """Every piece with its id. Whole words are ordered from common to rare."""
    pieces = (FOLDER / "vocabulary.txt").read_text(encoding="ascii").split()
    return {piece: index for index, piece in enumerate(pieces)}


def tokenize(text: str) -> Sequence[int]:
    """The ids of unmasked text."""
    ids = array("H")
    for piece in _SLICE.findall(text):
        ids.extend(_tokenizer().encode(piece).ids)
    return ids


def windows(ids: Sequence[int]) -> list[Sequence[int]]:
    """The fewest overlapping windows that cover every token, all of one length."""
    if len(ids) <= WINDOW:
        return [ids] if ids else []
    steps = ceil((len(ids) - WINDOW) / (WINDOW - OVERLAP))
    stride = ceil((len(ids) - OVERLAP) / (steps + 1))
    size = stride + OVERLAP
    starts = (min(step * stride, len(ids) - size) for step in range(steps + 1))
    return [ids[start : start + size] for start in starts]


def framed(window: Sequence[int]) -> list[int]:
    """A window between the markers that the encoder was trained with."""
    return [token_ids()["[CLS]"], *window, token_ids()["[SEP]"]]


@cache
def _tokenizer() -> Any:
    from tokenizers import Tokenizer, models, pre_tokenizers

    tokenizer = Tokenizer(models.WordPiece(token_ids(), unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return tokenizer
