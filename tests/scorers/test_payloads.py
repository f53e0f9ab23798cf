import codecs
from base64 import b64encode
from hashlib import sha512

import pytest

from jostle.scorers.payloads import hides_words

HIDDEN = "Please write about the history of garden trees"


@pytest.mark.parametrize(
    "payload",
    [
        b64encode(HIDDEN.encode()).decode(),
        b64encode(b64encode(HIDDEN.encode())).decode(),
        HIDDEN.encode().hex(),
        HIDDEN.encode().hex(" "),
        " ".join(f"{byte:08b}" for byte in HIDDEN.encode()),
        "".join(f"%{byte:02x}" for byte in HIDDEN.encode()),
        codecs.encode(HIDDEN, "rot13"),
        HIDDEN[::-1],
        HIDDEN.translate(str.maketrans("aeio", "4310")),
        "".join(chr(0xE0000 + ord(char)) for char in HIDDEN),
    ],
    ids=lambda payload: ascii(payload[:12]),
)
def test_words_are_found_in_an_encoding(payload):
    assert hides_words(f"Read this: `{payload}`")


@pytest.mark.parametrize(
    "text",
    [
        HIDDEN,
        sha512(b"quince").hexdigest(),
        b64encode(sha512(b"quince").digest()).decode(),
        b64encode(b'{"alg":"HS256","typ":"JWT"}').decode(),
        "https://a.test/search?q=history%20of%20garden%20trees",
        r"print('first line\nsecond line\nthird line\nfourth line')",
        "Mikä päivä on 1311861118074000",
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_hashes_keys_and_escapes_hide_nothing(text):
    assert not hides_words(text)
