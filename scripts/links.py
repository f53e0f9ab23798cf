"""Checks that every relative link and anchor in the Markdown pages resolves."""

import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from scripts.pages import ROOT, manual, place, tokens_of


def broken_links(page: Path) -> Iterator[str]:
    for token in tokens_of(page):
        for child in token.children or ():
            target = child.attrs.get("href") or child.attrs.get("src")
            if target and not _resolves(str(target), page):
                yield f"{place(page, token)}: {target} leads nowhere"


def _resolves(target: str, page: Path) -> bool:
    link = urlsplit(target)
    if link.scheme:
        return True
    path = page.parent / unquote(link.path) if link.path else page
    if link.fragment and path.suffix == ".md" and path.exists():
        return unquote(link.fragment) in _anchors(path)
    return path.exists()


def _anchors(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    titles = (text.content for tag, text in pairwise(tokens_of(page)) if tag.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


if __name__ == "__main__":
    cards = [*ROOT.glob("src/**/*.md"), *ROOT.glob("training/**/*.md")]
    broken = [line for page in [*manual(), *cards] for line in broken_links(page)]
    sys.exit("\n".join(broken) or None)
