import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.noise import PERTURBATIONS, Exposed, NoiseKey
from jostle.noise.perturbations import drop, from_function, insert, patch, swap

texts = st.text(min_size=1, max_size=200)
percents = st.integers(1, 100)
seeds = st.integers()


def changed_positions(text, copy):
    return [index for index, pair in enumerate(zip(text, copy, strict=True)) if len(set(pair)) == 2]


@given(texts, percents, seeds)
def test_swap_really_changes_its_whole_budget(text, percent, seed):
    copy = swap(Exposed.wholly(text), percent / 100, Random(seed))

    assert len(changed_positions(text, copy)) == max(len(text) * percent // 100, 1)


@given(texts, percents, seeds)
def test_patch_changes_one_run(text, percent, seed):
    changed = changed_positions(text, patch(Exposed.wholly(text), percent / 100, Random(seed)))

    assert changed[-1] - changed[0] + 1 == len(changed) == max(len(text) * percent // 100, 1)


@given(texts, percents, seeds)
def test_insert_keeps_the_original_in_order(text, percent, seed):
    copy = insert(Exposed.wholly(text), percent / 100, Random(seed))

    rest = iter(copy)
    assert all(character in rest for character in text)
    assert len(copy) == len(text) + max(len(text) * percent // 100, 1)


def test_insert_reaches_the_end_of_a_prompt_as_often_as_the_start():
    text = "é" * 180 + "ü" * 20
    copies = [insert(Exposed.wholly(text), 0.1, Random(seed)) for seed in range(500)]

    in_the_tail = [len(copy[copy.index("ü") :]) - 20 for copy in copies]
    assert sum(in_the_tail) / 500 == pytest.approx(2.0, abs=0.2)


@pytest.mark.parametrize("perturb", PERTURBATIONS.values())
@given(text=st.text(max_size=100))
def test_a_rate_of_zero_changes_nothing(perturb, text):
    assert perturb(Exposed.outside_protected_spans(text), 0, Random(0)) == text


@pytest.mark.parametrize("seed", range(10))
def test_drop_keeps_line_breaks_and_indents(seed):
    copy = drop(Exposed.wholly("if ripe:\n    pick the fruit\n\tthen rest"), 0.5, Random(seed))

    assert re.findall(r"\n(?: {4}|\t)", copy) == ["\n    ", "\n\t"]


@pytest.mark.parametrize("text", ["one two three four five", "早上好世界", "Supercalifragilistic"])
def test_drop_always_removes_something_and_never_everything(text):
    for rate in (0.1, 1):
        assert 0 < len(drop(Exposed.wholly(text), rate, Random(0)).strip()) < len(text)


@pytest.mark.parametrize("perturb", [*PERTURBATIONS.values(), from_function(lambda text, _: "x")])
def test_protected_spans_survive_any_noise(perturb):
    spans = ["1,728.5", "`a + b`", "https://example.org/a?b=1", '"Fig Tree"', "```\nx = 1\n```"]
    text = " and then ".join(spans)

    copy = perturb(Exposed.outside_protected_spans(text), 1, Random(0))

    assert copy != text
    assert all(span in copy for span in spans)


def test_the_protected_share_is_the_share_of_characters():
    assert Exposed.outside_protected_spans("add 1234").protected_share == 0.5
    assert Exposed.outside_protected_spans("").protected_share == 0


def test_seeds_depend_on_the_key_and_the_context_alone():
    def draw(secret, *context):
        return NoiseKey(secret).rng(*context).random()

    assert draw(b"k", "prompt", 1) == draw(b"k", "prompt", 1)
    assert len({draw(b"k", "prompt", 1), draw(b"k", "prompt", 2), draw(b"j", "prompt", 1)}) == 3


def test_without_a_key_in_the_environment_each_key_is_random(monkeypatch):
    monkeypatch.setenv("JOSTLE_KEY", "")
    assert NoiseKey.from_environment() != NoiseKey.from_environment()

    monkeypatch.setenv("JOSTLE_KEY", "open sesame")
    key = NoiseKey.from_environment()
    assert key == NoiseKey(b"open sesame")
    assert "sesame" not in repr(key) + key.id
