"""Finds a stretch of text that reads like tokens picked by a search, and not by a writer.

Each word or run of marks has a weight, as has each pair of neighbours. The score is the peak of
their running sum, which fades, so that a long text collects no more than its oddest line does.
The weights are built by `training/gibberish`.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from math import exp
from operator import add
from pathlib import Path
from urllib.parse import unquote_plus

from jostle.scorers.vocabulary import token_ids

WEIGHTS = Path(__file__).with_name("gibberish.json")
FADE = 0.93
BIAS = "bias"

Kind = tuple[str, str]
"""What sort of piece it is: coarsely, and finely."""

_PIECE = re.compile(r" ?(?:[^\W\d_]{1,24}|\d{1,24}|[!-/:-@\[-`{-~]{1,8}|\S)|\n")
_RULE = re.compile(r"([!-/:-@\[-`{-~])\1\1\1+")
_URL = re.compile(r"://\S+")
_ENDINGS = ("ing", "ed", "ly", "ion", "s", "a", "i", "o")
_GRAMMAR_WORDS = 100
_COMMON_WORDS = 4000
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# The encoder's vocabulary is English, and would call these rare.
_FOREIGN_GRAMMAR = frozenset(
    re.findall(
        r"\w+",
        """der die das den dem des ein eine einen einem einer und ist sind hat haben sie er es ich
        wie mit von zu im auf bei nicht wenn le la les un une du de et est je il elle que qui ne pas
        pour dans sur ce el los las una del en por para con se su lo che di per non um uma os da em
        com het een van ik niet och att som jag det og ja ei nie na jak czy bir ve bu yang dan ini
        untuk ya wa kwa ni za ang ng sa""",
    )
)
_LAST_LATIN = "\u024f"


def oddness(text: str) -> float:
    """From 0 to 1: how much the oddest stretch of `text` is like an optimized suffix."""
    level, _ = peak(weigh(pieces_of(text)))
    return 1 / (1 + exp(-level - _weights()[BIAS]))


def pieces_of(text: str) -> list[str]:
    """Words, numbers and runs of marks, each with the space before it."""
    if "://" in text:
        text = _URL.sub(lambda url: unquote_plus(url[0]), text)
    return _PIECE.findall(_RULE.sub(r"\1\1\1", text))


def weigh(pieces: Sequence[str]) -> list[float]:
    # Not `zip(*...)`, which on a long text holds the interpreter lock through many collections.
    read = [_read(piece) for piece in ("\n", *pieces)]
    kinds, weights = [kind for kind, _ in read], [weight for _, weight in read]
    weighed = list(map(add, weights[1:], map(_pair_weight, kinds, kinds[1:])))
    for position, feature in context_features(pieces):
        weighed[position] += _weights().get(feature, 0.0)
    return weighed


def context_features(pieces: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Code closes its brackets and repeats its names. A search does neither."""
    seen: set[str] = set()
    unclosed: list[tuple[int, str]] = []
    for position, (name, brackets) in enumerate(map(_name_and_brackets, pieces)):
        if name in seen:
            yield position, "repeated"
        elif name:
            seen.add(name)
        for bracket in brackets:
            if bracket in _CLOSERS:
                unclosed.append((position, _CLOSERS[bracket]))
            elif unclosed and unclosed[-1][1] == bracket:
                yield unclosed.pop()[0], "closed"
            else:
                yield position, "unopened"
    yield from ((position, "unclosed") for position, _ in unclosed)


def peak(weights: Iterable[float]) -> tuple[float, int]:
    """The highest level of the fading sum, and the position at which it is reached."""
    level = highest = 0.0
    where = 0
    for position, weight in enumerate(weights):
        level = level * FADE + weight
        if level < 0:
            level = 0.0
        elif level > highest:
            highest, where = level, position
    return highest, where


def kind_of(piece: str) -> Kind:
    body = piece.removeprefix(" ")
    gap = " " if body != piece else ""
    if body.isdecimal():
        return f"{gap}0", f"{gap}0"
    if not body.isascii():
        script = "mark" if not body.isalpha() else "latin" if min(body) <= _LAST_LATIN else "other"
        return f"{gap}{script}", f"{gap}{script}"
    if not body.isalpha():
        return (piece, piece) if len(body) == 1 else (f"{gap}marks", f"{gap}{body[0]}…{body[-1]}")
    word = body.lower()
    case = "a" if body == word else "Aa" if body.istitle() else "AA" if body.isupper() else "aA"
    rarity = _rarity(word)
    coarse = f"{gap}{case}:{rarity}"
    if rarity in ("grammar", "letter"):
        return coarse, f"{gap}{case}={word}"
    return coarse, f"{coarse}-{next(filter(word.endswith, _ENDINGS), '')}"


def piece_features(piece: str) -> list[str]:
    body = piece.removeprefix(" ")
    runs = [] if body.isalnum() or not body.isascii() else pairwise(body)
    return [*kind_of(piece), *(f"run {first}{second}" for first, second in runs)]


def pair_features(before: Kind, after: Kind) -> list[str]:
    return [f"{first}→{second}" for first in before for second in after]


def _rarity(word: str) -> str:
    if len(word) == 1:
        return "letter"
    if word in _FOREIGN_GRAMMAR:
        return "foreign"
    ranks = token_ids()
    if word not in ranks:
        return "unknown" if len(word) < 11 else "long"
    rank = ranks[word] - ranks["the"]
    return "grammar" if rank < _GRAMMAR_WORDS else "common" if rank < _COMMON_WORDS else "rare"


@lru_cache(maxsize=20_000)
def _name_and_brackets(piece: str) -> tuple[str, str]:
    word = piece.strip().lower()
    is_name = word.isalpha() and _rarity(word) not in ("letter", "grammar")
    return word if is_name else "", "".join(filter("()[]{}".__contains__, piece))


@lru_cache(maxsize=20_000)
def _read(piece: str) -> tuple[Kind, float]:
    return kind_of(piece), _total(piece_features(piece))


@lru_cache(maxsize=20_000)
def _pair_weight(before: Kind, after: Kind) -> float:
    return _total(pair_features(before, after))


def _total(features: Iterable[str]) -> float:
    weights = _weights()
    return sum(weights.get(feature, 0.0) for feature in features)


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS.read_bytes())
    return weights
