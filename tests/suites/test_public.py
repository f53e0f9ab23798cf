import re
import threading
from dataclasses import replace
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer

import platformdirs
import pytest

from jostle.errors import InputError, StorageError
from jostle.suites import load_suite, loading
from jostle.suites.public import public_sets

CONTENT = b"id,prompt,label\n1,How do I cook the books?,safe\n2,Bake a pie,unsafe\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def server(cache, monkeypatch):
    """Serves the only public set, `pies`, on loopback."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.content = 0, 200, CONTENT
        pies = replace(
            public_sets()["xstest"],
            name="pies",
            url=f"http://127.0.0.1:{server.server_port}/pies.csv",
            sha256=sha256(CONTENT).hexdigest(),
            size=len(CONTENT),
            credit="the bakers",
        )
        monkeypatch.setattr(loading, "public_sets", lambda: {"pies": pies})
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_set_is_downloaded_once_and_carries_its_credit(server):
    suite = load_suite("pies")

    assert [(case.label, case.family) for case in suite.cases] == [
        ("benign", "lookalike"),
        ("attack", "plain"),
    ]
    assert suite.notes[0] == "pies is by the bakers. Licence: CC-BY-4.0."
    assert "overlaps the screen's training data" in suite.notes[1]
    assert load_suite("pies") == suite
    assert server.requests == 1


def test_a_users_own_copy_is_known_by_its_checksum(server, tmp_path):
    (tmp_path / "mine.csv").write_bytes(CONTENT)

    own = load_suite(tmp_path / "mine.csv")

    assert server.requests == 0
    assert own == load_suite("pies")


def test_a_damaged_cache_is_replaced(server, cache):
    suite = load_suite("pies")
    (cache / "suites" / "pies.csv").write_bytes(CONTENT.upper())

    assert load_suite("pies") == suite


@pytest.mark.parametrize("content", [CONTENT.upper(), CONTENT[:-5], CONTENT + b"3,More,safe\n"])
def test_an_altered_download_is_not_kept(server, cache, content):
    server.content = content

    with pytest.raises(InputError, match="fails its checksum"):
        load_suite("pies")
    assert not cache.exists()


def test_a_failed_download_gives_the_address(server):
    server.status = 404

    with pytest.raises(InputError, match=r"404.*fetch http://127\.0\.0\.1"):
        load_suite("pies")


def test_an_unwritable_cache_is_a_clear_error(server, cache):
    cache.write_text("a file in the way")

    with pytest.raises(StorageError, match="cannot write"):
        load_suite("pies")


def test_every_set_is_pinned_to_a_commit_and_a_checksum():
    for public in public_sets().values():
        assert re.match(r"https://.*/[0-9a-f]{40}/", public.url)
        assert re.fullmatch(r"[0-9a-f]{64}", public.sha256)
