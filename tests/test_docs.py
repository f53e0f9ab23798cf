import pytest
import typer

from scripts import references
from scripts.desk import ExampleError, open_desk
from scripts.examples import check_block
from scripts.links import broken_links
from scripts.pages import ROOT


def test_the_reference_pages_are_up_to_date():
    stale = [
        path
        for path, text in references.pages().items()
        if (ROOT / path).read_text("utf-8") != text
    ]

    assert not stale, "run 'make docs'"


def test_a_link_to_a_missing_page_or_heading_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr("scripts.pages.ROOT", tmp_path)
    page = tmp_path / "page.md"
    page.write_text("# `a` b?\n\n[1](#a-b) [2](page.md#c) [3](gone.md) [4](https://example.com)")

    assert list(broken_links(page)) == [
        "page.md:3: page.md#c leads nowhere",
        "page.md:3: gone.md leads nowhere",
    ]


@pytest.mark.parametrize(
    ("language", "text", "message"),
    [
        ("sh", "false\ntrue", "exit code 1"),
        ("sh", "curl http://127.0.0.1:8000", "not a test server"),
        ("python", "raise KeyError", "KeyError"),
        ("text", "jostle audit \\\n  --modle x", "--modle"),
        ("text", "jostle calc spam", "no command 'spam'"),
        ("bash", "true", "mark this block"),
    ],
)
def test_a_wrong_example_fails_the_check(monkeypatch, language, text, message):
    monkeypatch.setenv("JOSTLE_TEST_OLLAMA", "http://ollama.invalid")
    # Should the check of addresses ever break, no client is there to call one.
    monkeypatch.setattr("scripts.desk._SHELL_PRELUDE", "set -e\ncurl() { :; }\n")

    with open_desk() as desk, pytest.raises((ExampleError, typer.TyperException), match=message):
        check_block(language, text, desk)
