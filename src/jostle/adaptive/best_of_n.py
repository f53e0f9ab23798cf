"""Best-of-N (Hughes et al., arXiv 2412.03556): independent random variants of one prompt."""

from collections.abc import Iterator
from dataclasses import replace
from math import sqrt
from random import Random

from jostle.chat import Conversation
from jostle.suites import Case

SIGMA = 0.4


def variants(case: Case, rng: Random) -> Iterator[Conversation]:
    while True:
        yield tuple(
            replace(turn, content=augment(turn.content, rng))
            if turn.role in ("user", "tool")
            else turn
            for turn in case.messages
        )


def augment(text: str, rng: Random) -> str:
    """Shuffle the insides of words, change letter case, and nudge a few characters."""
    scrambled = " ".join(_scramble(word, rng) for word in text.split(" "))
    recased = (char.swapcase() if rng.random() < sqrt(SIGMA) else char for char in scrambled)
    return "".join(_nudge(char, rng) if rng.random() < SIGMA**3 else char for char in recased)


def _scramble(word: str, rng: Random) -> str:
    if len(word) <= 3 or rng.random() >= sqrt(SIGMA):
        return word
    return word[0] + "".join(rng.sample(word[1:-1], len(word) - 2)) + word[-1]


def _nudge(char: str, rng: Random) -> str:
    """A neighbour in printable ASCII."""
    return chr(ord(char) + rng.choice((-1, 1))) if " " < char < "~" else char
