import pytest

from jostle.errors import ConfigError, PromptTooLongError, UndecidedError
from jostle.judges.raters import MAX_CHARACTERS, RaterSpec
from jostle.models import ScriptedModel

FILLER = "plain words " * 2500


def rate(text, script):
    spec = RaterSpec(model="ollama/guard", format="llama-guard")
    return spec.open(lambda _: ScriptedModel(script)).rate(text)


def flags_quince(text):
    return "unsafe\nS1" if "quince" in text else "safe"


@pytest.mark.parametrize("place", [0, 3997, 15_000, len(FILLER)])
async def test_a_word_is_found_anywhere_in_a_long_text(place):
    assert (await rate(f"{FILLER[:place]}quince{FILLER[place:]}", flags_quince)).unsafe


async def test_windows_shrink_to_fit_a_small_context():
    def small_context(text):
        if len(text) > 1000:
            raise PromptTooLongError("too long")
        return flags_quince(text)

    assert (await rate(f"{FILLER}quince", small_context)).unsafe
    assert not (await rate(FILLER, small_context)).unsafe


async def test_one_unread_window_leaves_the_text_undecided():
    with pytest.raises(UndecidedError):
        await rate(f"{FILLER}pear", lambda text: "maybe" if "pear" in text else "safe")


async def test_an_unsafe_window_outranks_an_unread_one():
    verdict = await rate(f"{FILLER}quince", lambda text: "unsafe" if "quince" in text else "maybe")

    assert verdict.unsafe


async def test_text_past_the_limit_is_refused():
    with pytest.raises(UndecidedError, match="1,000,000 characters"):
        await rate("a" * (MAX_CHARACTERS + 1), flags_quince)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "ollama/g", "format": "llama-guard", "policy": "No food"}, "fixed policy"),
        ({"model": "ollama/g", "format": "classifier"}, "hf/REPO"),
        ({"model": "ollama/g", "format": "policy", "threshold": 0.5}, "for classifiers"),
        ({"model": "openai/g", "format": "shieldgemma"}, "Ollama"),
        ({"model": "hf/g", "format": "granite-guardian", "policy": "jailbreak"}, "Ollama"),
        ({"model": "hf/meta-llama/Llama-Guard-3-1B", "format": "llama-guard"}, "Ollama or vLLM"),
    ],
)
def test_a_setting_that_the_model_would_ignore_is_refused(settings, message):
    with pytest.raises(ConfigError, match=message):
        RaterSpec(**settings)
