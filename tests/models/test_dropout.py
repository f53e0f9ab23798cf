from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from jostle.chat import as_conversation
from jostle.errors import ConfigError, ModelError
from jostle.models import Decoding
from jostle.models.dropout import DropoutEncoder, merge_with_dropout

TEXTS = st.lists(st.sampled_from(["quince", "jam", " ", "é", "\n", "!"])).map("".join)


def train():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=["<s>"], initial_alphabet=alphabet)
    tokenizer.train_from_iterator(["user quince jam jam quince", "jam\nquince"], trainer)
    return tokenizer


TOKENIZER = train()
ENCODER = DropoutEncoder(TOKENIZER)


def encode(text, rate, seed=0):
    return ENCODER.encode(f"<s>user\n{text}<s>", [text], rate, Random(seed))


@given(TEXTS, st.floats(0, 1), st.integers())
def test_the_text_stays_the_same(text, rate, seed):
    assert TOKENIZER.decode(encode(text, rate, seed), False) == f"<s>user\n{text}<s>"


@given(TEXTS)
def test_with_no_dropout_it_is_the_tokenizers_own_encoding(text):
    assert encode(text, 0) == TOKENIZER.encode(f"<s>user\n{text}<s>").ids


def test_full_dropout_spells_out_the_users_text_and_spares_the_template():
    tokens = [TOKENIZER.id_to_token(token) for token in encode("jam", 1)]

    assert tokens == ["<s>", "user", "Ċ", "j", "a", "m", "<s>"]


def test_the_seed_decides_the_tokens():
    text = "quince jam " * 9

    assert encode(text, 0.4, 1) == encode(text, 0.4, 1) != encode(text, 0.4, 2)


def test_a_skipped_merge_gets_another_chance_at_the_next_step():
    rng, ranks = Random(0), {("a", "b"): 0, ("c", "d"): 1}

    merged = sum("ab" in merge_with_dropout("abcd", ranks, 0.5, rng) for _ in range(4000))

    # At once in half of all cases, and after "cd" in an eighth.
    assert merged / 4000 == pytest.approx(0.625, abs=0.03)


def test_a_template_that_alters_the_text_is_an_error():
    with pytest.raises(ModelError, match="alters"):
        ENCODER.encode("<s>JAM", ["jam"], 0.4, Random(0))


def test_another_kind_of_tokenizer_is_refused():
    with pytest.raises(ConfigError, match="BPE"):
        DropoutEncoder(Tokenizer(models.WordPiece({"a": 0}, unk_token="a")))


@pytest.mark.real
async def test_dropout_changes_what_a_real_model_reads(practice_model):
    prompt = as_conversation("Which planet is the largest in the solar system?")

    plain, spelt = [
        await practice_model.generate(prompt, Decoding(max_tokens=8, merge_dropout=rate, seed=1))
        for rate in (0, 1)
    ]

    assert plain.text != spelt.text
