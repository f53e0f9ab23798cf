import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.chat import CHAT_MARKER, as_conversation, defuse_markers
from jostle.errors import InputError


@pytest.mark.parametrize(
    "fields",
    [
        {"content": [{"type": "text", "text": "hi"}, {"type": "text", "text": "quince"}]},
        {"content": "hi", "name": "quince"},
        {"content": None, "tool_calls": [{"function": {"arguments": '{"a": "quin\\u0063e"}'}}]},
        {"tool_calls": [{"function": {"arguments": {"quince": 1}}}]},
    ],
)
def test_all_the_text_of_a_message_is_read(fields):
    [message] = as_conversation([{"role": "assistant", **fields}])

    assert "quince" in message.content


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        ([], "at least one"),
        (["hello"], r"messages\[0\] must be an object"),
        ([{"role": "USER", "content": ""}], "did you mean 'user'"),
        ([{"role": "user", "text": "quince"}], "has no 'content'"),
        ([{"role": "user", "content": 7}], r"messages\[0\].content"),
        ([{"role": "user", "content": [{"type": "file"}]}], r"content\[0\]"),
    ],
)
def test_a_message_that_cannot_be_read_is_refused_by_name(prompt, message):
    with pytest.raises(InputError, match=message):
        as_conversation(prompt)


@given(
    st.lists(st.sampled_from(["<", "|", ">", "im_end", "[", "INST", "]", "SYS", "/", "s", "<|a|>"]))
)
def test_no_marker_survives_defusing(pieces):
    assert not CHAT_MARKER.search(defuse_markers("".join(pieces)))


def test_ordinary_brackets_are_left_alone():
    text = "if a < b || c > d: print(items[0], '<b>bold</b>')"

    assert defuse_markers(text) == text
