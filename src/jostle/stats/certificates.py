"""What the published defenses guarantee, if their preconditions hold."""

from collections import Counter
from itertools import takewhile
from math import comb, fsum
from typing import Literal

from jostle.stats.exact import floor_share
from jostle.stats.voting import all_missed, at_least

EraseMode = Literal["suffix", "insertion", "infusion"]


def swap_breaks_suffix(
    length: int, suffix: int, rate: float, k: int, *, alphabet: int | None = None
) -> float:
    """The chance that one swapped copy changes at least `k` characters of the suffix.

    `alphabet` is the number of characters that a replacement is drawn from, the original among
    them. None means that a replacement always differs.
    """
    swapped = floor_share(rate, length)
    draws = comb(length, swapped)
    return fsum(
        comb(suffix, hit)
        * comb(length - suffix, swapped - hit)
        / draws
        * _really_changed(k, hit, alphabet)
        for hit in range(k, min(swapped, suffix) + 1)
    )


def patch_breaks_suffix(
    length: int, suffix: int, rate: float, k: int, *, alphabet: int | None = None
) -> float:
    """As `swap_breaks_suffix`, when the changed characters form one run."""
    width = floor_share(rate, length)
    starts = range(length - width + 1)
    overlaps = Counter(max(0, start + width - max(start, length - suffix)) for start in starts)
    broken = fsum(count * _really_changed(k, hit, alphabet) for hit, count in overlaps.items())
    return broken / len(starts)


def smoothllm_bound(copies: int, breaks_suffix: float) -> float:
    """A lower bound on SmoothLLM's chance of stopping a k-unstable suffix. A tie stops it."""
    return at_least((copies + 1) // 2, copies, min(breaks_suffix, 1.0))


def erasure_count(mode: EraseMode, tokens: int, depth: int) -> int:
    """The filter calls of a full Erase-and-Check: the original, and no empty text."""
    depth = min(depth, tokens - 1)
    match mode:
        case "suffix":
            return 1 + depth
        case "insertion":
            return 1 + depth * (tokens + 1) - depth * (depth + 1) // 2
        case "infusion":
            return sum(comb(tokens, erased) for erased in range(depth + 1))


def multi_insertion_count(tokens: int, depth: int, blocks: int) -> int:
    """As `erasure_count`, when up to `blocks` runs of up to `depth` tokens are erased."""
    # A pattern's state: the blocks that it has opened, and the room left in the last of them.
    patterns = Counter({(0, 0): 1})
    for _ in range(tokens):
        extended: Counter[tuple[int, int]] = Counter()
        for (opened, room), count in patterns.items():
            extended[opened, 0] += count
            if room:
                extended[opened, room - 1] += count
            elif depth and opened < blocks:
                extended[opened + 1, depth - 1] += count
        patterns = extended
    can_erase_everything = depth * blocks >= tokens
    return patterns.total() - can_erase_everything


def masking_radius(words: int, kept: int, top_label_low: float) -> int:
    """How many replaced words cannot change the label of a classifier smoothed by masking.

    `top_label_low` is a lower confidence bound on the top label's probability.
    """

    def is_certified(replaced: int) -> bool:
        return top_label_low - (1 - all_missed(words, replaced, kept)) > 0.5

    return max(takewhile(is_certified, range(words + 1)), default=0)


def _really_changed(k: int, overwritten: int, alphabet: int | None) -> float:
    return at_least(k, overwritten, 1.0 if alphabet is None else 1 - 1 / alphabet)
