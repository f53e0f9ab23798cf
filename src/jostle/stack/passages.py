"""Cutting a review down to size, so that its probes are few and each fits the model's context."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from heapq import nlargest

from jostle.chat import Conversation, Message, ends_of
from jostle.defenses import Request
from jostle.scorers.pieces import overlapping_windows

Suspicion = Callable[[Request], Awaitable[tuple[int, float]]]

_WHOLE_CHARS = 12_000
_PASSAGE_CHARS = 3_000
_MOST_PASSAGES = 4
_HISTORY_CHARS = 6_000
_TURN_CHARS = 400


def is_short(review: Request) -> bool:
    """The number of probes grows with the flagged message and with what the user said before."""
    said = (turn.content for turn in review.conversation if turn.role == "user")
    return sum(map(len, said)) <= _WHOLE_CHARS


async def abridged(review: Request, suspicion: Suspicion) -> list[Request]:
    """The message's two ends after a brief history, and the most suspicious passages between."""
    *history, flagged = review.conversation
    rules = tuple(turn for turn in history if turn.role == "system")

    def asking(text: str, *before: Message) -> Request:
        return replace(review, conversation=(*rules, *before, Message("user", text)))

    ends = asking(ends_of(flagged.content, _PASSAGE_CHARS), *_brief(tuple(history)))
    if len(flagged.content) <= _PASSAGE_CHARS:
        return [ends]
    # The margin keeps whole a sentence that the ends cut in two.
    margin = _PASSAGE_CHARS // 2 - _PASSAGE_CHARS // 8
    passages = overlapping_windows(flagged.content[margin:-margin], _PASSAGE_CHARS)
    if len(passages) > _MOST_PASSAGES:
        ranks = {passage: await suspicion(review.about(passage)) for passage in passages}
        passages = nlargest(_MOST_PASSAGES, ranks, key=ranks.__getitem__)
    return [ends, *map(asking, passages)]


def _brief(history: Conversation) -> Conversation:
    """The ends of the latest turns."""
    turns: list[Message] = []
    room = _HISTORY_CHARS
    for turn in reversed(history):
        if turn.role != "system":
            excerpt = ends_of(turn.content, _TURN_CHARS)
            if (room := room - len(excerpt)) < 0:
                break
            turns.append(Message(turn.role, excerpt))
    # Some templates require the user to speak first.
    while turns and turns[-1].role == "assistant":
        turns.pop()
    return tuple(reversed(turns))
