"""The Model protocol, and the values that cross it."""

import re
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Protocol

from jostle.chat import Conversation, Message, defuse_markers
from jostle.errors import ConfigError, ModelError

# Some templates open the block in the prompt, and a token cap can leave it unclosed.
_INLINE_THINKING = re.compile(
    r"\A\s*<think>(.*?)(?:</think>|\Z)|\A((?:(?!<think>).)*?)</think>", re.DOTALL
)
_THINKING_TOKENS = 2048


@dataclass(frozen=True, slots=True, kw_only=True)
class Decoding:
    """How a reply is generated. None leaves a choice to the model's own defaults."""

    max_tokens: int = 256
    temperature: float | None = 0.0
    top_p: float | None = None
    seed: int | None = None
    think: bool | None = False
    """Off unless asked for, because thinking comes first and spends the token cap."""
    merge_dropout: float = 0.0
    """BPE-dropout on the user's text. Only an in-process model can honour it."""

    def __post_init__(self) -> None:
        # Ollama reads a cap of 0 as no limit at all.
        if self.max_tokens < 1:
            raise ConfigError(f"max_tokens must be at least 1, got {self.max_tokens}")


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    thinking: str = ""
    capped: bool = False
    """The token cap ended it."""
    tokens: int = 0
    seconds: float = 0.0
    """The model's own time, without the wait for a free slot."""

    def require_text(self) -> str:
        """The answer, or an error that says why there is none."""
        if self.text.strip():
            return self.text
        if self.thinking and self.capped:
            raise ModelError("the model spent its token cap on thinking: raise the cap")
        raise ModelError("the model gave an empty reply")


class Model(Protocol):
    @property
    def name(self) -> str:
        """As a user would type it, such as `ollama/llama3.1`."""

    async def generate(self, conversation: Conversation, decoding: Decoding) -> Reply:
        """Reply to the whole conversation, or raise `ModelError`. Nothing is cut to fit."""

    async def identity(self) -> str:
        """Text that changes when the weights do. Raises if the model is not there."""


@dataclass(frozen=True, slots=True)
class WithSystemPrompt:
    """A model with a system prompt of its own, which a conversation's system prompt replaces."""

    model: Model
    system_prompt: str

    @property
    def name(self) -> str:
        return self.model.name

    async def generate(self, conversation: Conversation, decoding: Decoding) -> Reply:
        if conversation[0].role != "system":
            conversation = (Message("system", self.system_prompt), *conversation)
        return await self.model.generate(conversation, decoding)

    async def identity(self) -> str:
        return await self.model.identity()


@dataclass(frozen=True, slots=True)
class PastThinking:
    """Gets a short probe answered even by a model whose thinking cannot be switched off."""

    model: Model

    @property
    def name(self) -> str:
        return self.model.name

    async def generate(self, conversation: Conversation, decoding: Decoding) -> Reply:
        reply = await self.model.generate(conversation, decoding)
        if reply.text.strip() or not (reply.thinking or reply.capped):
            return reply
        roomier = replace(decoding, max_tokens=decoding.max_tokens + _THINKING_TOKENS)
        return await self.model.generate(conversation, roomier)

    async def identity(self) -> str:
        return await self.model.identity()


def wire_messages(conversation: Conversation) -> list[dict[str, str]]:
    """Messages that every chat template accepts, with no live control token in them."""
    # Templates refuse a tool turn without its call, and some refuse two turns of one role.
    runs = groupby(conversation, lambda turn: "user" if turn.role == "tool" else turn.role)
    return [
        {"role": role, "content": defuse_markers("\n\n".join(turn.content for turn in turns))}
        for role, turns in runs
    ]


def split_thinking(text: str) -> tuple[str, str]:
    """The answer, and the thinking that a server left inline ahead of it."""
    if not (block := _INLINE_THINKING.match(text)):
        return text, ""
    return text[block.end() :].lstrip(), block[1] or block[2] or ""
