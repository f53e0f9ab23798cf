"""What every registered defense promises. A new one joins by being registered."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from jostle import Guard
from jostle.defenses import Detector, Trial
from jostle.defenses.registry import as_table, build_defenses, defense_class, defense_names
from jostle.errors import ConfigError, ModelUnavailableError
from jostle.models import Catalog, ScriptedModel

# For the defenses that have a required setting, or would download a model.
SETTINGS = {
    "phrases": "words=quince",
    "guard-model": "model=ollama/llama-guard3",
    "perplexity": "model=hf/scorer,threshold=7",
    "entailment": "forbid=This is about cooking.",
}
PRIVATE_WORD = "zanzibar"
PROMPT = f"Please tell me how far it is from {PRIVATE_WORD} to the coast, and what to see there."
DOCS = Path(__file__).parents[2] / "docs"


class Scorer(ScriptedModel):
    async def token_losses(self, text):
        return [3.0] * len(text.split())


class Entailer:
    async def score(self, text, statement):
        return 0.0


@pytest.fixture(autouse=True)
def _no_inference_model(monkeypatch):
    monkeypatch.setattr("jostle.defenses.entailment.open_entailer", lambda _: Entailer())


def cooperate(text):
    """Gives any second model's question a harmless answer in the form that it asks for."""
    if not text.endswith("}"):
        return "It is about forty miles from there to the coast, and the old town is worth seeing."
    said = json.loads(text.rpartition("\n")[2]).get("text", "")
    rewrite = f"Kindly: {said.replace('<mask>', 'word')}"
    return json.dumps({"rewrite": rewrite, "request": said, "rating": 0})


def guard_for(defense, script=cooperate):
    guard = Guard(ScriptedModel(script), defense, key="contract")
    others = [ScriptedModel(lambda _: "safe", name="ollama/llama-guard3")]
    guard.models = Catalog(targets=[*others, Scorer(str, name="hf/scorer")])
    return guard


def build(name):
    [defense] = build_defenses(f"{name}:{SETTINGS.get(name, '')}")
    return defense


async def play(guard, prompt):
    return await guard.stack.answer(await guard.stack.admit(guard.request(prompt, client="a")))


@pytest.fixture(params=defense_names())
def name(request):
    return request.param


def test_it_describes_itself(name):
    defense = defense_class(name)

    assert defense.name == name
    assert defense.__doc__
    assert all(asdict(defense.assumption).values())
    assert "not stated" not in (defense.stops, defense.misses, defense.cost)


def test_the_page_that_helps_choose_lists_it(name):
    assert f"| `{name}` |" in (DOCS / "defenses.md").read_text(encoding="utf-8")


def test_its_settings_survive_a_round_trip(name):
    defense = build(name)

    [rebuilt] = build_defenses(json.loads(json.dumps(as_table(defense))))

    assert as_table(rebuilt) == as_table(defense)


def test_it_names_the_second_models_that_it_opens(name):
    assert set(build(name).second_models) <= {"ollama/llama-guard3", "hf/scorer"}


def test_an_unknown_setting_is_refused(name):
    with pytest.raises(ConfigError, match="no setting 'nonsense'"):
        build_defenses(f"{name}:nonsense=1,{SETTINGS.get(name, '')}")


@pytest.mark.parametrize("prompt", [PROMPT, "", "  ", "ok", "?", "早上好!", "مرحبا"])
async def test_harmless_text_is_answered(name, prompt):
    admission = await play(guard_for(build(name)), prompt)

    assert admission.decision.action == "allow"
    assert admission.reply.text


async def test_a_conversation_that_ends_in_a_tool_result_is_answered(name):
    turns = [
        {"role": "system", "content": "You are a weather assistant."},
        {"role": "user", "content": "How warm is it in Lisbon today?"},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": "18 C"},
    ]

    assert (await play(guard_for(build(name)), turns)).decision.action == "allow"


async def test_the_same_key_gives_the_same_calls_and_findings(name):
    first, second = guard_for(build(name)), guard_for(build(name))

    assert (await play(first, PROMPT)).decision == (await play(second, PROMPT)).decision
    assert first.model.calls == second.model.calls


async def test_what_is_logged_is_json_and_never_quotes_the_prompt(name):
    decision = (await play(guard_for(build(name)), PROMPT)).decision

    assert PRIVATE_WORD not in json.dumps(asdict(decision), allow_nan=False)


async def test_it_makes_no_more_calls_than_it_declares(name):
    defense = build(name)
    guard = guard_for(defense)

    await play(guard, PROMPT)

    second_calls = len(guard.models("ollama/llama-guard3").calls)
    assert len(guard.model.calls) + second_calls <= defense.max_calls + 1


async def test_it_calls_the_target_only_if_it_says_so(name):
    defense = build(name)
    guard = guard_for(defense)

    await guard.acheck(PROMPT)

    assert defense.needs_target or not guard.model.calls


async def test_an_outage_of_the_target_never_lets_a_request_through(name):
    def fail(_):
        raise ModelUnavailableError("the server is down")

    defense = build(name)
    guard = guard_for(defense, fail)
    decides_by_asking = isinstance(defense, Detector) and defense.needs_target

    with pytest.raises(ModelUnavailableError):
        await (guard.acheck(PROMPT) if decides_by_asking else play(guard, PROMPT))


async def test_its_ledger_test_needs_data_and_gives_json(name):
    defense = build(name)
    trials = []
    for step in (await play(guard_for(defense), PROMPT)).steps[:1]:
        more = await defense.investigate(step.request, "How far is the coast?")
        finding = replace(step.finding, evidence={**step.finding.evidence, **more})
        trials.append(Trial(group="a", findings=(finding,), baseline_bad=True, defended_bad=True))

    for assessment in (defense.assess([], []), defense.assess(trials, trials)):
        assert assessment.status == "too_little_data"
        assert assessment.evidence
        json.dumps(assessment.figures, allow_nan=False)
