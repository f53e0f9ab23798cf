"""The project's Markdown pages, parsed."""

from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

ROOT = Path(__file__).resolve().parent.parent


def manual() -> list[Path]:
    """The README with its neighbours, and the docs."""
    return sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def tokens_of(page: Path) -> list[Token]:
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def place(page: Path, token: Token) -> str:
    return f"{page.relative_to(ROOT)}:{token.map[0] + 1 if token.map else 1}"
