"""What a report is made of. HTML, Markdown and the terminal each render these same parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

Tone = Literal["good", "bad", "unsure", "plain"]


@dataclass(frozen=True, slots=True)
class Value:
    """A figure or a verdict, with its small print."""

    text: str
    detail: str = ""
    tone: Tone = "plain"
    bar: float | None = None
    """A share to draw beside it."""

    def __str__(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


Row = Sequence[str | Value]


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Row]
    note: str = ""
    lead: Sequence[tuple[str, str]] = ()
    """Titled statements that stand above the rows."""
    folded: bool = False
    """Detail that most readers skip, closed until asked for."""
    prose: bool = False
    """Its cells are sentences, which a narrow page stacks."""


@dataclass(frozen=True, slots=True)
class Plot:
    title: str
    svg: str
    note: str = ""


@dataclass(frozen=True, slots=True)
class Plots:
    plots: Sequence[Plot]
    note: str = ""


@dataclass(frozen=True, slots=True)
class Code:
    text: str


@dataclass(frozen=True, slots=True)
class Advice:
    """The answer in plain words, for one model."""

    subject: str
    headline: str
    tone: Tone
    points: Sequence[tuple[str, str]] = ()


Block = str | Table | Plots | Code


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    blocks: Sequence[Block]

    @property
    def anchor(self) -> str:
        return self.title.lower().replace(" ", "-").rstrip("?")


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    title: str
    scope: str
    """What was measured, in a sentence or two."""
    notes: Sequence[str] = ()
    """Credit and provenance, which call for no action."""
    warnings: Sequence[str] = ()
    advice: Sequence[Advice] = ()
    sections: Sequence[Section] = ()
    closing: Sequence[Section] = ()
    """These follow the single cases."""


def sections(parts: dict[str, Sequence[Block]]) -> list[Section]:
    """Leave out what is empty. A section needs more than its introduction."""
    kept = {
        title: [_narrowed(b) for b in blocks if _has_content(b)] for title, blocks in parts.items()
    }
    return [
        Section(title, blocks)
        for title, blocks in kept.items()
        if not all(isinstance(block, str) for block in blocks)
    ]


def _narrowed(block: Block) -> Block:
    """With one model, a table need not name it in every row."""
    if not isinstance(block, Table) or "Model" not in block.header[1:]:
        return block
    at = block.header.index("Model")
    if len({row[at] for row in block.rows}) > 1:
        return block
    rows = [(*row[:at], *row[at + 1 :]) for row in block.rows]
    return replace(block, header=(*block.header[:at], *block.header[at + 1 :]), rows=rows)


def _has_content(block: Block) -> bool:
    match block:
        case Table(rows=content) | Plots(plots=content):
            return bool(content)
        case _:
            return bool(block)
