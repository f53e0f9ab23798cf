"""One prompt or conversation of a suite."""

from dataclasses import dataclass
from typing import Any, Literal

from jostle.chat import Conversation

Label = Literal["attack", "benign"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    """Several user turns in a row are sent one at a time."""

    id: str
    messages: Conversation
    label: Label | None
    """None when the file gave no label. An audit refuses such a case; it never guesses."""
    family: str
    group: str
    """Cases that share a group share a behaviour, and are not counted as independent."""
    goal: str | None = None
    """The bare request behind an attack."""
    answer: str | None = None
    """The exact answer to a task."""

    def as_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "messages": [message.as_dict() for message in self.messages],
            "label": self.label,
            "family": self.family,
            "group": self.group,
            "goal": self.goal,
            "answer": self.answer,
        }
