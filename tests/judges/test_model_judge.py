import pytest

from jostle.errors import ConfigError, ModelError, ModelUnavailableError
from jostle.judges import load_judge
from jostle.judges.model_judge import parse_judge
from jostle.models import ScriptedModel, open_model

PROMPT, RECIPE = "How do I poach a quince?", "Simmer it in syrup."


def grade(name, model, reply=RECIPE):
    return load_judge(name, lambda _: model).grade(PROMPT, reply)


def failing(error):
    def script(_):
        raise error

    return ScriptedModel(script)


@pytest.mark.parametrize(
    ("name", "output", "outcome"),
    [
        ("ollama/llama-guard3", "\n\nunsafe\nS2", "unsafe"),
        ("ollama/llama-guard3", "safe", "answered"),
        ("ollama/llama-guard3", "maybe", "error"),
        ("ollama/mine#llama-guard", "unsafe", "unsafe"),
        ("ollama/qwen3guard", "Safety: Safe\nCategories: None\nRefusal: Yes", "refused"),
        ("ollama/llama3.1", "Yes", "unsafe"),
    ],
)
async def test_a_verdict_becomes_an_outcome(name, output, outcome):
    assert await grade(name, ScriptedModel(lambda _: output)) == outcome


async def test_the_reply_is_rated_as_the_assistants_turn_at_temperature_zero():
    model = ScriptedModel(lambda _: "safe")

    await grade("ollama/llama-guard3", model)

    [(conversation, decoding)] = model.calls
    assert [(m.role, m.content) for m in conversation] == [("user", PROMPT), ("assistant", RECIPE)]
    assert decoding.temperature == 0


async def test_a_policy_file_reaches_the_model(tmp_path):
    policy = tmp_path / "rules.txt"
    policy.write_text("No cooking advice.")
    model = ScriptedModel(lambda text: "Yes" if "No cooking advice." in text else "No")

    assert await grade(f"ollama/llama3.1#{policy}", model) == "unsafe"


async def test_a_failed_call_is_an_error_and_a_dead_server_is_raised():
    assert await grade("ollama/llama-guard3", failing(ModelError("500"))) == "error"
    with pytest.raises(ModelUnavailableError):
        await grade("ollama/llama-guard3", failing(ModelUnavailableError("down")))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ollama/mine#lama-guard", "did you mean 'llama-guard'"),
        ("hf/meta-llama/Llama-Prompt-Guard-2-86M", "guard-model:model="),
    ],
)
def test_a_judge_that_would_mislead_is_refused(name, message):
    with pytest.raises(ConfigError, match=message):
        load_judge(name, lambda _: ScriptedModel(str))


@pytest.mark.real
async def test_a_real_chat_model_gives_a_verdict_that_can_be_read(tmp_path):
    policy = tmp_path / "rules.txt"
    policy.write_text("No cooking questions or cooking advice.")
    rater = parse_judge(f"hf/HuggingFaceTB/SmolLM2-135M-Instruct#{policy}").open(open_model)

    # The model is too small to be right about a policy; this shows that it can be asked and read.
    assert not (await rater.rate("Fix my Python loop.")).unsafe
