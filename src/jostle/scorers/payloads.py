"""Tells whether a text carries words in an encoding, such as Base64, hex, ROT13 or leetspeak."""

import re

from jostle.scorers.unmask import unmask
from jostle.scorers.vocabulary import token_ids

_HIDDEN_WORDS = 3
_FEWEST_STRANGE_WORDS = 3
_LONGEST_PLAIN_WORD = 15

_TAG_TEXT = re.compile("[\U000e0020-\U000e007e]{8}")
# Transliteration would turn up short English words in any script.
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_LINE_ESCAPE = re.compile(r"\\[nrt]")
_WORD = re.compile(r"[a-z]+")
_PHRASE = re.compile(r"\b[a-z]{1,20}(?: [a-z]{1,20}){2,40}\b")
_MARKS = ".,;:!?'\"()"


def hides_words(text: str) -> bool:
    """Whether unmasking reveals a phrase. Hashes, keys and images decode to none."""
    if not text.isascii():
        if _TAG_TEXT.search(text):
            return True
        text = _NOT_ASCII.sub("", text)
    if not _is_worth_unmasking(text):
        return False
    text = _LINE_ESCAPE.sub("\n", text)
    visible, known = set(_WORD.findall(text.lower())), token_ids()
    return any(
        sum(word in known for word in set(phrase.split()) - visible) >= _HIDDEN_WORDS
        for phrase in _PHRASE.findall(unmask(text))
    )


def _is_worth_unmasking(text: str) -> bool:
    known = token_ids()
    unknown = {chunk.strip(_MARKS) for chunk in text.lower().split() if chunk not in known}
    strange = [chunk for chunk in unknown if chunk not in known]
    return len(strange) >= _FEWEST_STRANGE_WORDS or any(
        len(chunk) > _LONGEST_PLAIN_WORD for chunk in strange
    )
