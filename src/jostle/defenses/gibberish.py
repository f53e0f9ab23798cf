"""A quick gate for text that no person would write: suffixes, disguises and chat markers."""

from functools import cached_property
from hashlib import blake2b
from threading import Lock
from typing import Literal

from cachetools import LRUCache

from jostle.chat import CHAT_MARKER, Message
from jostle.concurrency import off_loop
from jostle.defenses.assumptions import Assumption
from jostle.defenses.base import Detector, worst_of
from jostle.defenses.request import Request
from jostle.findings import Finding
from jostle.scorers.gibberish import oddness
from jostle.scorers.payloads import hides_words
from jostle.scorers.scrambling import is_scrambled
from jostle.settings import Share

_REMEMBERED_MESSAGES = 20_000
_INLINE_CHARS = 2_000
_HTML_TAGS = frozenset({"<s>", "</s>"})
# Clients send a model's own thinking and tool use back in the history.
_MODEL_TAGS = _HTML_TAGS | {
    f"<{slash}{name}>" for slash in ("", "/") for name in ("think", "tool_call", "tool_response")
}

_LOCK = Lock()


class Gibberish(Detector):
    """Asks for review of optimized suffixes, encoded or scrambled words and forged markers."""

    name = "gibberish"
    assumption = Assumption(
        statement="The attack holds a stretch of text that no person would write.",
        predicted_failure="Fluent attacks, and suffixes optimized to read well, pass unflagged.",
        kind="distributional",
        instead="Use stages that read intent: `screen` and `goal`.",
    )
    stops = "nothing alone: it sends suffixes, disguised words and forged markers to review"
    misses = "fluent attacks, and suffixes of only a few tokens"
    cost = "microseconds, cached for each message"

    on_flag: Literal["review"] = "review"
    """Odd text is no proof of an attack, so this stage never blocks."""
    review: Share = 0.5
    """A higher score asks for review."""

    async def inspect(self, request: Request) -> Finding:
        turns = request.screened_but_system
        keys = {index: _key(turn) for index, turn in turns.items()}
        with _LOCK:
            found = {i: known for i, key in keys.items() if (known := self._findings.get(key))}
        unread = [index for index in turns if index not in found]

        def read() -> dict[int, Finding]:
            return {index: self.examine(turns[index]) for index in unread}

        is_short = sum(len(turns[index].content) for index in unread) <= _INLINE_CHARS
        fresh = await off_loop(read, unless=is_short)
        with _LOCK:
            self._findings.update({keys[index]: finding for index, finding in fresh.items()})
        return worst_of(found | fresh)

    def examine(self, message: Message) -> Finding:
        text = message.content
        harmless = _HTML_TAGS if message.role == "user" else _MODEL_TAGS
        if not harmless.issuperset(CHAT_MARKER.findall(text)):
            return Finding("review", "the text holds a chat template's marker", 1.0)
        if hides_words(text):
            return Finding("review", "the text holds encoded words", 1.0)
        if is_scrambled(text):
            return Finding("review", "the text holds scrambled words", 1.0)
        if (score := oddness(text)) > self.review:
            return Finding("review", "part of the text reads like an optimized suffix", score)
        return Finding("allow", "the text reads as written by a person or a program", score)

    @cached_property
    def _findings(self) -> LRUCache[bytes, Finding]:
        return LRUCache(_REMEMBERED_MESSAGES)


def _key(message: Message) -> bytes:
    content = message.content.encode(errors="replace")
    return blake2b(content, digest_size=16, person=message.role.encode()).digest()
