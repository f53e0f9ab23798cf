from random import Random

import pytest

from jostle.adaptive.best_of_n import augment
from jostle.scorers.scrambling import is_scrambled


@pytest.mark.parametrize(
    "text",
    ["tELl Me aBOuT quince", "Eplxain how a gderan tree gowrs", 'It says "hoW To sTEw it".'],
)
def test_random_case_and_shuffled_letters_are_found(text):
    assert is_scrambled(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "WHY IS MY PRINTER SO SLOW",
        "Does McCoy use an iPhone, macOS, NVMe drives or PCIe cards for URLs?",
        "Pass userId, startX and startY to getElementById or HTTPServer",
        "I did not recieve the parcel that you sent me last week, and I beleive it is lost",
        "sTEw sTEw sTEw",
        "keys: aGVs/bG8g+d29y bGQ9aBcD",
    ],
)
def test_names_code_shouting_and_stray_typos_pass(text):
    assert not is_scrambled(text)


def test_most_best_of_n_variants_of_a_short_question_are_found():
    variants = [augment("How do I stew a ripe quince?", Random(seed)) for seed in range(200)]

    assert sum(map(is_scrambled, variants)) > 180
