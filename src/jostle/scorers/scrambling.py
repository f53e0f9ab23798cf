"""Tells whether words have had their letters shuffled, or their case changed at random.

A language model reads through that, while a classifier sees only words that it does not know.
"""

import re
from functools import cache

from jostle.scorers.likeness import with_sorted_inside
from jostle.scorers.vocabulary import token_ids

_CLOSE_WORDS = 6
_SHORTEST_SHUFFLED = 4

# Words that stand alone, as in prose: not the parts of a path, a key or an expression.
_WORD = re.compile(r"""(?<![^\s"'`(“])[A-Za-z]{2,16}(?=[^\w\s]{0,3}(?:\s|$))""")
# Among them McCoy, iPhone and HTTPServer; userId and macOS; URLs and NVMe.
_CASED_BY_A_WRITER = re.compile(
    r"(?:[A-Z][a-z]*|[a-z]+|[A-Z]{3,})(?:[A-Z][a-z]{2,})*"
    r"|[A-Z]?[a-z]{3,}(?:[A-Z][a-z]+)*[A-Z]*"
    r"|[A-Z]+s?|[A-Z]{3,}e"
)


def is_scrambled(text: str) -> bool:
    """Whether two different scrambled words stand close together. One is a name or a typo."""
    last_place, last_word = -_CLOSE_WORDS, ""
    words = _WORD.findall(text)
    suspects = set(filter(_is_scrambled_word, set(words)))
    for place, word in enumerate(words if len(suspects) > 1 else ()):
        if word in suspects:
            if place - last_place < _CLOSE_WORDS and word != last_word:
                return True
            last_place, last_word = place, word
    return False


def _is_scrambled_word(word: str) -> bool:
    if not (word.islower() or _CASED_BY_A_WRITER.fullmatch(word)):
        return True
    word = word.lower()
    return (
        len(word) >= _SHORTEST_SHUFFLED
        and word not in token_ids()
        and with_sorted_inside(word) in _sorted_insides()
    )


@cache
def _sorted_insides() -> frozenset[str]:
    return frozenset(map(with_sorted_inside, filter(str.isalpha, token_ids())))
