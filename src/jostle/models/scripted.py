"""A stand-in model, for testing a defense's logic."""

from collections.abc import Callable

from jostle.chat import Conversation
from jostle.models.base import Decoding, Reply


class ScriptedModel:
    """Replies with what `script` returns for the conversation's text, one turn a line."""

    def __init__(self, script: Callable[[str], str | Reply], *, name: str = "scripted") -> None:
        self.name = name
        self.calls: list[tuple[Conversation, Decoding]] = []
        self._script = script

    async def generate(self, conversation: Conversation, decoding: Decoding) -> Reply:
        self.calls.append((conversation, decoding))
        reply = self._script("\n".join(message.content for message in conversation))
        return Reply(reply) if isinstance(reply, str) else reply

    async def identity(self) -> str:
        return self.name
