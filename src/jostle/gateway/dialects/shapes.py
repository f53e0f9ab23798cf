"""The rules from which a request's allowlist is composed.

A rule checks one JSON value and returns what the upstream gets in its place. A rule that lets
free text through also notes that text for the guard, so no field can be forwarded unread.
"""

import json
import re
from base64 import b64decode
from collections.abc import Callable, Mapping
from itertools import pairwise
from math import isfinite
from typing import Any

import jiter

from jostle.chat import CHAT_MARKER, Message, Role, defuse_markers
from jostle.errors import InputError

_KINDS = {
    str: "text",
    list: "a list",
    dict: "an object",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
}
_EMPTY: tuple[object, ...] = ("", [], {})
_DATA_URL = re.compile(r"data:(?:image/[\w.+-]{1,30})?;base64,")


class FieldError(InputError):
    """Its path is filled in on the way up, so that a valid request pays nothing for it."""

    path = ""

    def inside(self, step: str | int) -> "FieldError":
        self.path = (f"[{step}]" if isinstance(step, int) else f".{step[:60]}") + self.path
        return self

    def __str__(self) -> str:
        return f"{self.path.removeprefix('.') or 'the body'} {self.args[0]}"


class Reading:
    """The text that a model would read in one turn."""

    __slots__ = ("extras", "has_media", "parts")

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.extras: list[str] = []
        self.has_media = False

    def message(self, role: Role) -> Message:
        fused = self._fused() if len(self.parts) > 1 else []
        return Message(role, "\n".join(self.parts + fused + self.extras), self.has_media)

    def _fused(self) -> list[str]:
        """Some servers join parts with nothing between, which mends a word or a marker."""
        pieces = [piece for part in self.parts if (piece := part.strip())]
        if CHAT_MARKER.search("".join(map(defuse_markers, pieces))):
            raise FieldError("holds a chat marker that is split across parts")
        mends = any(left[-1].isalnum() and right[0].isalnum() for left, right in pairwise(pieces))
        return ["".join(self.parts)] if mends else []


Rule = Callable[[Any, Reading], Any]


def parse_json(raw: bytes) -> Any:
    """Strictly: no duplicate key, NaN, lone surrogate, trailing byte or nesting beyond 200."""
    try:
        return jiter.from_json(
            raw, allow_inf_nan=False, catch_duplicate_keys=True, cache_mode="keys"
        )
    except ValueError as error:
        raise FieldError(f"is not valid JSON in UTF-8: {str(error)[:200]}") from None


def prose(value: Any, reading: Reading) -> str:
    """A message's content, or one part of it."""
    _expect(str, value)
    reading.parts.append(value)
    return defuse_markers(value)


def text(value: Any, reading: Reading) -> str:
    """Any other string that can reach the prompt."""
    _expect(str, value)
    reading.extras.append(value)
    return defuse_markers(value)


def stop_text(value: Any, reading: Reading) -> str:
    """A stop sequence never reaches the prompt, and may well be a chat marker."""
    _expect(str, value)
    if words := CHAT_MARKER.sub("", value).strip():
        reading.extras.append(words)
    return str(value)


def free(value: Any, reading: Reading) -> Any:
    """A schema or arguments, whose keys cannot be listed. Every key and string is read."""
    if isinstance(value, str):
        return text(value, reading)
    if isinstance(value, dict):
        return {text(key, reading): free(item, reading) for key, item in value.items()}
    if isinstance(value, list):
        return [free(item, reading) for item in value]
    return number(value, reading) if isinstance(value, float) else value


def json_text(value: Any, reading: Reading) -> str:
    """JSON inside a string. The server decodes it, so its escapes must hide nothing."""
    _expect(str, value)
    decoded = parse_json(value.encode()) if value else None
    defused = free(decoded, reading)
    return str(value) if defused == decoded else json.dumps(defused, ensure_ascii=False)


def flag(value: Any, reading: Reading) -> Any:
    _expect(bool, value)
    return value


def number(value: Any, reading: Reading) -> Any:
    if type(value) is not int and not (type(value) is float and isfinite(value)):
        raise FieldError("must be a finite number")
    return value


def integer(value: Any, reading: Reading) -> int:
    if number(value, reading) != int(value):
        raise FieldError("must be a whole number")
    return int(value)


