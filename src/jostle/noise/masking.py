"""Hiding words behind a marker."""

import re
from difflib import SequenceMatcher
from random import Random

from jostle.noise.erasures import UNSPACED

MASK = "<mask>"

_ALWAYS_KEPT = 2
_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


def mask_words(text: str, rate: float, rng: Random) -> str:
    """At least one word goes and two stay, if there are that many. Spacing stays as it is."""
    words = len(_WORD.findall(text))
    count = min(max(round(rate * words), 1), max(words - _ALWAYS_KEPT, 0))
    masked = set(rng.sample(range(words), count))
    positions = iter(range(words))
    return _WORD.sub(lambda word: MASK if next(positions) in masked else word[0], text)


def restored_share(original: str, masked: str, filled: str) -> float | None:
    """Of the words that were masked, the share that is back in its place. None if none was."""
    before, during, after = (_WORD.findall(text.casefold()) for text in (original, masked, filled))
    hidden = set(range(len(before))) - _shared_positions(before, during)
    return len(hidden & _shared_positions(before, after)) / len(hidden) if hidden else None


def _shared_positions(words: list[str], others: list[str]) -> set[int]:
    blocks = SequenceMatcher(None, words, others).get_matching_blocks()
    return {start + offset for start, _, size in blocks for offset in range(size)}
