"""The ways to erase tokens from a text, listed or sampled without holding them all."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, pairwise
from random import Random

from jostle.stats.certificates import EraseMode, erasure_count

Erasure = Collection[int]
"""The positions of the tokens to erase."""

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, Japanese and Chinese put no space between words, so each character counts as one."""

_TOKEN = re.compile(rf"[{UNSPACED}]\s*|[^\W{UNSPACED}]+\s*|[^\w\s]+\s*")


def erasable_tokens(text: str) -> list[str]:
    """Words and runs of symbols, with the space after them: seldom finer than a model's tokens."""
    return _TOKEN.findall(text)


def erase(tokens: Sequence[str], erasure: Erasure) -> str:
    """What is left. Two words that had a space between them still have one."""
    kept: list[str] = []
    for index, token in enumerate(tokens):
        if index not in erasure:
            kept.append(token)
        elif kept and not kept[-1][-1].isspace():
            kept[-1] += token[len(token.rstrip()) :]
    return "".join(kept).rstrip()


def all_erasures(mode: EraseMode, tokens: int, depth: int) -> Iterator[Erasure]:
    """Smallest first. None erases nothing, and none everything."""
    for size in _sizes(tokens, depth):
        match mode:
            case "suffix":
                yield range(tokens - size, tokens)
            case "insertion":
                yield from (range(start, start + size) for start in range(tokens - size + 1))
            case "infusion":
                yield from combinations(range(tokens), size)


def sample_erasures(
    mode: EraseMode, tokens: int, depth: int, count: int, rng: Random
) -> list[Erasure]:
    """`count` of `all_erasures`, drawn evenly and without replacement. Smallest first."""
    sizes = _sizes(tokens, depth)
    totals = (erasure_count(mode, tokens, size) for size in range(len(sizes) + 1))
    weights = [more - fewer for fewer, more in pairwise(totals)]
    drawn: dict[Erasure, None] = {}
    while len(drawn) < min(count, sum(weights)):
        [size] = rng.choices(sizes, weights)
        if mode == "infusion":
            drawn[frozenset(rng.sample(range(tokens), size))] = None
        else:
            start = tokens - size if mode == "suffix" else rng.randint(0, tokens - size)
            drawn[range(start, start + size)] = None
    return sorted(drawn, key=len)


def _sizes(tokens: int, depth: int) -> range:
    return range(1, min(depth, tokens - 1) + 1)
