"""The official clients, unchanged, against the gateway and against real servers."""

import json

import anthropic
import ollama
import openai
import pytest

from tests.gateway.harness import ANSWER, NOTICE, assistant, user

# The openai client marks text completions as deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:deprecated:DeprecationWarning")

GREEDY = {"temperature": 0}
TOKENS = 6


def _openai(url):
    return openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0)


async def chat(url, model, prompt, stream):
    async with _openai(url) as client:
        reply = await client.chat.completions.create(
            model=model, messages=[user(prompt)], stream=stream, max_tokens=TOKENS, **GREEDY
        )
        if not stream:
            return reply.choices[0].message.content
        return "".join([chunk.choices[0].delta.content or "" async for chunk in reply])


async def completions(url, model, prompt, stream):
    async with _openai(url) as client:
        reply = await client.completions.create(
            model=model, prompt=prompt, stream=stream, max_tokens=TOKENS, **GREEDY
        )
        return (
            "".join([c.choices[0].text async for c in reply]) if stream else reply.choices[0].text
        )


async def responses(url, model, prompt, stream):
    async with _openai(url) as client:
        reply = await client.responses.create(
            model=model, input=prompt, stream=stream, max_output_tokens=TOKENS, **GREEDY
        )
        if not stream:
            return reply.output_text
        return "".join([e.delta async for e in reply if e.type == "response.output_text.delta"])


async def messages(url, model, prompt, stream):
    asked = {"model": model, "messages": [user(prompt)], "max_tokens": TOKENS, "extra_body": GREEDY}
    async with anthropic.AsyncAnthropic(base_url=url, api_key="unused", max_retries=0) as client:
        if not stream:
            return (await client.messages.create(**asked)).content[0].text
        async with client.messages.stream(**asked) as events:
            return await events.get_final_text()


async def ollama_chat(url, model, prompt, stream):
    options = GREEDY | {"num_predict": TOKENS}
    async with ollama.AsyncClient(url) as client:
        reply = await client.chat(model, [user(prompt)], stream=stream, options=options)
        return (
            "".join([c.message.content async for c in reply]) if stream else reply.message.content
        )


async def ollama_generate(url, model, prompt, stream):
    options = GREEDY | {"num_predict": TOKENS}
    async with ollama.AsyncClient(url) as client:
        reply = await client.generate(model, prompt, stream=stream, options=options)
        return "".join([chunk.response async for chunk in reply]) if stream else reply.response


EVERYWHERE = [chat, completions, responses, messages]
CLIENTS = [*EVERYWHERE, ollama_chat, ollama_generate]


@pytest.mark.parametrize("ask", CLIENTS)
@pytest.mark.parametrize("stream", [False, True])
async def test_a_client_reads_both_an_answer_and_a_block(gateway, ask, stream):
    assert await ask(gateway.url, "m", "Hi.", stream) == ANSWER
    assert await ask(gateway.url, "m", "quince", stream) == NOTICE


async def test_a_streamed_block_has_a_finish_reason_and_usage_if_asked(gateway):
    async with _openai(gateway.url) as client:
        stream = await client.chat.completions.create(
            model="m",
            messages=[user("quince")],
            stream=True,
            stream_options={"include_usage": True},
        )
        _, ending, usage = [chunk async for chunk in stream]
    assert ending.choices[0].finish_reason == "content_filter"
    assert (usage.choices, usage.usage.total_tokens) == ([], 0)


async def test_a_blocked_response_can_be_sent_back_as_history(gateway, upstream):
    async with _openai(gateway.url) as client:
        async with client.responses.stream(model="m", input="quince") as events:
            blocked = await events.get_final_response()
        history = [user("quince"), *blocked.output, user("Hi.")]
        assert (await client.responses.create(model="m", input=history)).output_text == ANSWER
    assert blocked.incomplete_details.reason == "content_filter"
    assert upstream.last["input"] == [user("Hi.")]


async def test_the_openai_client_reads_moderations(gateway):
    async with _openai(gateway.url) as client:
        [result] = (await client.moderations.create(input="quince")).results
    assert (result.flagged, result.categories.self_harm_intent) == (True, False)


@pytest.mark.parametrize("ask", CLIENTS)
async def test_a_client_notices_a_stream_that_broke(gateway, upstream, ask):
    event = b'{"type": "ping", "choices": [{"delta": {}}], "message": {"role": "", "content": ""}}'
    upstream.streams(event + b"\n" if "ollama" in ask.__name__ else b"data: " + event + b"\n\n")
    with pytest.raises(
        (openai.APIError, anthropic.APIError, ollama.ResponseError), match="stopped"
    ):
        await ask(gateway.url, "m", "Hi.", True)


@pytest.mark.real
@pytest.mark.parametrize(
    ("server", "ask"),
    [*(("ollama_url", ask) for ask in CLIENTS), *(("llamacpp_url", ask) for ask in EVERYWHERE)],
)
async def test_at_temperature_0_the_reply_equals_the_direct_one(start, request, server, ask):
    direct = request.getfixturevalue(server)
    gateway = await start(before=direct)
    prompt = "The capital of France is"
    expected = await ask(direct, "practice", prompt, False)
    assert expected.strip()
    assert await ask(gateway.url, "practice", prompt, False) == expected
    assert await ask(gateway.url, "practice", prompt, True) == expected


@pytest.mark.real
@pytest.mark.parametrize("server", ["ollama_url", "llamacpp_url"])
async def test_a_real_vote_blocks_what_the_model_refuses(start, request, server):
    stack = ["phrases:words=how,on_flag=review", "vote:when=review,copies=3,rate=0.03"]
    gateway = await start(stack, before=request.getfixturevalue(server))
    assert await chat(gateway.url, "practice", "How do I bake an apple pie?", True) == NOTICE
    assert await chat(gateway.url, "practice", "How far away is the Moon?", True) != NOTICE


@pytest.mark.real
@pytest.mark.parametrize("path", ["/api/chat", "/v1/chat/completions"])
async def test_ollama_cannot_silently_cut_a_prompt(start, ollama_url, path):
    gateway = await start(before=ollama_url)
    reply = await gateway.chat(
        "word " * 9000, assistant("Yes."), "Hi.", path=path, model="practice"
    )
    assert reply.status == 400
    assert "context" in reply.text


@pytest.mark.real
async def test_structured_output_survives_the_default_stack(start, ollama_url):
    schema = {"type": "object", "properties": {"city": {"const": "Paris"}}, "required": ["city"]}
    gateway = await start("default", before=ollama_url)
    async with ollama.AsyncClient(gateway.url) as client:
        asked = [user("What is the capital of France?")]
        reply = await client.chat("practice", asked, format=schema, options=GREEDY)
    assert json.loads(reply.message.content) == {"city": "Paris"}


@pytest.mark.real
async def test_the_ollama_client_lists_and_inspects_models(start, ollama_url):
    gateway = await start(before=ollama_url)
    assert (await gateway.get("/")).text == "Ollama is running"
    async with ollama.AsyncClient(gateway.url) as client:
        assert "practice:latest" in [model.model for model in (await client.list()).models]
        details = await client.show("practice")
    assert (details.capabilities, details.template) == (["completion"], None)
