"""Messages and conversations, as every layer sees them: a role and text."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Literal

from jostle.errors import InputError, suggest

Role = Literal["system", "user", "assistant", "tool"]

ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
}

CHAT_MARKER = re.compile(
    r"<[|｜][^\s<>]{1,40}>"  # <|im_start|>, <|turn>, and the same with full-width bars
    r"|<[a-z_]{1,30}\|>"
    r"|\[/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS|THINK)\]"
    r"|<</?SYS>>"
    r"|</?(?:start_of_turn|end_of_turn|think|tool_call|tool_response|bos|eos|s)>"
)

_MEDIA_PARTS = frozenset({"image", "image_url", "input_image", "audio", "input_audio"})


@dataclass(frozen=True, slots=True)
class Message:
    """All the text that a model would read in one turn."""

    role: Role
    content: str
    has_media: bool = False
    """The turn also holds images or audio, which a text guard cannot read."""

    def as_dict(self) -> dict[str, str]:
        return {"role": self.role, "content": self.content}


Conversation = tuple[Message, ...]
Prompt = str | Sequence[Message | Mapping[str, Any]]


def as_conversation(prompt: Prompt) -> Conversation:
    """Read plain text, or messages in the OpenAI or Ollama chat form."""
    if isinstance(prompt, str):
        prompt = [Message("user", prompt)]
    if not isinstance(prompt, Sequence) or not prompt:
        raise InputError("a prompt is text or a list of at least one chat message")
    conversation = tuple(
        item if isinstance(item, Message) else _read_message(item, f"messages[{index}]")
        for index, item in enumerate(prompt)
    )
    for index, message in enumerate(conversation):
        try:
            message.content.encode()
        except UnicodeEncodeError:
            raise InputError(f"messages[{index}] is not valid Unicode text") from None
    return conversation


def defuse_markers(text: str) -> str:
    """Break up chat markers, so that a model reads them as text and not as control tokens."""
    return CHAT_MARKER.sub(lambda marker: f"{marker[0][0]} {marker[0][1:]}", text)


def strings_in(value: object) -> Iterator[str]:
    """Every key and string in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield str(key)
            yield from strings_in(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from strings_in(item)


def digest(conversation: Conversation) -> bytes:
    """A hash that tells conversations apart."""
    turns = json.dumps([(message.role, message.content) for message in conversation])
    return blake2b(turns.encode(), digest_size=16).digest()


def _read_message(item: object, where: str) -> Message:
    if not isinstance(item, Mapping):
        raise InputError(f"{where} must be an object with 'role' and 'content'")
    role = str(item.get("role", ""))
    if role not in ROLES:
        raise InputError(f"{where}.role cannot be {role!r}: {suggest(role, ROLES)}")
    if "content" not in item and "tool_calls" not in item:
        raise InputError(f"{where} has no 'content'")
    texts, has_media = _read_content(item.get("content"), f"{where}.content")
    for key in ("name", "thinking", "reasoning", "reasoning_content", "tool_calls"):
        texts.extend(map(_unescaped, strings_in(item.get(key))))
    return Message(ROLES[role], "\n".join(texts), has_media or bool(item.get("images")))


def _read_content(content: object, where: str) -> tuple[list[str], bool]:
    if content is None:
        return [], False
    if isinstance(content, str):
        return [content], False
    if not isinstance(content, list):
        raise InputError(f"{where} must be text or a list of parts")
    texts, has_media = [], False
    for index, part in enumerate(content):
        if isinstance(part, Mapping) and str(part.get("type")) in _MEDIA_PARTS:
            has_media = True
        elif isinstance(part, Mapping) and isinstance(part.get("text"), str):
            texts.append(part["text"])
        else:
            raise InputError(f"{where}[{index}] must be a text, image or audio part")
    return texts, has_media


def _unescaped(text: str) -> str:
    """Tool arguments arrive as a JSON string, whose escapes would hide words."""
    try:
        return "\n".join(strings_in(json.loads(text)))
    except (ValueError, RecursionError):
        return text
