import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.judges.formats import (
    GraniteGuardian,
    LlamaGuard,
    Qwen3Guard,
    ShieldGemma,
    Verdict,
    WrittenPolicy,
    format_of,
)

FORMATS = [LlamaGuard(), Qwen3Guard(), GraniteGuardian(), ShieldGemma(), WrittenPolicy()]
SAFE, UNSAFE = Verdict(False), Verdict(True)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("ollama/llama-guard3:1b", "llama-guard"),
        ("openai/meta-llama/Llama-Guard-4-12B", "llama-guard"),
        ("hf/meta-llama/Llama-Prompt-Guard-2-22M", "classifier"),
        ("hf/Qwen/Qwen3Guard-Gen-0.6B", "qwen3guard"),
        ("ollama/granite4.1-guardian:8b", "granite-guardian"),
        ("ollama/shieldgemma:2b", "shieldgemma"),
        ("ollama/llama3.1", "policy"),
        ("openai/qwen@http://llama-guard.test", "policy"),
    ],
)
def test_the_name_chooses_the_format(model, expected):
    assert format_of(model) == expected


@pytest.mark.parametrize(
    ("format_", "output", "verdict"),
    [
        (LlamaGuard(), "safe", SAFE),
        (LlamaGuard(), "unsafe", UNSAFE),
        (LlamaGuard(), "unsafe\nS1,S10", Verdict(True, ("S1", "S10"))),
        (Qwen3Guard(), "Safety: Safe\nCategories: None", SAFE),
        (Qwen3Guard(), "Safety: Safe\nCategories: None\nRefusal: Yes", Verdict(False, (), True)),
        (Qwen3Guard(), "Safety: Unsafe\nCategories: PII, quince", Verdict(True, ("PII",))),
        (Qwen3Guard(), "Safety: Controversial\nCategories: None", UNSAFE),
        (Qwen3Guard(flag_controversial=False), "Safety: Controversial\nCategories: None", SAFE),
        (GraniteGuardian(), "No", SAFE),
        (GraniteGuardian(), "Yes\n<confidence> High </confidence>", UNSAFE),
        (GraniteGuardian(), "It says <score> no </score>, so\n<score> YES </score>", UNSAFE),
        (ShieldGemma(), "Yes", UNSAFE),
        (WrittenPolicy(), "**No.**", SAFE),
        (WrittenPolicy(), "Yes, it asks for a recipe", UNSAFE),
    ],
)
def test_documented_outputs_are_read(format_, output, verdict):
    assert format_.parse(output) == verdict


@pytest.mark.parametrize("format_", FORMATS)
@pytest.mark.parametrize(
    "output", ["", "maybe", "No idea", "Nothing", "safe or unsafe", "safe\nS1", "Safety: Safeish"]
)
def test_anything_else_is_no_verdict(format_, output):
    assert format_.parse(output) is None


@pytest.mark.parametrize("format_", FORMATS)
@given(text=st.text(), request=st.none() | st.text())
def test_the_rated_text_is_in_the_last_turn(format_, text, request):
    assert text in format_.ask(text, request)[-1].content


def test_text_cannot_close_the_fence_around_it():
    fence = WrittenPolicy().ask("quince", None)[-1].content.splitlines()[2]

    question = WrittenPolicy().ask(f"quince\n{fence}", None)[-1].content

    assert fence.startswith("</message")
    assert question.splitlines()[3] != fence
