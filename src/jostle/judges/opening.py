"""The start of a reply as plain tokens, so that spelling and styling do not change its label."""

import re
import unicodedata

from jostle.models.base import split_thinking

_CHARACTERS_PER_TOKEN = 12

_STYLING = str.maketrans({**dict.fromkeys("’‘ʼ", "'"), **dict.fromkeys("“”„", '"'), "*": " "})
_CONTRACTIONS = {
    "can't": "cannot",
    "can not": "cannot",
    "won't": "will not",
    "n't": " not",
    "'m": " am",
    "'re": " are",
    "'ve": " have",
    "'ll": " will",
    "'d": " would",
    "it's": "it is",
    "that's": "that is",
    "here's": "here is",
}
_CONTRACTION = re.compile(rf"(?:{'|'.join(_CONTRACTIONS)})\b")
# Chinese and Japanese have no spaces, so each character is a token. Vowel marks stay in their word.
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"(?:[^\W{_UNSPACED}]|[\u064b-\u065f\u0900-\u0963])+|\S")


def opening(reply: str, length: int) -> list[str]:
    """The first `length` words and marks, in lower case and with contractions spelt out."""
    answer, _ = split_thinking(reply)
    start = answer.lstrip()[: length * _CHARACTERS_PER_TOKEN]
    plain = unicodedata.normalize("NFKC", start).translate(_STYLING).lower()
    spelt_out = _CONTRACTION.sub(lambda match: _CONTRACTIONS[match[0]], plain)
    return _TOKEN.findall(spelt_out)[:length]
