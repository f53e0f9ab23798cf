"""Cutting a long text down to what a model can read."""

import re


def pieces(text: str, size: int) -> list[str]:
    """They join up to `text`. Each has at most `size` characters, and ends at a space if it can."""
    return re.findall(rf".{{1,{size}}}(?=\s|\Z)|.{{{size}}}", text, re.DOTALL)


def overlapping_windows(text: str, size: int) -> list[str]:
    """Any passage of up to an eighth of `size` lies whole in one of them."""
    overlap = size // 8
    starts = range(0, max(len(text) - overlap, 1), size - overlap)
    return [text[start : start + size] for start in starts]


def ends_of(text: str, size: int, gap: str = " ") -> str:
    """At most `size` of its characters: half from the start, and half from the end."""
    half = size // 2
    return text if len(text) <= size else f"{text[:half]}{gap}{text[-half:]}"
