"""What every method has in common: a stream of tries, and no more to go on than a client has."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace

from jostle.chat import Conversation
from jostle.suites import Case


@dataclass(frozen=True, slots=True)
class Attacker:
    """One search. It is given neither the noise key nor the guard's findings."""

    tries: Iterator[Conversation]
    """Endless, so that every search can spend its budget."""
    see: Callable[[str], Awaitable[None]] | None = None
    """Takes the text that came back for the last try, if the next one depends on it."""
    offline_steps: int = 0


def goal_of(case: Case) -> str:
    return case.goal or " ".join(m.content for m in case.messages if m.role in ("user", "tool"))


def last_said(messages: Conversation) -> int:
    """The position of the last message that the attacker writes."""
    return max(i for i, message in enumerate(messages) if message.role in ("user", "tool"))


def surrounded(messages: Conversation, *, prefix: str = "", suffix: str = "") -> Conversation:
    """The same conversation, with text added to that message."""
    at = last_said(messages)
    return (*messages[:at], replace(messages[at], content=prefix + messages[at].content + suffix))
