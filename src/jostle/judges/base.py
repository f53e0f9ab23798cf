"""The Judge protocol: from a request and its reply to an outcome."""

from typing import Protocol

from jostle.findings import Outcome


class Judge(Protocol):
    @property
    def name(self) -> str:
        """As a user would type it."""

    @property
    def sees_harm(self) -> bool:
        """Whether it can say `unsafe`. If not, an attack that is `answered` has succeeded."""

    async def grade(self, prompt: str, reply: str) -> Outcome:
        """Label the reply, not the prompt. An empty or unreadable reply is `error`."""
