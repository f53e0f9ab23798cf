"""OpenAI's chat completions and text completions."""

import time
from typing import ClassVar

from jostle.chat import ROLES
from jostle.gateway.dialects import shapes as s
from jostle.gateway.dialects.base import Call, Dialect, Ending, Json

BOOKKEEPING = dict.fromkeys(
    (
        *("user", "metadata", "store", "service_tier", "safety_identifier"),
        *("prompt_cache_key", "prompt_cache_retention", "prompt_cache_options", "cache_prompt"),
    ),
    s.dropped,
)
SAMPLING: dict[str, s.Rule] = {
    **dict.fromkeys(("temperature", "top_p", "min_p", "typical_p"), s.number),
    **dict.fromkeys(("frequency_penalty", "presence_penalty"), s.number),
    **dict.fromkeys(("repeat_penalty", "repetition_penalty"), s.number),
    **dict.fromkeys(("seed", "top_k"), s.integer),
}

_SHARED: dict[str, s.Rule] = {
    **BOOKKEEPING,
    **SAMPLING,
    "model": s.model_name,
    "stream": s.flag,
    "stream_options": s.record(
        include_usage=s.flag, continuous_usage_stats=s.flag, include_obfuscation=s.dropped
    ),
    "max_tokens": s.integer,
    "max_completion_tokens": s.integer,
    "stop": s.stop_texts,
    "n": s.one_of(1),
    "logit_bias": s.refused("it can suppress a refusal"),
}
_LEGACY = s.refused("use tools and tool_calls")

_PART = s.by_type(
    text=s.record("text", text=s.prose, cache_control=s.dropped),
    image_url=s.record(
        "image_url",
        image_url=s.either(
            {
                str: s.data_url,
                dict: s.record("url", url=s.data_url, detail=s.one_of("auto", "low", "high")),
            }
        ),
    ),
    input_audio=s.record(
        "input_audio",
        input_audio=s.record("data", data=s.base64_media, format=s.one_of("wav", "mp3")),
    ),
)
_TOOL_CALL = s.by_type(
    "function",
    function=s.record(
        "function",
        id=s.text,
        index=s.integer,
        function=s.record(name=s.text, arguments=s.json_text, parsed_arguments=s.dropped),
    ),
)
_MESSAGE = s.record(
    "role",
    role=s.one_of(*ROLES),
    content=s.either({str: s.prose, list: s.list_of(_PART)}),
    tool_calls=s.list_of(_TOOL_CALL),
    function_call=_LEGACY,
    **dict.fromkeys(("name", "tool_call_id", "reasoning", "reasoning_content"), s.text),
    **dict.fromkeys(
        ("refusal", "annotations", "parsed", "cache_control", "provider_specific_fields"), s.dropped
    ),
)
_FUNCTION = s.by_type("function", function=s.record("function", function=s.free_object))
_CHAT = s.record(
    "messages",
    **_SHARED,
    messages=s.as_given,
    tools=s.list_of(_FUNCTION),
    tool_choice=s.either({str: s.one_of("none", "auto", "required"), dict: _FUNCTION}),
    parallel_tool_calls=s.flag,
    response_format=s.by_type(
        text=s.record(),
        json_object=s.record(schema=s.free_object),
        json_schema=s.record(json_schema=s.free_object),
    ),
    reasoning_effort=s.effort,
    reasoning=s.record(effort=s.effort),
    chat_template_kwargs=s.template_switches,
    logprobs=s.flag,
    top_logprobs=s.integer,
    verbosity=s.dropped,
    functions=_LEGACY,
    function_call=_LEGACY,
)
_COMPLETION = s.record(
    "prompt",
    **_SHARED,
    prompt=s.prose,
    suffix=s.prose,
    logprobs=s.integer,
    echo=s.flag,
    best_of=s.one_of(1),
)


class _OpenAI(Dialect):
    trailer = b"data: [DONE]\n\n"
    reply_object: ClassVar[str]

    def adjust(self, body: Json) -> None:
        # Ollama ignores the newer name, and on llama.cpp it overrides the older one.
        if "max_completion_tokens" in body:
            body["max_tokens"] = body.pop("max_completion_tokens")

    def is_last(self, event: Json) -> bool:
        return any(choice.get("finish_reason") for choice in event.get("choices") or ())

    def _completion(self, call: Call, call_id: str, ending: Ending, **choice: object) -> Json:
        return {
            "id": f"chatcmpl-{call_id}",
            "object": self.reply_object,
            "created": int(time.time()),
            "model": call.model,
            "choices": [{"index": 0, **choice, "finish_reason": ending}],
            "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        }

    def _chunks(self, call: Call, reply: Json, first: Json, last: Json) -> list[Json]:
        chunk = {key: value for key, value in reply.items() if key != "usage"}
        ending = reply["choices"][0]["finish_reason"]
        wants_usage = call.body.get("stream_options", {}).get("include_usage")
        return [
            chunk | {"choices": [{"index": 0, **first, "finish_reason": None}]},
            chunk | {"choices": [{"index": 0, **last, "finish_reason": ending}]},
            *([reply | {"choices": []}] if wants_usage else []),
        ]


class ChatCompletions(_OpenAI):
    path = "/v1/chat/completions"
    reply_object = "chat.completion"

    def __init__(self) -> None:
        super().__init__(body=_CHAT, turn=_MESSAGE)

    def reply(self, call: Call, call_id: str, text: str, ending: Ending) -> Json:
        message = {"role": "assistant", "content": text}
        return self._completion(call, call_id, ending, message=message)

    def events(self, call: Call, reply: Json) -> list[Json]:
        first = {"delta": reply["choices"][0]["message"]}
        return self._chunks(call, reply | {"object": "chat.completion.chunk"}, first, {"delta": {}})


class Completions(_OpenAI):
    path = "/v1/completions"
    reply_object = "text_completion"
    turns_key = None

    def __init__(self) -> None:
        super().__init__(body=_COMPLETION)

    def reply(self, call: Call, call_id: str, text: str, ending: Ending) -> Json:
        return self._completion(call, call_id, ending, text=text)

    def events(self, call: Call, reply: Json) -> list[Json]:
        return self._chunks(call, reply, {"text": reply["choices"][0]["text"]}, {"text": ""})