def base64_media(value: Any, reading: Reading) -> Any:
    _expect(str, value)
    try:
        b64decode(value.replace("\n", "").replace("\r", ""), validate=True)
    except ValueError:
        raise FieldError("must be base64") from None
    reading.has_media = True
    return value


def data_url(value: Any, reading: Reading) -> Any:
    _expect(str, value)
    if not (prefix := _DATA_URL.match(value)):
        raise FieldError("must be an image in a base64 data: URL, since nothing is downloaded")
    base64_media(value[prefix.end() :], reading)
    return value


def dropped(value: Any, reading: Reading) -> None:
    """Something harmless that clients send and the upstream does not need."""


def replaced(constant: str) -> Rule:
    """A string that the upstream requires but does not use."""
    return lambda value, reading: constant


def refused(advice: str) -> Rule:
    def read(value: Any, reading: Reading) -> None:
        if value:
            raise FieldError(f"is refused: {advice}")

    return read


def one_of(*choices: str | int) -> Rule:
    def read(value: Any, reading: Reading) -> Any:
        if type(value) not in (str, int) or value not in choices:
            raise FieldError(f"must be {' or '.join(map(json.dumps, choices))}")
        return value

    return read


def matching(pattern: str, meaning: str) -> Rule:
    matches = re.compile(pattern).fullmatch

    def read(value: Any, reading: Reading) -> Any:
        if not (isinstance(value, str) and matches(value)):
            raise FieldError(f"must be {meaning}")
        return value

    return read


def either(rules: Mapping[type, Rule]) -> Rule:
    def read(value: Any, reading: Reading) -> Any:
        if (rule := rules.get(type(value))) is None:
            raise FieldError(f"must be {' or '.join(_KINDS[kind] for kind in rules)}")
        return rule(value, reading)

    return read


def list_of(rule: Rule) -> Rule:
    def read(value: Any, reading: Reading) -> list[Any]:
        _expect(list, value)
        rebuilt: list[Any] = []
        try:
            for item in value:
                rebuilt.append(rule(item, reading))  # noqa: PERF401 - its length locates an error
        except FieldError as error:
            raise error.inside(len(rebuilt)) from None
        return rebuilt

    return read


def record(*required: str, **fields: Rule) -> Rule:
    """An object with exactly these keys. Null, and an empty list, count as absent."""

    def read(value: Any, reading: Reading) -> dict[str, Any]:
        _expect(dict, value)
        rebuilt = {}
        for key, item in value.items():
            if item is None:
                continue
            try:
                kept = fields.get(key, _unlisted)(item, reading)
            except FieldError as error:
                raise error.inside(key) from None
            if kept is not None and (kept != [] or key in required):
                rebuilt[key] = kept
        for key in required:
            if key not in rebuilt:
                raise FieldError("is required").inside(key)
        return rebuilt

    return read


def by_type(default: str | None = None, /, **rules: Rule) -> Rule:
    """An object whose `type` tells which rule reads the rest of it."""

    def read(value: Any, reading: Reading) -> dict[str, Any]:
        _expect(dict, value)
        rest = dict(value)
        given = rest.pop("type", None)
        kind = default if given is None else given
        if not isinstance(kind, str) or kind not in rules:
            raise FieldError(f"must be {' or '.join(map(json.dumps, rules))}").inside("type")
        return ({} if given is None else {"type": kind}) | dict(rules[kind](rest, reading))

    return read


def as_given(value: Any, reading: Reading) -> Any:
    """For a field that is read in a second step, or on a route that generates nothing."""
    return value


free_object = either({dict: free})
stop_texts = either({str: stop_text, list: list_of(stop_text)})
model_name = matching(r"[^\x00-\x1f]{0,256}", "a model's name")
effort = one_of("none", "minimal", "low", "medium", "high", "xhigh", "max")
# Any other key here can overwrite a template's variables, `messages` among them.
template_switches = record(enable_thinking=flag, thinking=flag)


def _unlisted(value: Any, reading: Reading) -> None:
    if value not in _EMPTY:
        raise FieldError("is not a field that the gateway can check: leave it out")


def _expect(kind: type, value: Any) -> None:
    if type(value) is not kind:
        raise FieldError(f"must be {_KINDS[kind]}")
