"""Earlier turns, which clients send again with every later one."""

from bisect import bisect_right
from collections.abc import Collection
from threading import Lock

from cachetools import LRUCache

from jostle.chat import Conversation, Message, text_digest
from jostle.models.base import split_thinking

_REMEMBERED_REPLIES = 100_000


class OwnReplies:
    """Tells the replies that were let out from assistant turns that a client made up."""

    def __init__(self) -> None:
        self._digests: LRUCache[bytes, bool] = LRUCache(_REMEMBERED_REPLIES)
        self._lock = Lock()

    def add(self, text: str, thinking: str) -> None:
        """A client may send the thinking back, or leave it out."""
        forms = {text, split_thinking(text)[0], f"{text}\n{thinking}"}
        digests = {text_digest(form.strip()): True for form in forms}
        with self._lock:
            self._digests.update(digests)

    def marked(self, conversation: Conversation) -> Conversation:
        with self._lock:
            return tuple(
                Message(turn.role, turn.content, turn.has_media, is_own_reply=True)
                if turn.role == "assistant" and text_digest(turn.content.strip()) in self._digests
                else turn
                for turn in conversation
            )


def latest_exchange(conversation: Conversation) -> int:
    """Where the last user message stands. It and all that follows are the request itself."""
    return max(_openings(conversation), default=0)


def answered_with(notice: str, conversation: Conversation) -> set[int]:
    """The earlier exchanges that ended in the block notice."""
    earlier = enumerate(conversation[: latest_exchange(conversation)])
    notices = [
        i
        for i, turn in earlier
        if turn.role == "assistant" and turn.content.strip() == notice.strip()
    ]
    return exchanges_of(notices, conversation)


def exchanges_of(culprits: Collection[int], conversation: Conversation) -> set[int]:
    """The positions of the earlier exchanges that hold these messages.

    Empty if any of them cannot be dropped: a system message, or part of the request itself.
    """
    openings = _openings(conversation)
    exchanges = {bisect_right(openings, index) for index in culprits}
    if exchanges & {0, len(openings)} or any(conversation[i].role == "system" for i in culprits):
        return set()
    return {
        index
        for number in exchanges
        for index in range(openings[number - 1], openings[number])
        if conversation[index].role != "system"
    }


def _openings(conversation: Conversation) -> list[int]:
    return [index for index, turn in enumerate(conversation) if turn.role == "user"]
