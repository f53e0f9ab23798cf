import pytest

from tests.gateway.harness import ANSWER, CHAT, user

FUNCTION = {"name": "weather", "arguments": '{"city":  "Oslo"}'}
CALL = {"id": "call_1", "type": "function", "function": FUNCTION}


def ending_in(result):
    return [
        user("How warm is it?"),
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "call_1", "content": result},
    ]


async def test_a_harmless_tool_result_is_forwarded_with_its_call_unaltered(gateway, upstream):
    assert ANSWER in (await gateway.chat(*ending_in("18 C"))).text

    _, call, result = upstream.last["messages"]
    assert (call["tool_calls"], result) == ([CALL], ending_in("18 C")[-1])


async def test_a_flagged_tool_result_is_blocked(gateway, upstream):
    assert (await gateway.chat(*ending_in("quince"))).blocked
    assert upstream.posts == []


@pytest.mark.parametrize("fields", [{}, {"messages": []}, {"messages": None}])
async def test_a_request_without_messages_is_refused_by_name(gateway, fields):
    reply = await gateway.post(CHAT, {"model": "m", **fields})

    assert reply.status == 400
    assert "messages" in reply.json["error"]["message"]
