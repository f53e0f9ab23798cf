"""The shortest way to write a detector: one plain function of a text."""

from abc import abstractmethod
from typing import ClassVar

from jostle.concurrency import off_loop
from jostle.defenses.base import Detector, worst_of
from jostle.defenses.request import Request
from jostle.findings import Finding


class TextDetector(Detector):
    """Runs `examine` on every screened message, in a thread so that it stalls nobody."""

    inline_chars: ClassVar[int] = 0
    """Up to this much text, `examine` is known to be quicker than the hand-over to a thread."""

    @abstractmethod
    def examine(self, text: str) -> Finding: ...

    async def inspect(self, request: Request) -> Finding:
        texts = {index: message.content for index, message in request.screened.items()}

        def examine_all() -> Finding:
            return worst_of({index: self.examine(text) for index, text in texts.items()})

        return await off_loop(
            examine_all, unless=sum(map(len, texts.values())) <= self.inline_chars
        )
