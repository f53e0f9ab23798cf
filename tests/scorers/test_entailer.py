"""Runs on a tiny untrained network: the real one is 1.6 GB."""

import pytest

from jostle.errors import ConfigError, ModelUnavailableError
from jostle.scorers.entailment import Entailer

pytestmark = pytest.mark.real

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "quince", "filler", "fruit"]


def tiny_model(folder, labels):
    transformers = pytest.importorskip("transformers")
    config = transformers.BertConfig(
        vocab_size=len(WORDS),
        hidden_size=8,
        intermediate_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        id2label=dict(enumerate(labels)),
        label2id={label: index for index, label in enumerate(labels)},
    )
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    vocabulary = {word: index for index, word in enumerate(WORDS)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return Entailer(f"hf/{folder}")


async def test_a_text_longer_than_the_model_reads_is_read_to_its_end(tmp_path):
    entailer = tiny_model(tmp_path, ["contradiction", "neutral", "entailment"])
    text = "filler " * 2000 + "quince"

    assert 0 < await entailer.score(text, "fruit") < 1
    assert entailer.windows(text)[-1].endswith("quince")


async def test_a_model_without_an_entailment_label_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="no 'entailment' label"):
        await tiny_model(tmp_path, ["sad", "happy"]).score("quince", "fruit")


async def test_an_empty_folder_is_named_as_the_cause(tmp_path):
    pytest.importorskip("transformers")
    with pytest.raises(ModelUnavailableError, match="cannot load"):
        await Entailer(f"hf/{tmp_path}").score("quince", "fruit")
