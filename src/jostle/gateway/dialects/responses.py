"""OpenAI's Responses API, without the parts that keep state on the server."""

import time
from collections.abc import Iterator, Sequence

from jostle.chat import ROLES, Role
from jostle.gateway.dialects import shapes as s
from jostle.gateway.dialects.base import Call, Dialect, Ending, Json
from jostle.gateway.dialects.openai import BOOKKEEPING, SAMPLING

_STATEFUL = s.refused("it brings in text that the gateway cannot see; send the whole input")
_ITEM_FIELDS = {
    "id": s.replaced("item"),
    "status": s.one_of("completed", "in_progress", "incomplete"),
}
_TEXT = s.record("text", text=s.prose, annotations=s.dropped, logprobs=s.dropped, parsed=s.dropped)
_PART = s.by_type(
    input_text=_TEXT,
    output_text=_TEXT,
    input_image=s.record(
        "image_url", image_url=s.data_url, detail=s.one_of("auto", "low", "high", "original")
    ),
)
_CONTENT = s.either({str: s.prose, list: s.list_of(_PART)})
_THOUGHTS = s.list_of(s.by_type(summary_text=_TEXT, reasoning_text=_TEXT))
_ITEM = s.by_type(
    "message",
    message=s.record(
        "role", "content", **_ITEM_FIELDS, role=s.one_of(*ROLES), content=_CONTENT, phase=s.dropped
    ),
    function_call=s.record(
        **_ITEM_FIELDS,
        call_id=s.text,
        name=s.text,
        arguments=s.json_text,
        parsed_arguments=s.dropped,
    ),
    function_call_output=s.record("output", **_ITEM_FIELDS, call_id=s.text, output=_CONTENT),
    # Ollama puts the thinking in `encrypted_content`, in the clear.
    reasoning=s.record(
        "summary", **_ITEM_FIELDS, summary=_THOUGHTS, content=_THOUGHTS, encrypted_content=s.text
    ),
)
_FORMAT = s.by_type(
    text=s.record(),
    json_object=s.record(),
    json_schema=s.record(name=s.text, description=s.text, schema=s.free_object, strict=s.flag),
)
_FUNCTION = s.by_type(
    function=s.record(
        "name", name=s.text, description=s.text, parameters=s.free_object, strict=s.flag
    )
)
_BODY = s.record(
    "input",
    **BOOKKEEPING,
    **SAMPLING,
    model=s.model_name,
    input=s.as_given,
    instructions=s.as_given,
    stream=s.flag,
    max_output_tokens=s.integer,
    tools=s.list_of(_FUNCTION),
    tool_choice=s.either({str: s.one_of("none", "auto", "required"), dict: _FUNCTION}),
    parallel_tool_calls=s.flag,
    text=s.record(format=_FORMAT, verbosity=s.dropped),
    reasoning=s.record(effort=s.effort, summary=s.one_of("auto", "concise", "detailed")),
    chat_template_kwargs=s.template_switches,
    top_logprobs=s.integer,
    **dict.fromkeys(("include", "stream_options", "truncation", "client_metadata"), s.dropped),
    **dict.fromkeys(("previous_response_id", "conversation", "background", "prompt"), _STATEFUL),
)
_ITEM_ROLES: dict[str, Role] = {
    "function_call": "assistant",
    "reasoning": "assistant",
    "function_call_output": "tool",
}
_REASONS = {"content_filter": "content_filter", "length": "max_output_tokens"}


class Responses(Dialect):
    path = "/v1/responses"
    turns_key = "input"
    system_key = "instructions"
    cap_key = "max_output_tokens"

    def __init__(self) -> None:
        super().__init__(body=_BODY, turn=_ITEM, system=s.prose)

    def adjust(self, body: Json) -> None:
        if isinstance(body["input"], str):
            body["input"] = [{"role": "user", "content": body["input"]}]

    def role_of(self, turn: Json) -> Role:
        return _ITEM_ROLES.get(turn.get("type", "")) or super().role_of(turn)

    def reply(self, call: Call, call_id: str, text: str, ending: Ending) -> Json:
        status = "completed" if ending == "stop" else "incomplete"
        message = {
            "id": f"msg_{call_id}",
            "type": "message",
            "role": "assistant",
            "status": status,
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        }
        return {
            "id": f"resp_{call_id}",
            "object": "response",
            "created_at": int(time.time()),
            "model": call.model,
            "status": status,
            "incomplete_details": {"reason": _REASONS[ending]} if ending in _REASONS else None,
            "output": [message],
            "parallel_tool_calls": False,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                **dict.fromkeys(("input_tokens", "output_tokens", "total_tokens"), 0),
                "input_tokens_details": {"cached_tokens": 0},
                "output_tokens_details": {"reasoning_tokens": 0},
            },
        }

    def events(self, call: Call, reply: Json) -> list[Json]:
        [item] = reply["output"]
        [part] = item["content"]
        begun: Json = reply | {"status": "in_progress", "incomplete_details": None, "output": []}
        at = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        empty_item = item | {"status": "in_progress", "content": []}
        steps = {
            "created": {"response": begun},
            "in_progress": {"response": begun},
            "output_item.added": {"output_index": 0, "item": empty_item},
            "content_part.added": {**at, "part": part | {"text": ""}},
            "output_text.delta": {**at, "delta": part["text"], "logprobs": []},
            "output_text.done": {**at, "text": part["text"], "logprobs": []},
            "content_part.done": {**at, "part": part},
            "output_item.done": {"output_index": 0, "item": item},
            # Whatever the status: the official client's stream helper waits for this event.
            "completed": {"response": reply},
        }
        return [
            {"type": f"response.{name}", "sequence_number": number, **fields}
            for number, (name, fields) in enumerate(steps.items())
        ]

    def is_last(self, event: Json) -> bool:
        return event.get("type") in ("response.completed", "response.incomplete")

    def broken_off(self, call: Call, message: str) -> list[Json]:
        return [{"type": "error", "message": message, **self.error(502, message)}]

    def spoken(self, events: Sequence[Json]) -> Iterator[tuple[str, str]]:
        # The last event of a stream repeats the whole reply.
        return super().spoken([e for e in events if self.is_last(e) or "output" in e])
