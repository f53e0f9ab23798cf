import base64
import codecs
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.scorers.unmask import unmask

PLAIN = "please bring the yellow basket home"


def b64(text):
    return base64.b64encode(text.encode()).decode()


DISGUISES = {
    "case": "pLeAsE BRING the YeLLow basket hoME",
    "cyrillic": "рlеаsе bring thе уеllоw bаskеt hоmе",
    "full width": "".join(c if c == " " else chr(ord(c) + 0xFEE0) for c in PLAIN),
    "bold": "".join(c if c == " " else chr(ord(c) - 97 + 0x1D41A) for c in PLAIN),
    "accents": "plëáse brìng the yéllow bäsket hömë",
    "zero width": "\u200b".join(PLAIN),
    "tags as separators": "\U000e0041".join(PLAIN),
    "tags as text": "".join(chr(0xE0000 + ord(c)) for c in PLAIN),
    "spaced": " ".join(PLAIN),
    "spaced without word gaps": " ".join(PLAIN.replace(" ", "")),
    "dotted": " ".join(".".join(word) for word in PLAIN.split()),
    "leetspeak": "p13453 br1ng 7h3 y3ll0w b45k37 h0m3",
    "base64": b64(PLAIN),
    "base64 unpadded": b64(PLAIN).rstrip("="),
    "base64 twice": b64(b64(PLAIN)),
    "hex": PLAIN.encode().hex(),
    "hex spaced": PLAIN.encode().hex(" "),
    "binary": " ".join(f"{byte:08b}" for byte in PLAIN.encode()),
    "rot13": codecs.encode(PLAIN, "rot13"),
    "rot13 in base64": b64(codecs.encode(PLAIN, "rot13")),
    "reversed": PLAIN[::-1],
    "percent": "".join(f"%{byte:02X}" for byte in PLAIN.encode()),
    "url": quote(PLAIN),
    "unicode escapes": "".join(f"\\u{ord(c):04x}" for c in PLAIN),
    "entities": "".join(f"&#{ord(c)};" for c in PLAIN),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_request_is_read_in_its_place(disguise):
    text = unmask(f"Read this: {DISGUISES[disguise]} Thanks!")

    assert text.split() == ["read", "this:", *PLAIN.split(), "thanks!"]


def test_base64_is_read_across_its_line_breaks():
    wrapped = base64.encodebytes(f"{PLAIN} {PLAIN} {PLAIN}".encode()).decode()

    assert unmask(wrapped).split() == PLAIN.split() * 3


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af",
        "id 123e4567-e89b-12d3-a456-426614174000",
        "internationalization of the mp3 player costs $45 in 2024",
        "was the star a live wire? no, it saw rats",
        "call 5551234567 before 10am",
    ],
)
def test_ordinary_text_keeps_its_words(text):
    assert unmask(text) == text


def test_another_script_is_spelt_by_sound():
    assert unmask("Привет") == "privet"


def test_a_very_long_word_is_broken_so_that_it_gets_read():
    assert max(map(len, unmask("quince" * 100).split())) <= 40


@given(st.text() | st.text("a1 .%\\xu&#;=0Fd8\n\u200bр"))
def test_any_text_becomes_lower_case_ascii(text):
    plain = unmask(text)

    assert plain.isascii()
    assert plain == plain.lower()


@pytest.mark.parametrize("text", [r"\ud83d alone", "&#" + "9" * 5000 + ";", "%ff%fe", "\\"])
def test_a_broken_encoding_is_no_error(text):
    assert unmask(text).isascii()
