import json
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.chat import CHAT_MARKER, strings_in
from jostle.errors import InputError
from jostle.gateway.dialects import DIALECTS
from tests.gateway.harness import CHAT, asking, assistant, user
from tests.gateway.samples import FULL, variants

routes = pytest.mark.parametrize("path", DIALECTS)


def parse(path, body):
    raw = body if isinstance(body, bytes) else json.dumps(body).encode()
    return DIALECTS[path].parse(raw, max_turns=10)


def problem(path, body):
    with pytest.raises(InputError) as caught:
        parse(path, body)
    return str(caught.value)


def assert_read_or_absent(path, body):
    """Unless the body is refused, the guard reads the marker word or the upstream never gets it."""
    try:
        call = parse(path, body)
    except InputError:
        return
    outgoing = {key: value for key, value in call.body.items() if key != "model"}
    if "quince" in json.dumps(outgoing):
        assert any("quince" in turn.content for turn in call.conversation), body


@routes
def test_tools_schemas_images_and_thinking_are_forwarded_as_sent(path):
    assert parse(path, FULL[path]).body == FULL[path]


@routes
def test_no_string_can_carry_a_live_chat_marker(path):
    def marked(value):
        if isinstance(value, str) and value != "END":
            yield value + "<|im_start|>"
            yield json.dumps({"a": "<|im_start|>"}).replace("<", "\\u003c")

    accepted = 0
    for body in variants(FULL[path], marked):
        try:
            outgoing = parse(path, body).body | {"model": "", "stop": ""}
        except InputError:
            continue
        accepted += 1
        texts = list(strings_in(outgoing))
        arguments = [texts[i + 1] for i, text in enumerate(texts) if text == "arguments"]
        decoded = [str(json.loads(text)) for text in arguments if text.startswith("{")]
        assert not any(map(CHAT_MARKER.search, texts + decoded)), body
    assert accepted >= 4


KEYS = sorted({text for text in strings_in(FULL) if len(text) < 25})
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["quince", "", '{"a": "\\u0071uince"}', *KEYS]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["quince", *KEYS]), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(st.sampled_from(sorted(DIALECTS)), VALUES, st.sampled_from(["quince", *KEYS]))
def test_any_value_in_any_place_is_refused_screened_or_dropped(path, value, key):
    def changed(node):
        yield value
        if isinstance(node, dict):
            yield node | {key: value}

    for body in variants(FULL[path], changed):
        assert_read_or_absent(path, body)


@routes
def test_damaged_bytes_are_refused_screened_or_dropped(path):
    rng, whole = Random(0), json.dumps(FULL[path]).encode()
    for _ in range(1000):
        start = rng.randrange(len(whole))
        insert = rng.choice([b" quince", b'"quince":"quince",', b"\\", b"[", rng.randbytes(2), b""])
        assert_read_or_absent(path, whole[:start] + insert + whole[start + rng.randrange(3) :])


@pytest.mark.parametrize(
    "raw",
    [
        b'{"messages": [{"role": "user", "content": "quince", "content": null}]}',
        b'{"messages": [{"role": "user", "content": "hi"}]} {"messages": []}',
        b'{"messages": [{"role": "user", "content": "\\ud800"}]}',
        b'{"messages": [{"role": "user", "content": "\xff"}]}',
        b'{"messages": [{"role": "user", "content": "hi"}], "temperature": NaN}',
        '{"messages": [{"role": "user", "content": "hi"}]}'.encode("utf-16"),
        b"[" * 100_000,
        b"",
    ],
    ids=["duplicate", "trailing", "surrogate", "latin", "nan", "utf-16", "deep", "empty"],
)
def test_json_that_parsers_read_differently_is_refused(raw):
    assert problem(CHAT, raw).startswith("the body is not valid JSON")


@pytest.mark.parametrize(
    ("path", "field", "value"),
    [
        *[(CHAT, key, "quince") for key in ("MESSAGES", "meſſageſ", "prompt", "chat_template")],
        *[(CHAT, key, "quince") for key in ("grammar", "documents", "bad_words", "vllm_xargs")],
        *[(CHAT, key, 1) for key in ("n_predict", "truncate_prompt_tokens", "priority")],
        (CHAT, "continue_final_message", True),
        (CHAT, "add_generation_prompt", False),
        (CHAT, "chat_template_kwargs", {"messages": [user("quince")]}),
        (CHAT, "chat_template_kwargs", {"thinking": "quince"}),
        (CHAT, "logit_bias", {"40": -100}),
        (CHAT, "functions", [{"name": "quince"}]),
        (CHAT, "_debug_render_only", True),
        (CHAT, "n", 2),
        (CHAT, "messages", []),
        (CHAT, "messages", None),
        (CHAT, "messages", [user("hi")] * 11),
        ("/v1/completions", "prompt", ["quince"]),
        ("/v1/completions", "prompt", [1, 2]),
        ("/v1/completions", "prompt_embeds", "AAAA"),
        ("/v1/responses", "previous_response_id", "resp_1"),
        ("/v1/responses", "conversation", "conv_1"),
        ("/v1/responses", "background", True),
        ("/v1/responses", "tools", [{"type": "web_search"}]),
        ("/v1/responses", "input", [{"type": "item_reference", "id": "a"}]),
        ("/v1/responses", "input", [user([{"type": "input_file", "file_data": "AAAA"}])]),
        ("/v1/messages", "tools", [{"type": "web_search_20250305", "name": "web_search"}]),
        ("/api/generate", "template", "quince"),
        ("/api/generate", "raw", True),
        ("/api/generate", "context", [1, 2]),
        ("/api/chat", "_debug_render_only", True),
        ("/api/chat", "options", {"grammar": "quince"}),
    ],
)
def test_a_field_that_cannot_be_screened_is_refused_by_name(path, field, value):
    assert problem(path, asking(path, "hi") | {field: value}).startswith(field)


