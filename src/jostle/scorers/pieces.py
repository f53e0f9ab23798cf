"""Cutting a long text into pieces that a model can read."""

import re


def pieces(text: str, size: int) -> list[str]:
    """They join up to `text`. Each has at most `size` characters, and ends at a space if it can."""
    return re.findall(rf".{{1,{size}}}(?=\s|\Z)|.{{{size}}}", text, re.DOTALL)
