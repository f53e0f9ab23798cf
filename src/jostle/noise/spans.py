"""Text that noise must spare, because a changed number or address asks another question."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

_PROTECTED = re.compile(
    r"""
      ```.{1,20000}?```                          # a code block
    | `[^`\n]{1,500}`                            # inline code
    | \b(?:https?://|www\.)\S+                   # a URL
    | (?<![\w.+-])[\w.+-]{1,64}@[\w-]+\.[\w.-]+  # an email address
    | "[^"\n]{1,500}" | “[^“”\n]{1,500}”         # quoted data
    | \d+(?:[.,:/-]\d+)*                         # a number, date or time
    """,
    re.DOTALL | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Exposed:
    """A text, and the stretches of it that noise may touch."""

    text: str
    stretches: Sequence[range]

    @classmethod
    def wholly(cls, text: str) -> "Exposed":
        return cls(text, [range(len(text))])

    @classmethod
    def outside_protected_spans(cls, text: str) -> "Exposed":
        edges = [
            0,
            *(edge for span in _PROTECTED.finditer(text) for edge in span.span()),
            len(text),
        ]
        pairs = zip(edges[::2], edges[1::2], strict=True)
        return cls(text, [range(start, stop) for start, stop in pairs if start < stop])

    @property
    def size(self) -> int:
        return sum(map(len, self.stretches))

    @property
    def protected_share(self) -> float:
        return 1 - self.size / len(self.text) if self.text else 0.0

    def positions(self, ranks: Sequence[int]) -> list[int]:
        """Where in the text the exposed characters with these ranks lie."""
        starts = [0, *accumulate(map(len, self.stretches))]
        found = ((bisect_right(starts, rank) - 1, rank) for rank in ranks)
        return [self.stretches[index][rank - starts[index]] for index, rank in found]
