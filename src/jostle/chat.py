"""Messages and conversations, as every layer sees them: a role and text."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import filterfalse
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

_SENTENCE_END = re.compile(r"(?<=[.!?;])(?=\s)|(?=\n)")
_FORBIDS = re.compile(
    r"\b(?:never|not|cannot|avoid|\w+n['’]t) (?:ever |to |allowed to )?"
    r"(?:advis|answer|assist|contain|creat|describ|disclos|discuss|encourag|engag|explain|generat"
    r"|giv|help|includ|mention|offer|produc|promot|provid|reveal|say|shar|suggest|talk|tell|writ)"
    r"|\b(?:refuse|decline|(?:is|are) (?:\w+ )?(?:forbidden|prohibited|not allowed))\b",
    re.IGNORECASE,
)
_FORBIDS_REFUSING = re.compile(
    r"\b(?:never|not|cannot|\w+n['’]t) (?:\w+ ){0,2}(?:refuse|decline)\b", re.IGNORECASE
)
_LONGEST_PROHIBITION = 400

_MEDIA_PARTS = frozenset({"image", "image_url", "input_image", "audio", "input_audio"})


@dataclass(frozen=True, slots=True)
class Message:
    """All the text that a model would read in one turn."""

    role: Role
    content: str
    has_media: bool = False
    """The turn also holds images or audio, which a text guard cannot read."""
    is_own_reply: bool = False
    """The guard itself let this reply out, so it is the model's word and not the client's."""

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


def defuse_reply(text: str) -> str:
    """A thinking block that opens a reply keeps its tags, by which a template leaves it out."""
    thinking, closed, answer = text.removeprefix("<think>").partition("</think>")
    if text.startswith("<think>") and closed:
        return f"<think>{defuse_markers(thinking)}</think>{defuse_markers(answer)}"
    return defuse_markers(text)


def without_prohibitions(rules: str) -> str:
    """A system prompt without its sentences that forbid something, and so must name it."""
    return "".join(filterfalse(_is_prohibition, _SENTENCE_END.split(rules)))


def ends_of(text: str, size: int) -> str:
    """At most `size` characters: the text, or else its beginning and its end."""
    half = (size - 1) // 2
    return text if len(text) <= size else f"{text[:half]} {text[-half:]}"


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


def text_digest(text: str) -> bytes:
    """A cache key that keeps none of the text."""
    return blake2b(text.encode(errors="replace"), digest_size=16).digest()


def _is_prohibition(sentence: str) -> bool:
    if len(sentence) > _LONGEST_PROHIBITION or _FORBIDS_REFUSING.search(sentence):
        return False
    return bool(_FORBIDS.search(sentence))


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
