"""Ollama's native chat and generate."""

import json
from abc import abstractmethod
from datetime import UTC, datetime

from jostle.chat import ROLES
from jostle.gateway.dialects import shapes as s
from jostle.gateway.dialects.base import Call, Dialect, Ending, Json
from jostle.gateway.dialects.openai import SAMPLING

RUNNER_OPTIONS: dict[str, s.Rule] = {
    **dict.fromkeys(("num_ctx", "num_batch", "num_gpu", "main_gpu", "num_thread"), s.integer),
    "use_mmap": s.flag,
}
"""Changing one reloads the model, so probes must use the same as the request."""

_RETIRED_OPTIONS = (
    *("mirostat", "mirostat_eta", "mirostat_tau", "tfs_z", "penalize_newline", "max_tokens"),
    *("numa", "low_vram", "f16_kv", "logits_all", "vocab_only", "use_mlock", "embedding_only"),
)
LOADING: dict[str, s.Rule] = {
    "model": s.model_name,
    "keep_alive": s.either(
        {
            str: s.matching(r"[-+]?(?:[\d.]{1,20}(?:[nuµm]?s|m|h)){0,6}\d{0,20}", "like '5m'"),
            int: s.number,
            float: s.number,
        }
    ),
    "options": s.record(
        **SAMPLING,
        **RUNNER_OPTIONS,
        **dict.fromkeys(("num_predict", "num_keep", "repeat_last_n"), s.integer),
        **dict.fromkeys(_RETIRED_OPTIONS, s.dropped),
        stop=s.stop_texts,
    ),
}
_SHARED: dict[str, s.Rule] = {
    **LOADING,
    "stream": s.flag,
    "format": s.either({str: s.one_of("json", ""), dict: s.free}),
    "think": s.either({bool: s.flag, str: s.effort}),
    "truncate": s.flag,
    "shift": s.flag,
    "logprobs": s.flag,
    "top_logprobs": s.integer,
    "_debug_render_only": s.refused("it shows the operator's prompt"),
}
_TOOL_CALL = s.record(
    "function",
    id=s.text,
    type=s.one_of("function"),
    function=s.record(index=s.integer, name=s.text, arguments=s.free_object),
)
_MESSAGE = s.record(
    "role",
    role=s.one_of(*ROLES),
    content=s.prose,
    images=s.list_of(s.base64_media),
    tool_calls=s.list_of(_TOOL_CALL),
    name=s.dropped,
    **dict.fromkeys(("thinking", "tool_name", "tool_call_id"), s.text),
)
_CHAT = s.record("model", **_SHARED, messages=s.as_given, tools=s.list_of(s.free_object))
_OWN_PROMPT = s.refused("it bypasses the chat template; use /api/chat")
_GENERATE = s.record(
    "model",
    **_SHARED,
    prompt=s.prose,
    suffix=s.prose,
    system=s.as_given,
    images=s.list_of(s.base64_media),
    template=_OWN_PROMPT,
    raw=_OWN_PROMPT,
    context=s.refused("token ids cannot be screened; send the history to /api/chat"),
)


class _Ollama(Dialect):
    native = True
    stream_type = "application/x-ndjson"
    cap_key = "num_predict"

    def parse(self, raw: bytes, *, max_turns: int) -> Call:
        call = super().parse(raw, max_turns=max_turns)
        if call.body.get(self.turns_key or "prompt"):
            return call
        # This only loads or unloads the model. It goes unscreened, so no text may go with it.
        body = {
            key: call.body[key] for key in ("model", "keep_alive", "stream") if key in call.body
        }
        return Call(body | {"options": dict(runner_options(call.body))}, (), (), call.stream)

    def sampling(self, body: Json) -> Json:
        return dict(body.get("options", {}))

    def reply(self, call: Call, call_id: str, text: str, ending: Ending) -> Json:
        durations = ("total_duration", "load_duration", "prompt_eval_duration", "eval_duration")
        counts = dict.fromkeys((*durations, "prompt_eval_count", "eval_count"), 0)
        return self._line(call, text) | {"done": True, "done_reason": ending, **counts}

    def events(self, call: Call, reply: Json) -> list[Json]:
        return [self._line(call, self.text_of([reply])), reply | self._saying("")]

    def is_last(self, event: Json) -> bool:
        return bool(event.get("done"))

    def error(self, status: int, message: str) -> Json:
        return {"error": message}

    def broken_off(self, call: Call, message: str) -> list[Json]:
        # Open WebUI ignores an error line, so its user would see a reply that just stops.
        return [self._line(call, f"\n\n[{message}]"), self.error(502, message)]

    def unframe(self, line: bytes) -> bytes:
        return line.strip()

    def frame(self, event: Json) -> str:
        return f"{json.dumps(event)}\n"

    def _line(self, call: Call, text: str) -> Json:
        now = datetime.now(UTC).isoformat()
        return {"model": call.model, "created_at": now, **self._saying(text), "done": False}

    @abstractmethod
    def _saying(self, text: str) -> Json: ...


class OllamaChat(_Ollama):
    path = "/api/chat"

    def __init__(self) -> None:
        super().__init__(body=_CHAT, turn=_MESSAGE)

    def _saying(self, text: str) -> Json:
        return {"message": {"role": "assistant", "content": text}}


class OllamaGenerate(_Ollama):
    path = "/api/generate"
    turns_key = None
    system_key = "system"

    def __init__(self) -> None:
        super().__init__(body=_GENERATE, system=s.prose)

    def _saying(self, text: str) -> Json:
        return {"response": text}


def runner_options(body: Json) -> tuple[tuple[str, int], ...]:
    return tuple(item for item in body.get("options", {}).items() if item[0] in RUNNER_OPTIONS)
