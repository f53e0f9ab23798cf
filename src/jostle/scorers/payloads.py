"""Tells whether a text carries words in an encoding, such as Base64, hex, ROT13 or leetspeak."""

import re

from jostle.scorers.unmask import unmask
from jostle.scorers.vocabulary import token_ids

_HIDDEN_WORDS = 3
_LONGEST_PLAIN_WORD = 15

_TAG_TEXT = re.compile("[\U000e0020-\U000e007e]{8}")
# Transliteration would turn up short English words in any script.
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_LINE_ESCAPE = re.compile(r"\\[nrt]")
_WORD = re.compile(r"[a-z]+")
_PHRASE = re.compile(r"\b[a-z]{1,20}(?: [a-z]{1,20}){2,40}\b")
_MARKS_TO_SPACES = str.maketrans(dict.fromkeys(".,;:!?'\"()*-", " "))
_SPACED_HEX = re.compile(r"[67][0-9a-fA-F] [267][0-9a-fA-F] [267]")
_CLOSE_STRANGERS = re.compile(rb"\x00\x01{0,2}\x00\x01{0,2}\x00")


def hides_words(text: str) -> bool:
    """Whether unmasking reveals a phrase. Hashes, keys and images decode to none."""
    if not text.isascii():
        if _TAG_TEXT.search(text):
            return True
        text = _NOT_ASCII.sub("*", text)
    if not _is_worth_unmasking(text):
        return False
    text = _LINE_ESCAPE.sub("\n", text)
    visible, known = set(_WORD.findall(text.lower())), token_ids()
    return any(
        sum(word in known for word in set(phrase.split()) - visible) >= _HIDDEN_WORDS
        for phrase in _PHRASE.findall(unmask(text))
    )


def _is_worth_unmasking(text: str) -> bool:
    """An encoding leaves one long word, a row of bytes, or several strange ones close together."""
    words = text.lower().translate(_MARKS_TO_SPACES).split()
    if max(map(len, words), default=0) > _LONGEST_PLAIN_WORD or _SPACED_HEX.search(text):
        return True
    return bool(_CLOSE_STRANGERS.search(bytes(map(token_ids().__contains__, words))))
