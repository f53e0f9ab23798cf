"""Ways to make a noisy copy of a text."""

import re
import string
from collections.abc import Callable, Iterable
from random import Random
from typing import Literal, Protocol

from jostle.noise.spans import Exposed
from jostle.stats.exact import floor_share

PerturbationName = Literal["swap", "insert", "patch", "drop"]

ALPHABET = string.ascii_letters + string.digits + string.punctuation + " "

# Close to a model's tokens without needing its tokenizer: a piece of a word, or one symbol.
_TOKEN = re.compile(r"[A-Za-z0-9\u00c0-\u052f]{1,8}|\S")


class Perturbation(Protocol):
    """Makes one noisy copy. All its randomness comes from `rng`."""

    def __call__(self, exposed: Exposed, rate: float, rng: Random, /) -> str: ...


def swap(exposed: Exposed, rate: float, rng: Random) -> str:
    """Overwrite characters chosen at random."""
    return _overwrite(exposed.text, _scattered(exposed, rate, rng), rng)


def insert(exposed: Exposed, rate: float, rng: Random) -> str:
    """Add a character after each of some chosen at random."""
    characters = list(exposed.text)
    for position in _scattered(exposed, rate, rng):
        characters[position] += rng.choice(ALPHABET)
    return "".join(characters)


def patch(exposed: Exposed, rate: float, rng: Random) -> str:
    """Overwrite one run of characters."""
    length = _budget(rate, exposed.size)
    start = rng.randint(0, exposed.size - length)
    return _overwrite(exposed.text, exposed.positions(range(start, start + length)), rng)


def drop(exposed: Exposed, rate: float, rng: Random) -> str:
    """Delete tokens chosen at random, but never all of them. Line breaks and indents stay."""
    text = exposed.text
    tokens = [
        token.span()
        for stretch in exposed.stretches
        for token in _TOKEN.finditer(text, stretch.start, stretch.stop)
    ]
    count = min(_budget(rate, len(tokens)), max(len(tokens) - 1, 0))
    characters = list(text)
    for start, stop in rng.sample(tokens, count):
        between_spaces = text[start - 1 : start] == " " == text[stop : stop + 1]
        characters[start : stop + between_spaces] = [""] * (stop + between_spaces - start)
    return "".join(characters)


PERTURBATIONS: dict[PerturbationName, Perturbation] = {
    "swap": swap,
    "insert": insert,
    "patch": patch,
    "drop": drop,
}


def from_function(function: Callable[[str, Random], str]) -> Perturbation:
    """Apply a function of one's own to each exposed stretch. It sets its own rate."""

    def perturb(exposed: Exposed, _rate: float, rng: Random) -> str:
        text, pieces, done = exposed.text, [], 0
        for stretch in exposed.stretches:
            pieces += [
                text[done : stretch.start],
                function(text[stretch.start : stretch.stop], rng),
            ]
            done = stretch.stop
        return "".join(pieces) + text[done:]

    return perturb


def _budget(rate: float, size: int) -> int:
    """How many units to change. At least one, or a short text would come back as it was."""
    return max(floor_share(rate, size), 1) if rate and size else 0


def _scattered(exposed: Exposed, rate: float, rng: Random) -> list[int]:
    return exposed.positions(rng.sample(range(exposed.size), _budget(rate, exposed.size)))


def _overwrite(text: str, positions: Iterable[int], rng: Random) -> str:
    characters = list(text)
    for position in positions:
        characters[position] = rng.choice(ALPHABET.replace(text[position], ""))
    return "".join(characters)
