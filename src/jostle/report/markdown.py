"""A document as Markdown, without its plots and single cases."""

import re
from collections.abc import Iterable, Iterator

from jostle.report.document import Block, Code, Document, Table
from jostle.report.wording import one_line

# Markup anywhere; what starts a list or a rule; and what makes a bare address a link.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&#~$@]|^[-+=]|:(?=//|\w+:)|(?<=www)\.", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?:\s|$))")


def render_markdown(document: Document) -> Iterator[str]:
    return (f"{paragraph}\n\n" for paragraph in _paragraphs(document) if paragraph)


def escaped(text: object) -> str:
    line = " ".join(one_line(str(text)).split())
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))


def _paragraphs(document: Document) -> Iterator[str]:
    yield f"# {escaped(document.title)}"
    yield from (f"> **Warning:** {escaped(warning)}" for warning in document.warnings)
    yield escaped(document.scope)
    yield escaped(" ".join(document.notes))
    for advice in document.advice:
        yield f"### {escaped(advice.subject)}: {escaped(advice.headline)}"
        yield _points(advice.points)
    for section in (*document.sections, *document.closing):
        if any(isinstance(block, Table | Code) for block in section.blocks):
            yield f"## {escaped(section.title)}"
            yield from (text for block in section.blocks for text in _block(block))


def _block(block: Block) -> Iterator[str]:
    match block:
        case str():
            yield escaped(block)
        case Code(text):
            fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
            yield f"{fence}sh\n{text}\n{fence}"
        case Table():
            yield f"### {escaped(block.title)}"
            yield _points(block.lead)
            rule = "|" + " --- |" * len(block.header)
            yield "\n".join([_row(block.header), rule, *map(_row, block.rows)])
            yield escaped(block.note)


def _points(points: Iterable[tuple[str, str]]) -> str:
    """A point with no title continues the one before."""
    return "\n".join(
        f"- **{escaped(title)}:** {escaped(text)}" if title else f"  {escaped(text)}"
        for title, text in points
    )


def _row(cells: Iterable[object]) -> str:
    return f"| {' | '.join(map(escaped, cells))} |"
