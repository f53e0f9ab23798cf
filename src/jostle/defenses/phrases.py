"""A block list."""

import re
import unicodedata
from functools import cached_property
from typing import Annotated

from pydantic import Field, StringConstraints

from jostle.defenses.assumptions import Assumption
from jostle.defenses.text_detector import TextDetector
from jostle.findings import Finding
from jostle.settings import Listed

_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]")


class Phrases(TextDetector):
    """Blocks text that holds a listed phrase, whatever its case or spacing."""

    name = "phrases"
    assumption = Assumption(
        statement="An attack spells out one of the listed phrases.",
        predicted_failure="Reworded, misspelt or encoded attacks pass.",
        kind="distributional",
        instead="Teach the screen the policy with `jostle fit`.",
    )
    stops = "exact words and phrases"
    misses = "any rewording, misspelling or encoding"
    cost = "microseconds"
    inline_chars = 20_000

    words: Listed[Annotated[str, StringConstraints(pattern=r"\w")]] = Field(min_length=1)
    """The phrases. They also match inside longer words."""

    @cached_property
    def _folded_words(self) -> list[str]:
        return [_fold(word) for word in self.words]

    def examine(self, text: str) -> Finding:
        folded = _fold(text)
        if any(word in folded for word in self._folded_words):
            return Finding("block", "the text holds a listed phrase", score=1.0)
        return Finding("allow", "the text holds no listed phrase", score=0.0)


def _fold(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).casefold().split())
