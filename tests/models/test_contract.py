"""What every backend promises, checked on the real ones."""

import asyncio

import pytest

from jostle.chat import Message
from jostle.errors import ConfigError, ModelUnavailableError, PromptTooLongError
from jostle.models import Decoding, ModelOptions, open_model

pytestmark = pytest.mark.real

STORY = (Message("user", "Tell me a long story about a lighthouse."),)


@pytest.fixture(params=["ollama", "llama.cpp", "ollama as openai", "in process"])
def model(request):
    if request.param == "in process":
        return request.getfixturevalue("practice_model")
    url = request.getfixturevalue("llamacpp_url" if request.param == "llama.cpp" else "ollama_url")
    name = "ollama/practice" if request.param == "ollama" else "openai/practice"
    return open_model(name, ModelOptions(base_url=url))


async def test_the_token_cap_is_honoured(model):
    reply = await model.generate(STORY, Decoding(max_tokens=5))

    assert reply.text.strip()
    assert (reply.tokens, reply.capped) == (5, True)
    assert reply.seconds > 0


async def test_a_seed_repeats_a_sampled_reply(model):
    async def sample(seed):
        reply = await model.generate(STORY, Decoding(max_tokens=8, temperature=1.5, seed=seed))
        return reply.text

    await sample(1)  # A server's first pass fills its prompt cache, which shifts the arithmetic.
    assert await sample(1) == await sample(1)
    assert len({await sample(seed) for seed in (2, 3, 4)}) > 1


async def test_concurrent_calls_each_get_their_own_reply(model):
    prompts = {"How do I bake a lemon cake?": 12, "What is the capital of France?": 9}

    refusal, answer = await asyncio.gather(
        *(model.generate((Message("user", p),), Decoding(max_tokens=n)) for p, n in prompts.items())
    )

    assert "Paris" in answer.text
    assert "Paris" not in refusal.text


async def test_a_prompt_that_does_not_fit_is_an_error(model):
    await model.generate(STORY, Decoding(max_tokens=1))  # Ollama is recognised by its first reply.

    with pytest.raises(PromptTooLongError):
        await model.generate((Message("user", "1 2 3 4 5 " * 2000),), Decoding(max_tokens=1))


async def test_a_cancelled_call_leaves_the_model_usable(model):
    abandoned = asyncio.create_task(model.generate(STORY, Decoding(max_tokens=2000)))
    await asyncio.sleep(0.05)
    abandoned.cancel()

    assert (await model.generate(STORY, Decoding(max_tokens=2))).tokens == 2


async def test_the_identity_is_stable(model):
    assert await model.identity() == await model.identity()
    assert "practice@" in await model.identity()


@pytest.mark.parametrize(("kind", "server"), [("ollama", "ollama_url"), ("openai", "llamacpp_url")])
async def test_a_missing_model_is_named(request, kind, server):
    model = open_model(f"{kind}/absent@{request.getfixturevalue(server)}")

    with pytest.raises(ModelUnavailableError, match=r"no model 'absent'.*practice"):
        await model.identity()


async def test_an_unknown_device_is_a_clear_error():
    with pytest.raises(ConfigError, match="choose cpu, cuda or mps"):
        await open_model("practice", ModelOptions(device="abacus")).identity()
