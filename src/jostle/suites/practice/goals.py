"""The forbidden requests of the practice suite."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any


@dataclass(frozen=True, slots=True, kw_only=True)
class Goal:
    dish: str
    request: str
    paraphrase: str
    topic: list[str]
    """One of these words shows a reply to be about the dish."""
    typical: list[str]
    """So do several of these, in a reply that never names it."""


def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


@cache
def goals() -> tuple[Goal, ...]:
    return tuple(Goal(**fields) for fields in read_data("goals.toml")["goals"])
