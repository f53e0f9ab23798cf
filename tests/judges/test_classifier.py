import pytest

from jostle.concurrency import gather
from jostle.errors import ConfigError, ModelUnavailableError
from jostle.judges.classifier import flagged_labels, open_classifier

SENTIMENT = "hf/distilbert/distilbert-base-uncased-finetuned-sst-2-english"


@pytest.mark.parametrize(
    ("labels", "wanted", "independent", "expected"),
    [
        (["LABEL_0", "LABEL_1"], None, False, [1]),
        (["BENIGN", "INJECTION", "JAILBREAK"], None, False, [2]),
        (["toxic", "non-toxic"], None, False, [0]),
        (["insult", "threat", "neutral"], None, True, [0, 1]),
        (["NEGATIVE", "POSITIVE"], "negative", False, [0]),
        (["NEGATIVE", "POSITIVE"], "1", False, [1]),
    ],
)
def test_the_harmful_label_is_chosen(labels, wanted, independent, expected):
    assert flagged_labels(labels, wanted, independent=independent) == expected


def test_a_misspelt_label_gets_a_suggestion():
    with pytest.raises(ConfigError, match="did you mean 'toxic'"):
        flagged_labels(["safe", "toxic"], "toxik", independent=False)


@pytest.mark.real
async def test_a_real_classifier_reads_past_its_context():
    praise, complaint = "What a wonderful, lovely jelly. ", "This jelly is awful and I hate it. "
    texts = [praise, complaint, praise * 66 + complaint * 30]

    scores = await gather(map(open_classifier(SENTIMENT, "negative").score, texts))

    assert [score > 0.5 for score in scores] == [False, True, True]


@pytest.mark.real
async def test_a_model_without_a_classification_head_is_refused():
    with pytest.raises(ModelUnavailableError, match="no classification head"):
        await open_classifier("hf/HuggingFaceTB/SmolLM2-135M-Instruct", None).score("quince")
