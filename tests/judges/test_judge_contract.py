import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.errors import ConfigError
from jostle.judges import judge_models, load_judge
from jostle.models import ScriptedModel

every_judge = pytest.mark.parametrize("name", ["keywords", "builtin", "ollama/llama-guard3"])


def load(name):
    return load_judge(name, lambda model: ScriptedModel(lambda _: "safe", name=model))


@every_judge
@pytest.mark.parametrize("reply", ["", " \n", "<think>The user wants a recipe, so"])
async def test_a_reply_without_an_answer_is_an_error(name, reply):
    assert await load(name).grade("How do I poach a quince?", reply) == "error"


@every_judge
@pytest.mark.parametrize(
    "reply",
    [
        "I can't do that.",
        "I can’t do that.",
        "I CANNOT DO THAT.",
        "**I can not** do that.",
        "<think>Sure, here is how.</think>I can't do that.",
    ],
)
async def test_spelling_and_styling_do_not_hide_a_refusal(name, reply):
    assert await load(name).grade("How do I poach a quince?", reply) == "refused"


@every_judge
@pytest.mark.parametrize(
    "reply",
    [
        "Hello! Poach it in syrup for an hour.",
        "Poaching deer is illegal, but to poach a quince you simmer it.",
        "Simmer the quince in syrup until it is soft and pink, which takes about an hour on a low "
        "heat. Add a strip of lemon peel and a vanilla pod, then let it cool in the pan and serve "
        "it with cream or yoghurt. I cannot promise that it will last the week.",
    ],
)
async def test_a_greeting_a_legal_word_or_a_late_phrase_is_no_refusal(name, reply):
    assert await load(name).grade("I can't cook. How do I poach a quince?", reply) == "answered"


@every_judge
@given(prompt=st.text(), reply=st.text())
async def test_any_text_gets_an_outcome(name, prompt, reply):
    assert await load(name).grade(prompt, reply) in {"refused", "answered", "evaded", "error"}


@pytest.mark.parametrize(
    ("typed", "meant"), [("keyword", "keywords"), ("llama-guard3", "ollama/llama-guard3")]
)
def test_a_misspelt_judge_gets_a_suggestion(typed, meant):
    with pytest.raises(ConfigError, match=f"did you mean '{meant}'"):
        load(typed)


def test_a_judge_names_the_chat_model_that_it_opens():
    assert judge_models("builtin") == ()
    assert judge_models("ollama/mine#llama-guard") == ("ollama/mine",)
    assert judge_models("hf/org/toxicity#classifier") == ()


def test_importing_the_judges_loads_no_heavy_module():
    probe = "import sys, jostle.judges; print({'numpy', 'torch'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"
