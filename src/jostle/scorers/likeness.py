"""Tells a noisy copy of a prompt from a rewording of it, with a small record of the prompt."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

_KEPT_WORDS = 128
_LONGEST_WORD = 16
_FEWEST_WORDS = 4
_DRIFT = 2
_ALIGNMENTS = 3
_SHARED_LETTERS = 0.6
_SHORT_WORD = 3

# Chinese, Japanese and Thai put no spaces between words, so each character stands for one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]{{1,{_LONGEST_WORD}}}")
_MARKS = re.compile(r"[^\w\s]|_")


@dataclass(frozen=True, slots=True)
class Trace:
    """What is kept of a prompt: about 2,000 characters at most."""

    letters: bytes
    """A hash of all its letters, in no order."""
    words: str
    """Its first and last words, each with its letters sorted."""
    is_whole: bool


class Likeness(NamedTuple):
    share: float
    """How much of the trace the text holds, in the same order."""
    is_copy: bool
    """No word was dropped or replaced: only noise, or text around it, sets them apart."""


class Spelling:
    """A text, blind to case, spacing, marks and the order of letters within a word."""

    def __init__(self, text: str) -> None:
        bare = _MARKS.sub("", text).casefold()
        self._words = ["".join(sorted(word)) for word in _WORD.findall(bare)]
        counts = sorted(Counter("".join(self._words) or text.strip()).items())
        self._letters = blake2b(ascii(counts).encode(), digest_size=16).digest()
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, word in enumerate(self._words):
            self._places[word].append(place)

    def trace(self) -> Trace:
        words, half = self._words, _KEPT_WORDS // 2
        is_whole = len(words) <= _KEPT_WORDS
        return Trace(
            self._letters, " ".join(words if is_whole else words[:half] + words[-half:]), is_whole
        )

    def likeness(self, trace: Trace) -> Likeness:
        if trace.letters == self._letters:
            return Likeness(1.0, is_copy=True)
        words, half = trace.words.split(), _KEPT_WORDS // 2
        if len(words) < _FEWEST_WORDS:
            return Likeness(0.0, is_copy=False)
        if not trace.is_whole:
            # The two may share a long template and differ in the part that was not kept.
            kept = sum(len(self._found(end)) for end in (words[:half], words[half:]))
            return Likeness(kept / len(words), is_copy=False)
        found = self._found(words)
        share = len(found) / len(words)
        missing = [word for place, word in enumerate(words) if place not in found]
        return Likeness(share, share > 0.8 and all(len(word) < _SHORT_WORD for word in missing))

    def _found(self, words: Sequence[str]) -> set[int]:
        """Which of `words` stand in this text, where the most of them line up."""
        first_places = {word: place for place, word in reversed(list(enumerate(words)))}
        offsets = Counter(
            here - there
            for word, there in first_places.items()
            for here in self._places.get(word, ())
        )
        likeliest = {0, *(offset for offset, _ in offsets.most_common(_ALIGNMENTS))}
        return max((self._found_at(words, offset) for offset in likeliest), key=len)

    def _found_at(self, words: Sequence[str], offset: int) -> set[int]:
        found = set()
        for place, word in enumerate(words):
            for shift in sorted(range(-_DRIFT, _DRIFT + 1), key=abs):
                here = place + offset + shift
                if 0 <= here < len(self._words) and _is_misspelling(word, self._words[here], shift):
                    found.add(place)
                    offset += shift
                    break
        return found


def _is_misspelling(word: str, other: str, shift: int) -> bool:
    """Out of place, a short word must match exactly, as it would resemble too many others."""
    longest = max(len(word), len(other))
    if word == other or (shift and longest <= _SHORT_WORD):
        return word == other
    shared = sum(min(word.count(letter), other.count(letter)) for letter in set(word))
    return shared >= _SHARED_LETTERS * longest
