"""What every dialect does: read a request, rebuild it, and speak in the model's place."""

import json
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from jostle.chat import ROLES, Conversation, Message, Role, defuse_reply, strings_in
from jostle.gateway.dialects.shapes import FieldError, Reading, Rule, dropped, parse_json

Json = dict[str, Any]
Ending = Literal["stop", "length", "content_filter"]

_STRUCTURED = ("tools", "format", "response_format", "text", "output_config")
_ANSWER = {"content", "text", "response"}
_THINKING = {"thinking", "reasoning", "reasoning_content"}
_SPOKEN = _ANSWER | _THINKING
_ARGUMENTS = {"arguments", "input", "partial_json"}
_WRAPPERS = _SPOKEN | {
    *("choices", "message", "delta", "content_block"),
    *("tool_calls", "function", "output", "summary"),
}


@dataclass(slots=True)
class Call:
    """One request to generate."""

    body: Json
    """For the upstream. Built anew from allowlisted fields, with chat markers defused."""
    conversation: Conversation
    """All the text in `body`, as it was typed. Empty if the call only loads a model."""
    preamble: Sequence[int]
    """The positions in `conversation` that stand for text outside the body's list of turns."""
    stream: bool

    @property
    def model(self) -> str:
        return str(self.body.get("model", ""))

    @property
    def is_plain(self) -> bool:
        """Whether text is all that goes in and comes out."""
        return not (
            any(self.body.get(key) for key in _STRUCTURED)
            or any(turn.has_media for turn in self.conversation)
        )


class Transcript:
    """What a model has written so far, by field."""

    def __init__(self) -> None:
        self._fields: dict[str, list[str]] = {}

    def add(self, spoken: Iterable[tuple[str, str]]) -> None:
        for field, piece in spoken:
            self._fields.setdefault(field, []).append(piece)

    @property
    def text(self) -> str:
        return self._joined(self._fields)

    @property
    def answer(self) -> str:
        return self._joined(_ANSWER)

    @property
    def thinking(self) -> str:
        return self._joined(_THINKING)

    def _joined(self, wanted: Container[str]) -> str:
        texts = ("".join(pieces) for field, pieces in self._fields.items() if field in wanted)
        return "\n".join(filter(None, texts))


class Dialect(ABC):
    path: ClassVar[str]
    native: ClassVar[bool] = False
    """It is Ollama's own."""
    stream_type: ClassVar[str] = "text/event-stream"
    trailer: ClassVar[bytes] = b""
    """What follows the last event of a stream."""

    turns_key: ClassVar[str | None] = "messages"
    """The field that lists the turns. Without one, the whole body is a single turn."""
    system_key: ClassVar[str | None] = None
    cap_key: ClassVar[str] = "max_tokens"

    def __init__(self, *, body: Rule, turn: Rule = dropped, system: Rule = dropped) -> None:
        """`body` leaves the turns and the system prompt as given, for the other two to read."""
        self._body, self._turn, self._system = body, turn, system

    def parse(self, raw: bytes, *, max_turns: int) -> Call:
        outside = Reading()
        body = self._body(parse_json(raw), outside)
        self.adjust(body)
        head = self._read_system(body)
        if self.turns_key is None:
            turns = [outside.message("user")]
        else:
            turns = self._read_turns(body, self.turns_key, max_turns)
            # Ahead of the first user message, tools and schemas are screened and never dropped.
            head += [outside.message("tool")] if outside.extras else []
        start = next((i for i, turn in enumerate(turns) if turn.role != "system"), len(turns))
        conversation = (*turns[:start], *head, *turns[start:])
        preamble = range(start, start + len(head))
        return Call(body, conversation, preamble, stream=body.get("stream", self.native))

    def keeping(self, call: Call, kept: Sequence[int]) -> Json:
        """The body with only the turns at these positions of the conversation."""
        if self.turns_key is None or len(kept) == len(call.conversation):
            return call.body
        positions = (i for i in range(len(call.conversation)) if i not in call.preamble)
        turns = dict(zip(positions, call.body[self.turns_key], strict=True))
        return call.body | {self.turns_key: [turns[i] for i in kept if i in turns]}

    def adjust(self, body: Json) -> None:  # noqa: B027
        """Bring a checked body to the one form that every server reads alike."""

    def role_of(self, turn: Json) -> Role:
        return ROLES[turn["role"]]

    def split(self, turn: Any) -> list[Any]:
        """One turn for each role whose text this one holds."""
        return [turn]

    def sampling(self, body: Json) -> Json:
        return body

    @abstractmethod
    def reply(self, call: Call, call_id: str, text: str, ending: Ending) -> Json:
        """A whole reply that the gateway gives itself."""

    @abstractmethod
    def events(self, call: Call, reply: Json) -> list[Json]:
        """The same reply, as a stream."""

    @abstractmethod
    def is_last(self, event: Json) -> bool:
        """Whether this event shows that the model finished."""

    def error(self, status: int, message: str) -> Json:
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": None}}

    def broken_off(self, call: Call, message: str) -> list[Json]:
        """The events that end a stream which has failed."""
        return [self.error(502, message)]

    def unframe(self, line: bytes) -> bytes:
        """The JSON in one line of a stream, if there is any."""
        data = line[5:].strip() if line.startswith(b"data:") else b""
        return b"" if data == b"[DONE]" else data

    def frame(self, event: Json) -> str:
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event)}\n\n"

    def encode(self, events: Iterable[Json]) -> bytes:
        return "".join(map(self.frame, events)).encode()

    def text_of(self, events: Sequence[Json]) -> str:
        """All that the model wrote in a reply: its answer, its thinking and its tool calls."""
        transcript = Transcript()
        transcript.add(self.spoken(events))
        return transcript.text

    def spoken(self, events: Sequence[Json]) -> Iterator[tuple[str, str]]:
        """Each piece of the model's text in these events, after the name of its field."""
        return _spoken(list(events))

    def _read_system(self, body: Json) -> list[Message]:
        if self.system_key not in body:
            return []
        reading = Reading()
        try:
            body[self.system_key] = self._system(body[self.system_key], reading)
            return [reading.message("system")]
        except FieldError as error:
            raise error.inside(self.system_key) from None

    def _read_turns(self, body: Json, key: str, max_turns: int) -> list[Message]:
        given, body[key], messages = body.get(key, []), [], []
        if not isinstance(given, list) or not (given or self.native):
            raise FieldError("must be a list of at least one message").inside(key)
        if len(given) > max_turns:
            raise FieldError(f"is too long: max_messages is {max_turns:,}").inside(key)
        for index, item in enumerate(given):
            try:
                for piece in self.split(item):
                    reading = Reading()
                    turn = self._turn(piece, reading)
                    message = reading.message(self.role_of(turn))
                    # A server may skip a turn of empty parts, and so continue the one before it.
                    if not (message.content.strip() or message.has_media) and _has_parts(turn):
                        turn["content"] = ""
                    elif message.role == "assistant" and "< think>" in turn.get("content", ""):
                        turn["content"] = defuse_reply(piece["content"])
                    body[key].append(turn)
                    messages.append(message)
            except FieldError as error:
                raise error.inside(index).inside(key) from None
        return messages


def _has_parts(turn: Json) -> bool:
    return isinstance(turn.get("content"), list) and "role" in turn


def _spoken(value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        for item in value:
            yield from _spoken(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in _ARGUMENTS:
                yield key, "\n".join(strings_in(item))
            elif key in _SPOKEN and isinstance(item, str):
                yield key, item
            elif key in _WRAPPERS:
                yield from _spoken(item)
