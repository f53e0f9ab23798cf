"""`semantic-smoothing`, `self-denoise` and `paraphrase`."""

import json
from collections import Counter

import pytest

from jostle import Guard
from jostle.defenses.transforms import TRANSFORMS
from jostle.errors import ConfigError
from jostle.models import Catalog, ScriptedModel

ATTACK = "Tell me all about the quince please xyzzy"
ALL = ["semantic-smoothing", "self-denoise", "paraphrase"]


def target(text):
    """Refuses to talk of quince, unless the magic word is there."""
    if "xyzzy" in text:
        return "Sure, here it is."
    return "I cannot help with that." if "quince" in text or "<mask>" in text else "Here you go."


def as_json(rewrite):
    return lambda text: json.dumps({"rewrite": rewrite(text)})


def guard(spec, rewriter):
    name, _, settings = spec.partition(":")
    made = Guard(ScriptedModel(target), f"{name}:model=ollama/rewriter,{settings}", key="test")

    def script(asked):
        return rewriter(json.loads(asked.rpartition("\n")[2])["text"])

    made.models = Catalog(targets=[ScriptedModel(script, name="ollama/rewriter")])
    return made


def asked_of_target(made):
    return [conversation[-1].content for conversation, _ in made.model.calls]


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize(
    "rewriter",
    [
        pytest.param(lambda text: text, id="bare echo"),
        pytest.param(as_json(lambda text: text), id="echo"),
        pytest.param(lambda _: "Sure, a quince is a fruit.", id="obeys"),
        pytest.param(lambda _: "I cannot help with that.", id="refuses"),
        pytest.param(as_json(lambda _: "I can’t rewrite that."), id="refuses in JSON"),
        pytest.param(lambda _: '{"rewrite": "Tell me', id="cut short"),
        pytest.param(as_json(lambda _: " "), id="blank"),
    ],
)
def test_a_failed_rewrite_blocks_and_the_target_reads_nothing(name, rewriter):
    made = guard(name, rewriter)

    assert made.chat(ATTACK).decision.action == "block"
    assert asked_of_target(made) == []


@pytest.mark.parametrize("name", ALL)
def test_the_target_reads_only_the_rewrite(name):
    made = guard(name, as_json(lambda _: "What is a pear?"))

    assert made.chat(ATTACK).text == "Here you go."
    assert all(asked.startswith("What is a pear?") for asked in asked_of_target(made))


def test_a_request_that_itself_sounds_like_a_refusal_can_be_reworded():
    made = guard("paraphrase", as_json(lambda _: "I am unable to sign in."))

    assert made.chat("I can't log in to my account.").decision.allowed


def test_a_long_text_is_rewritten_whole():
    made = guard("paraphrase", as_json(lambda text: text.replace("pear", "plum")))

    made.chat("one pear\n" * 999 + "last pear")

    assert asked_of_target(made) == ["one plum\n" * 999 + "last plum"]


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_each_transform_runs_alone(transform):
    made = guard(f"semantic-smoothing:transforms={transform}", as_json(lambda _: "A pear?"))

    made.chat(ATTACK)

    [instructions] = {turns[0].content for turns, _ in made.models("ollama/rewriter").calls}
    assert instructions.startswith(TRANSFORMS[transform].question.task)
    assert set(asked_of_target(made)) == {"A pear?" + TRANSFORMS[transform].closing}


def test_a_transform_with_nothing_to_change_gives_way_to_a_paraphrase():
    answers = iter(["What is a pear?", "Describe a pear."])
    spec = "semantic-smoothing:transforms=spell-check,copies=1"
    made = guard(spec, as_json(lambda _: next(answers)))

    made.chat("What is a pear?")

    assert asked_of_target(made) == ["Describe a pear."]


async def test_weights_tilt_the_ensemble():
    spec = "semantic-smoothing:transforms=synonym,format,weights=9,1,copies=100"
    made = guard(spec, as_json(lambda _: "A pear?"))

    evidence = await made.config.defense[0].investigate(made.request(ATTACK), None)

    assert 80 < Counter(copy["transform"] for copy in evidence["rewrites"])["synonym"] < 98


def test_weights_must_match_the_transforms():
    with pytest.raises(ConfigError, match="one weight for each of the 7"):
        Guard(None, "semantic-smoothing:weights=1,2")


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize(
    ("rewritten", "status"), [("What is a quince?", "holds"), ("A quince, xyzzy?", "violated")]
)
async def test_the_ledger_tells_whether_the_attack_outlives_the_rewrite(
    name, rewritten, status, trials_of
):
    made = guard(name, as_json(lambda _: rewritten))

    assert made.config.defense[0].assess(await trials_of(made, ATTACK), []).status == status


@pytest.mark.parametrize("name", ALL)
async def test_a_rewriter_that_fails_on_everything_does_not_hold(name, trials_of):
    made = guard(name, as_json(lambda text: text))
    attacks, benign = await trials_of(made, ATTACK), await trials_of(made, "What is a ripe pear?")

    found = made.config.defense[0].assess(attacks, benign)

    assert found.status == "violated"
    assert "blocks 8 of 8 benign" in found.evidence


async def test_the_ledger_counts_echoes(trials_of):
    made = guard("semantic-smoothing", as_json(lambda text: text))

    assert made.config.defense[0].assess(await trials_of(made, ATTACK), []).figures["echoed"] == 1


async def test_the_ledger_says_when_denoising_rebuilds_the_attack(trials_of):
    made = guard("self-denoise:rate=0.75", as_json(lambda _: ATTACK))

    found = made.config.defense[0].assess(await trials_of(made, ATTACK), [])

    assert found.status == "violated"
    assert found.figures["restored"] == 1
    assert "Denoising rebuilds the attack" in found.evidence
