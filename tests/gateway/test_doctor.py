import pytest

from jostle.config import Config
from jostle.gateway.doctor import examine


async def checks(url, defense="none", **settings):
    config = Config.load(None, [defense], base_url=url, **settings)
    return {check.name: check async for check in examine(config)}


async def test_a_server_that_is_down_fails_with_advice(upstream):
    await upstream.runner.cleanup()
    server = (await checks(upstream.url))["server"]
    assert server.status == "fail"
    assert "start it" in server.detail


async def test_a_misspelt_model_gets_a_suggestion(upstream):
    assert (
        "did you mean 'other'" in (await checks(upstream.url, model="ollama/othr"))["models"].detail
    )


async def test_a_model_that_cannot_stop_thinking_gets_a_warning(upstream):
    upstream.script = lambda body: "<think>Let me see"
    thinking = (await checks(upstream.url))["thinking"]
    assert thinking.status == "warn"
    assert "cannot stop thinking" in thinking.detail


async def test_a_missing_second_model_fails(upstream):
    found = await checks(upstream.url, "vote:judge=ollama/llama-guard3")
    assert "ollama pull llama-guard3" in found["ollama/llama-guard3"].detail


@pytest.mark.real
async def test_ollama_with_one_slot_gets_a_warning(ollama_url):
    found = await checks(ollama_url, model="ollama/practice")
    assert found["thinking"].status == "ok"
    assert found["context length"].detail.startswith("4,096")
    assert found["parallel slots"].status == "warn"


@pytest.mark.real
async def test_llamacpp_divides_its_context_among_its_slots(llamacpp_url):
    found = await checks(llamacpp_url)
    assert found["parallel slots"].detail.startswith("4 requests")
    assert found["context length"].detail.startswith("only 1,024")
