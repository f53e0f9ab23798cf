"""Dropping blocked turns. Clients send them again with every later one."""

from bisect import bisect_right
from collections.abc import Collection

from jostle.chat import Conversation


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
