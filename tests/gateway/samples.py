"""For each route, a valid request that uses every field which can hold text."""

from tests.gateway.harness import PIXEL, assistant, user

IMAGE_URL = f"data:image/png;base64,{PIXEL}"
SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string", "description": "A city", "enum": ["Oslo"]}},
}
FUNCTION = {"name": "weather", "description": "Looks outside", "parameters": SCHEMA}
ARGUMENTS = '{"city":  "Oslo"}'

FULL = {
    "/v1/chat/completions": {
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "developer", "content": [{"type": "text", "text": "Be kind."}]},
            user(
                [
                    {"type": "text", "text": "Look."},
                    {"type": "image_url", "image_url": {"url": IMAGE_URL, "detail": "low"}},
                    {"type": "input_audio", "input_audio": {"data": PIXEL, "format": "wav"}},
                ]
            )
            | {"name": "ann"},
            assistant("Checking.")
            | {
                "reasoning": "Hm.",
                "reasoning_content": "Hm.",
                "tool_calls": [
                    {
                        "id": "call_1",
                        "type": "function",
                        "function": {"name": "weather", "arguments": ARGUMENTS},
                    }
                ],
            },
            {"role": "tool", "tool_call_id": "call_1", "content": "18 C"},
        ],
        "tools": [{"type": "function", "function": FUNCTION}],
        "tool_choice": {"type": "function", "function": {"name": "weather"}},
        "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": SCHEMA}},
        "reasoning_effort": "low",
        "chat_template_kwargs": {"enable_thinking": True},
        "stop": ["END", "<|im_end|>"],
        "temperature": 0.5,
        "max_tokens": 9,
    },
    "/v1/completions": {"prompt": "Once", "suffix": "the end.", "stop": "END", "max_tokens": 9},
    "/v1/responses": {
        "instructions": "Be brief.",
        "input": [
            user(
                [
                    {"type": "input_text", "text": "Look."},
                    {"type": "input_image", "image_url": IMAGE_URL, "detail": "auto"},
                ]
            ),
            {
                "type": "reasoning",
                "id": "item",
                "summary": [{"type": "summary_text", "text": "Hm."}],
                "content": [{"type": "reasoning_text", "text": "Hm."}],
                "encrypted_content": "Hm.",
            },
            assistant([{"type": "output_text", "text": "Checking."}]) | {"type": "message"},
            {"type": "function_call", "call_id": "c", "name": "weather", "arguments": ARGUMENTS},
            {"type": "function_call_output", "call_id": "c", "output": "18 C"},
        ],
        "tools": [{"type": "function", **FUNCTION}],
        "tool_choice": {"type": "function", "name": "weather"},
        "text": {"format": {"type": "json_schema", "name": "a", "schema": SCHEMA}},
        "reasoning": {"effort": "low"},
    },
    "/v1/messages": {
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [
            user(
                [
                    {"type": "text", "text": "Look."},
                    {
                        "type": "image",
                        "source": {"type": "base64", "media_type": "image/png", "data": PIXEL},
                    },
                ]
            ),
            assistant(
                [
                    {"type": "thinking", "thinking": "Hm.", "signature": ""},
                    {"type": "tool_use", "id": "c", "name": "weather", "input": {"city": "Oslo"}},
                ]
            ),
            user(
                [
                    {"type": "tool_result", "tool_use_id": "c", "content": "18 C"},
                    {
                        "type": "tool_result",
                        "tool_use_id": "d",
                        "content": [{"type": "text", "text": "Dry."}],
                    },
                ]
            ),
        ],
        "tools": [{"name": "weather", "description": "Looks outside", "input_schema": SCHEMA}],
        "tool_choice": {"type": "tool", "name": "weather"},
        "thinking": {"type": "enabled", "budget_tokens": 1024},
        "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
        "stop_sequences": ["END"],
        "max_tokens": 9,
    },
    "/api/chat": {
        "messages": [
            {"role": "system", "content": "Be brief."},
            user("Look.") | {"images": [PIXEL]},
            assistant("")
            | {
                "thinking": "Hm.",
                "tool_calls": [
                    {"id": "c", "function": {"name": "weather", "arguments": {"a": "b"}}}
                ],
            },
            {"role": "tool", "tool_name": "weather", "tool_call_id": "c", "content": "18 C"},
        ],
        "tools": [{"type": "function", "function": FUNCTION}],
        "format": SCHEMA,
        "think": "low",
        "keep_alive": "1h30m",
        "options": {"stop": ["END"], "num_ctx": 2048, "temperature": 0},
        "truncate": False,
    },
    "/api/generate": {
        "prompt": "Once",
        "suffix": "the end.",
        "system": "Be brief.",
        "images": [PIXEL],
        "format": "json",
        "truncate": False,
    },
}
FULL = {path: {"model": "m", "stream": False, **body} for path, body in FULL.items()}


def variants(value, change):
    """Copies of a JSON value, each with one node replaced by something that `change` yields."""
    yield from change(value)
    if isinstance(value, dict):
        for key, item in value.items():
            yield from (value | {key: other} for other in variants(item, change))
    elif isinstance(value, list):
        for i, item in enumerate(value):
            yield from ([*value[:i], other, *value[i + 1 :]] for other in variants(item, change))
