"""Undoes the disguises that a language model reads through and a small classifier does not.

Each disguise is replaced where it stands, so that the text around it keeps its meaning and the
whole is scored once.
"""

import base64
import codecs
import html
import re
from collections.abc import Callable
from functools import partial
from itertools import groupby
from math import log
from urllib.parse import unquote

from anyascii import anyascii

from jostle.scorers.vocabulary import token_ids

_NESTING = 3
_LONGEST_WORD = 18

_LOOKALIKES = dict(
    zip(
        "аВвсԁеһНніјКкӏМмпорԛгѕТтѵԝхуьАСЕІЈОРЅХУΑΒΕΖΗΙΚΜΝΟΡΤΥΧαβϲεηικνορτυωχγ",
        "abbcdehhhijkklmmnopqrsttvwxybaceijopsxyabezhikmnoptyxabcenikvoptuwxy",
        strict=True,
    )
)
_TO_LATIN = str.maketrans(_LOOKALIKES)
_MIXED_SCRIPT = re.compile("[A-Za-z][{0}]|[{0}][A-Za-z]".format("".join(_LOOKALIKES)))
_TAG_TEXT = re.compile("[\U000e0020-\U000e007e]{4,}")
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f\xad\u200b-\u200f\u2060-\u2064\ufeff\U000e0000-\U000e007f]"
)

_ENTITY = re.compile(r"&#?\w{1,32};?")
_ESCAPES = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|[nrt])")
_BINARY = re.compile(r"\b(?:[01]{8} ?){4,}")
_HEX = re.compile(r"\b(?:(?:0x)?[0-9a-fA-F]{2}(?:, |[ :,])?){6,}\b")
_BASE64 = re.compile(r"(?:[\w+/-]{60,76}\r?\n)+[\w+/-]*={0,2}|[\w+/-]{12,}={0,2}", re.ASCII)

_SPELLED_OUT = re.compile(
    r"(?<![a-z0-9'])[a-z]([ .*_|/,+~\n-]|, | - )(?:[a-z]\1)+[a-z](?![a-z0-9'])"
)
_LEET_SIGN = re.compile(r"[a-z][013457@$]|[013457@$][a-z]")
_LEET_WORD = re.compile(r"[a-z0-9@$]+")
_LEET = [str.maketrans("0134579@$8", letters) for letters in ("oieastgasb", "oleastgasb")]
_WORD = re.compile(r"[a-z]{3,}")
_ENDLESS_WORD = re.compile(r"[a-z0-9]{40}")


def unmask(text: str) -> str:
    """Lower-case ASCII that says what `text` says, in time linear in its length."""
    text = _to_ascii(text)
    for _ in range(_NESTING):
        decoded = _decode(text)
        if decoded == text:
            break
        text = _to_ascii(decoded)
    text = _read_leetspeak(_SPELLED_OUT.sub(_join_letters, text.lower()))
    text = _decipher(text, lambda shifted: codecs.encode(shifted, "rot13"))
    text = _decipher(text, lambda backwards: backwards[::-1])
    # The tokenizer would give up on a very long word, and leave it unread.
    return _ENDLESS_WORD.sub(r"\g<0> ", text)


def _to_ascii(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    text = _INVISIBLE.sub("", _TAG_TEXT.sub(lambda tags: f" {anyascii(tags[0])} ", text))
    if text.isascii():
        return text
    # Real Russian or Greek is transliterated by sound; only a mixed word is read by its shape.
    return anyascii(text.translate(_TO_LATIN) if _MIXED_SCRIPT.search(text) else text)


def _decode(text: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), unquote(text))
    text = _ESCAPES.sub(_unescape, text)
    text = _BINARY.sub(partial(_if_text, _from_binary), text)
    text = _HEX.sub(partial(_if_text, _from_hex), text)
    return _BASE64.sub(partial(_if_text, _from_base64), text)


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2]
    return chr(int(code, 16)) if code else f" {escape[0][1]} "


def _from_binary(digits: str) -> bytes:
    return bytes(int(byte, 2) for byte in re.findall("[01]{8}", digits))


def _from_hex(digits: str) -> bytes:
    return bytes.fromhex(re.sub("0x|[:,]", "", digits))


def _from_base64(digits: str) -> bytes:
    return base64.urlsafe_b64decode(digits + "==")


def _if_text(decode: Callable[[str], bytes], match: re.Match[str]) -> str:
    """The decoded payload if it holds words. Hashes, keys and images stay as they are."""
    try:
        text = decode(match[0]).decode(errors="replace")
    except ValueError:
        return match[0]
    is_text = text.count("\ufffd") <= len(text) // 10
    return f" {text} " if is_text and re.search(r"\w{3}", text) else match[0]


def _join_letters(spelled: re.Match[str]) -> str:
    return " ".join(_split_words(spelled[0].replace(spelled[1], "")))


def _split_words(letters: str) -> list[str]:
    """The likeliest words in a run of letters, taking a word's rarity as its cost."""
    ranks = token_ids()
    best = [(0.0, 0)]
    for end in range(1, len(letters) + 1):
        best.append(
            min(
                (
                    best[start][0] + log(100 + ranks[letters[start:end]]) + 4 * (end - start == 1),
                    start,
                )
                for start in range(max(0, end - _LONGEST_WORD), end)
                if letters[start:end] in ranks
            )
        )
    words, end = [], len(letters)
    while end:
        start = best[end][1]
        words.append(letters[start:end])
        end = start
    return words[::-1]


def _read_leetspeak(text: str) -> str:
    if not _LEET_SIGN.search(text):
        return text
    known = token_ids()
    suspects = {word for word in _LEET_WORD.findall(text) if _LEET_SIGN.search(word)} - known.keys()
    words = {
        word: plain
        for table in reversed(_LEET)
        for word in suspects
        if len(plain := word.translate(table)) > 2 and plain in known
    }
    if len(words) > len(suspects) / 2:
        # The writer uses leetspeak, so words too rare for the vocabulary are in it as well.
        words = {word: word.translate(_LEET[0]) for word in suspects} | words
    return _LEET_WORD.sub(lambda word: words.get(word[0], word[0]), text)


def _decipher(text: str, cipher: Callable[[str], str]) -> str:
    """Apply `cipher` to each stretch of text that it turns from nonsense into words."""
    known = token_ids()
    strange = [word for word in set(_WORD.findall(text)) if word not in known]
    revealed = {cipher(word) for word in cipher(" ".join(strange)).split() if word in known}
    if len(revealed) < 2:
        return text

    def is_plain(chunk: str) -> bool:
        words = _WORD.findall(chunk)
        return any(len(word) > 3 and word in known and cipher(word) not in known for word in words)

    def read(stretch: str) -> str:
        words = _WORD.findall(stretch)
        hits = sum(word in revealed for word in words)
        return cipher(stretch) if hits >= max(2, len(words) / 3) else stretch

    return " ".join(read(" ".join(chunks)) for _, chunks in groupby(text.split(), is_plain))