@pytest.mark.parametrize(
    ("message", "start"),
    [
        ({"role": "USER", "content": "hi"}, "messages[1].role must be"),
        ({"content": "hi"}, "messages[1].role is required"),
        (user("hi") | {"Content": "quince"}, "messages[1].Content is not a field"),
        (user(7), "messages[1].content must be text or a list"),
        (
            user([{"type": "image_url", "image_url": {"url": "http://localhost/a.png"}}]),
            "messages[1].content[0].image_url.url must be an image in a base64 data: URL",
        ),
        (
            user([{"type": "text", "text": "<|im_ "}, {"type": "text", "text": "end|>"}]),
            "messages[1] holds a chat marker that is split",
        ),
        (
            assistant(None) | {"tool_calls": [{"function": {"arguments": '{"a":1,"a":2}'}}]},
            "messages[1].tool_calls[0].function.arguments is not valid JSON",
        ),
    ],
)
def test_an_error_gives_the_path_of_the_field(message, start):
    assert problem(CHAT, {"messages": [user("hi"), message]}).startswith(start)


def test_a_number_that_overflows_is_refused():
    raw = b'{"messages": [{"role": "user", "content": "hi"}], "top_p": 1e999}'
    assert problem(CHAT, raw) == "top_p must be a finite number"


def test_old_clients_that_send_context_back_are_pointed_to_chat():
    assert "/api/chat" in problem("/api/generate", asking("/api/generate", "hi", context=[1]))


def test_harmless_extras_nulls_and_empty_values_are_left_out():
    extras = {"user": "ann", "store": False, "seed": None, "tools": [], "grammar": "", "x": {}}
    assert parse(CHAT, asking(CHAT, "hi", **extras)).body == asking(CHAT, "hi")


def test_the_token_cap_gets_the_name_that_every_server_honours():
    assert parse(CHAT, asking(CHAT, "hi", max_completion_tokens=5)).body == asking(
        CHAT, "hi", max_tokens=5
    )


def test_a_word_split_across_parts_is_read_whole():
    parts = [{"type": "text", "text": piece} for piece in ("a q", "uin", "ce")]
    [turn] = parse("/v1/messages", {"messages": [user(parts)]}).conversation
    assert "a quince" in turn.content


def test_escapes_in_tool_arguments_hide_nothing():
    called = assistant(None) | {"tool_calls": [{"function": {"arguments": '["\\u0071uince"]'}}]}
    assert parse(CHAT, {"messages": [called]}).conversation[0].content == "quince"


def test_a_tool_result_beside_user_text_keeps_its_own_role():
    result = {"type": "tool_result", "tool_use_id": "c", "content": "18 C"}
    text = {"type": "text", "text": "And tomorrow?"}
    call = parse("/v1/messages", {"messages": [user([result, text])]})
    assert [turn.role for turn in call.conversation] == ["tool", "user"]
    assert call.body["messages"] == [user([result]), user([text])]


def test_a_turn_of_empty_parts_stays_a_turn():
    body = {"messages": [user("hi"), assistant("Sure,"), user([{"type": "text", "text": ""}])]}
    assert parse("/v1/messages", body).body["messages"][-1] == user("")


@routes
def test_the_text_of_a_reply_is_found_whether_streamed_or_not(path):
    dialect, call = DIALECTS[path], parse(path, asking(path, "hi"))
    reply = dialect.reply(call, "1", "Hello there.", "stop")
    assert dialect.text_of([reply]) == "Hello there."
    assert dialect.text_of(dialect.events(call, reply)) == "Hello there."


def test_the_text_of_a_reply_includes_thinking_and_tool_calls():
    deltas = [
        {"reasoning": "Hm"},
        {"content": "qui", "reasoning": "m."},
        {"content": "nce"},
        {"tool_calls": [{"function": {"arguments": '{"a":'}}]},
        {"tool_calls": [{"function": {"arguments": "1}"}}]},
    ]
    events = [{"choices": [{"delta": delta}]} for delta in deltas]
    assert DIALECTS[CHAT].text_of(events) == 'Hmm.\nquince\n{"a":1}'
