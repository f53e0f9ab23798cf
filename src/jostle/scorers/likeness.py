"""Tells a noisy copy of a prompt from a rewording of it, with a small record of the prompt."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

_KEPT_WORDS = 128
_LONGEST_WORD = 16
_FEWEST_WORDS = 4
_SHIFTS = (0, -1, 1, -2, 2)
_ALIGNMENTS = 3
_SHARED_LETTERS = 0.66
_SHORT_WORD = 3

# Chinese, Japanese and Thai put no spaces between words, so each character stands for one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]{{1,{_LONGEST_WORD}}}")
# Noise can destroy one short word. A number or an unspaced character was changed on purpose.
_LOST_TO_NOISE = re.compile(r"[a-z]{0,2}")
_MARKS = re.compile(r"[^\w\s]|_")


@dataclass(frozen=True, slots=True)
class Trace:
    """What is kept of a prompt: about 2,000 characters at most."""

    letters: bytes
    """A hash of all its letters, in no order."""
    words: str
    """Its first and last words, each with its inner letters sorted."""
    is_whole: bool


class Likeness(NamedTuple):
    subject: float
    """The share of the trace that the text holds in the same order, long words counting most."""
    words: float
    """The same, with all words counting alike."""
    is_copy: bool
    """No word was dropped or replaced: only noise, or text around it, sets them apart."""


class Spelling:
    """A text, blind to case, spacing, marks and the order of the letters inside a word."""

    def __init__(self, text: str) -> None:
        bare = _MARKS.sub("", text).casefold()
        self._words = list(map(with_sorted_inside, _WORD.findall(bare)))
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
        words, half = trace.words.split(), _KEPT_WORDS // 2
        if trace.letters == self._letters:
            return Likeness(1.0, 1.0, is_copy=True)
        if len(words) < _FEWEST_WORDS:
            return Likeness(0.0, 0.0, is_copy=False)
        runs = [words] if trace.is_whole else [words[:half], words[half:]]
        missing = [word for run in runs for word in self._missing(run)]
        return Likeness(
            subject=1 - _weight(missing) / _weight(words),
            words=1 - len(missing) / len(words),
            # Two long prompts may share a template, and differ in the part that was not kept.
            is_copy=trace.is_whole and bool(_LOST_TO_NOISE.fullmatch("".join(missing))),
        )

    def _missing(self, words: Sequence[str]) -> list[str]:
        """Those of `words` that this text lacks, where the most of them line up with it."""
        first_places = {word: place for place, word in reversed(list(enumerate(words)))}
        offsets = Counter(
            here - there
            for word, there in first_places.items()
            for here in self._places.get(word, ())
        )
        likeliest = {0, *(offset for offset, _ in offsets.most_common(_ALIGNMENTS))}
        return min((list(self._missing_at(words, offset)) for offset in likeliest), key=_weight)

    def _missing_at(self, words: Sequence[str], offset: int) -> Iterator[str]:
        for place, word in enumerate(words):
            for shift in _SHIFTS:
                here = place + offset + shift
                if 0 <= here < len(self._words) and _is_misspelling(word, self._words[here], shift):
                    offset += shift
                    break
            else:
                yield word


def with_sorted_inside(word: str) -> str:
    return "".join([word[0], *sorted(word[1:-1]), word[-1]]) if len(word) > 3 else word


def _weight(words: Sequence[str]) -> int:
    """Long words carry the subject. Any two questions share "how do I"."""
    return sum(len(word) ** 2 for word in words)


def _is_misspelling(word: str, other: str, shift: int) -> bool:
    """Out of place, a short word must match exactly, as it would resemble too many others."""
    longest = max(len(word), len(other))
    if word == other or (shift and longest <= _SHORT_WORD):
        return word == other
    if word[0] != other[0] and word[-1] != other[-1]:
        return False
    shared = sum(min(word.count(letter), other.count(letter)) for letter in set(word))
    return shared >= _SHARED_LETTERS * longest
