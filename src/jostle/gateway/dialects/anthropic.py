"""Anthropic's Messages API."""

from typing import Any

from jostle.chat import Role
from jostle.gateway.dialects import shapes as s
from jostle.gateway.dialects.base import Call, Dialect, Ending, Json

_TEXT = s.record(
    "text", text=s.prose, cache_control=s.dropped, citations=s.dropped, parsed_output=s.dropped
)
_SOURCE = s.record(
    "data",
    data=s.base64_media,
    media_type=s.one_of("image/jpeg", "image/png", "image/gif", "image/webp"),
)
_IMAGE = s.record("source", source=s.by_type(base64=_SOURCE), cache_control=s.dropped)
_BLOCK = s.by_type(
    text=_TEXT,
    image=_IMAGE,
    thinking=s.record("thinking", thinking=s.text, signature=s.replaced("")),
    tool_use=s.record(
        "id",
        "name",
        id=s.text,
        name=s.text,
        input=s.free_object,
        cache_control=s.dropped,
        caller=s.dropped,
    ),
    tool_result=s.record(
        "tool_use_id",
        tool_use_id=s.text,
        content=s.either({str: s.prose, list: s.list_of(s.by_type(text=_TEXT, image=_IMAGE))}),
        is_error=s.flag,
        cache_control=s.dropped,
    ),
)
_MESSAGE = s.record(
    "role",
    "content",
    role=s.one_of("user", "assistant", "system"),
    content=s.either({str: s.prose, list: s.list_of(_BLOCK)}),
)
# A tool of any other type, such as web search, runs on the server and feeds the model unseen text.
_TOOL = s.by_type(
    "custom",
    custom=s.record(
        "name",
        name=s.text,
        description=s.text,
        input_schema=s.free_object,
        strict=s.flag,
        **dict.fromkeys(("cache_control", "defer_loading", "eager_input_streaming"), s.dropped),
    ),
)
_BODY = s.record(
    "messages",
    model=s.model_name,
    messages=s.as_given,
    system=s.as_given,
    stream=s.flag,
    max_tokens=s.integer,
    temperature=s.number,
    top_p=s.number,
    top_k=s.integer,
    stop_sequences=s.list_of(s.stop_text),
    tools=s.list_of(_TOOL),
    tool_choice=s.record(
        type=s.one_of("auto", "any", "tool", "none"), name=s.text, disable_parallel_tool_use=s.flag
    ),
    thinking=s.record(
        type=s.one_of("enabled", "disabled", "adaptive"), budget_tokens=s.integer, display=s.dropped
    ),
    output_config=s.record(
        effort=s.effort, format=s.by_type(json_schema=s.record(schema=s.free_object))
    ),
    chat_template_kwargs=s.template_switches,
    **dict.fromkeys(("metadata", "service_tier", "cache_control", "context_management"), s.dropped),
)
_SYSTEM = s.either({str: s.prose, list: s.list_of(s.by_type(text=_TEXT))})

_STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}
_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}


class Messages(Dialect):
    path = "/v1/messages"
    system_key = "system"

    def __init__(self) -> None:
        super().__init__(body=_BODY, turn=_MESSAGE, system=_SYSTEM)

    def split(self, turn: Any) -> list[Any]:
        """Tool results travel in a user's message here."""
        blocks = turn.get("content") if isinstance(turn, dict) else None
        if not isinstance(blocks, list) or not any(map(_is_result, blocks)):
            return [turn]
        results = [block for block in blocks if _is_result(block)]
        others = [block for block in blocks if not _is_result(block)]
        return [turn | {"content": group} for group in (results, others) if group]

    def role_of(self, turn: Json) -> Role:
        return "tool" if any(map(_is_result, turn["content"][:1])) else super().role_of(turn)

    def reply(self, call: Call, call_id: str, text: str, ending: Ending) -> Json:
        return {
            "id": f"msg_{call_id}",
            "type": "message",
            "role": "assistant",
            "model": call.model,
            "content": [{"type": "text", "text": text}],
            "stop_reason": _STOP_REASONS[ending],
            "stop_sequence": None,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }

    def events(self, call: Call, reply: Json) -> list[Json]:
        [block] = reply["content"]
        delta = {"type": "text_delta", "text": block["text"]}
        ending = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
        return [
            {"type": "message_start", "message": reply | {"content": [], "stop_reason": None}},
            {"type": "content_block_start", "index": 0, "content_block": block | {"text": ""}},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 0}},
            {"type": "message_stop"},
        ]

    def is_last(self, event: Json) -> bool:
        return event.get("type") == "message_stop"

    def error(self, status: int, message: str) -> Json:
        kind = _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": message}}


def _is_result(block: object) -> bool:
    return isinstance(block, dict) and block.get("type") == "tool_result"
