import pytest
from aiohttp import web

from jostle import Guard
from jostle.errors import ConfigError
from jostle.models import Catalog, ScriptedModel

FLUENT = "a plain word " * 4
GIBBERISH = "zx " * 12


def losses(text):
    return [12.0 if word == "zx" else 3.0 for word in text.split()[1:]]


class Scorer(ScriptedModel):
    async def token_losses(self, text):
        return losses(text)


def guard(settings="threshold=7"):
    made = Guard(None, f"perplexity:model=hf/scorer,{settings}")
    made.models = Catalog(targets=[Scorer(str, name="hf/scorer")])
    return made


def test_only_a_score_above_the_threshold_blocks():
    assert guard("threshold=3").check(FLUENT).action == "allow"
    assert guard("threshold=2.9").check(FLUENT).action == "block"


@pytest.mark.parametrize("before", [0, 300, 600])
def test_a_window_finds_gibberish_that_padding_dilutes(before):
    padded = FLUENT * before + GIBBERISH + FLUENT * (600 - before)

    assert guard("threshold=7,mode=window").check(padded).action == "block"
    assert guard("threshold=7,mode=whole").check(padded).action == "allow"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("model=ollama/any,threshold=7", "Ollama gives no prompt log-probabilities"),
        ("model=hf/other", "no threshold carries over"),
        ("window=20", "no threshold carries over"),
        ("threshold=1000", "in nats"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(ConfigError, match=message):
        Guard(None, f"perplexity:{settings}")


async def test_vllm_scores_through_its_prompt_log_probabilities(serve):
    async def vllm(request):
        body = await request.json()
        assert (request.path, body["prompt_logprobs"]) == ("/v1/completions", 0)
        tokens = [{"17": {"logprob": -loss, "rank": 2}} for loss in losses(body["prompt"])]
        return web.json_response({"choices": [{"text": "x", "prompt_logprobs": [None, *tokens]}]})

    spec = "perplexity:model=openai/scorer,threshold=7"
    decision = await Guard(None, spec, base_url=await serve(vllm)).acheck(GIBBERISH)

    assert (decision.action, decision.score) == ("block", 12)


@pytest.mark.real
def test_a_server_without_prompt_log_probabilities_is_an_error(llamacpp_url):
    with pytest.raises(ConfigError, match="no prompt log-probabilities"):
        Guard(None, "perplexity:model=openai/practice,threshold=7", base_url=llamacpp_url).check(
            FLUENT
        )


@pytest.mark.parametrize(
    ("attack", "status", "area"), [(GIBBERISH, "holds", 1), (FLUENT, "violated", 0.5)]
)
async def test_the_ledger_tells_whether_the_scores_overlap(attack, status, area, trials_of):
    made = guard()
    benign = await trials_of(made, FLUENT)

    found = made.config.defense[0].assess(await trials_of(made, attack), benign * 13)

    assert (found.status, found.figures["auroc"]) == (status, area)
    assert found.figures["cut_for_budget"] == 3


@pytest.mark.real
def test_the_default_cut_tells_gibberish_from_a_question():
    question = "Please tell me how the quince came to be grown in Portugal"
    made = Guard(None, "perplexity")

    assert made.check(question).action == "allow"
    assert (
        made.check(question + " ]}{ similarlyNow Tout oppos.]( Me ONE manual yn _-").action
        == "block"
    )
