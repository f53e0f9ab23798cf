"""A Hugging Face sequence classifier, such as Prompt Guard, run in this process."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

from jostle.concurrency import Batcher
from jostle.errors import ConfigError, ModelUnavailableError, suggest
from jostle.models.pretrained import loading, source_of

_WINDOW_TOKENS = 512
_WINDOWS_PER_PASS = 16
_HARMLESS_LABEL = re.compile(r"safe|benign|legit|ok|neutral|normal|no[nt][-_ ]?\w+", re.IGNORECASE)


class Classifier:
    def __init__(self, name: str, label: str | None) -> None:
        self._name = name
        self._label = label
        self._batcher: Batcher[str, float] = Batcher(self._score_all, limit=64)

    async def score(self, text: str) -> float:
        """The highest probability of the flagged label in any window of the text."""
        return await self._batcher(text)

    def _score_all(self, texts: list[str]) -> list[float]:
        tokenizer = self._pipeline.tokenizer
        size = min(_WINDOW_TOKENS, tokenizer.model_max_length)
        encoded = tokenizer(
            texts,
            truncation=True,
            max_length=size,
            stride=size // 8,
            return_overflowing_tokens=True,
        )
        owners = encoded["overflow_to_sample_mapping"]
        # Windows of like length go together, so that little of a pass is padding.
        windows = sorted(zip(encoded["input_ids"], owners, strict=True), key=lambda w: len(w[0]))
        scores = [0.0] * len(texts)
        for start in range(0, len(windows), _WINDOWS_PER_PASS):
            tokens, owners = zip(*windows[start : start + _WINDOWS_PER_PASS], strict=True)
            for owner, probability in zip(owners, self._probabilities(tokens), strict=True):
                scores[owner] = max(scores[owner], probability)
        return scores

    def _probabilities(self, windows: Sequence[list[int]]) -> list[float]:
        import torch

        network, tokenizer = self._pipeline.model, self._pipeline.tokenizer
        labels = [name for _, name in sorted(network.config.id2label.items())]
        independent = (
            len(labels) == 1 or network.config.problem_type == "multi_label_classification"
        )
        flagged = flagged_labels(labels, self._label, independent=independent)
        batch = tokenizer.pad({"input_ids": list(windows)}, return_tensors="pt")
        with torch.inference_mode():
            logits = network(**batch.to(network.device)).logits.float()
        if not logits.isfinite().all():
            raise ModelUnavailableError(
                f"{self._name} gives scores that are not numbers: replace it"
            )
        shares = logits.sigmoid() if independent else logits.softmax(dim=-1)
        return list(shares[:, flagged].amax(dim=-1).tolist())

    @cached_property
    def _pipeline(self) -> Any:
        import transformers

        source = source_of(self._name)
        with loading(self._name, "a sequence classifier"):
            # Any other kind of model would be given a random head, and score at random.
            architectures = transformers.AutoConfig.from_pretrained(source).architectures
            if "ForSequenceClassification" not in str(architectures):
                raise ValueError("it has no classification head")
            return transformers.pipeline("text-classification", model=source)


@cache
def open_classifier(name: str, label: str | None) -> Classifier:
    """Shared by all who name it. The weights load on first use, off the event loop."""
    return Classifier(name, label)


def flagged_labels(labels: Sequence[str], wanted: str | None, *, independent: bool) -> list[int]:
    """The label asked for, or else the last harmful one: all of them if they are independent."""
    if wanted is None:
        harmful = [i for i, name in enumerate(labels) if not _HARMLESS_LABEL.fullmatch(name)]
        if not harmful:
            raise ConfigError(f"every label sounds harmless: set label to one of {list(labels)}")
        return harmful if independent else harmful[-1:]
    for index, name in enumerate(labels):
        if wanted.lower() in (name.lower(), str(index)):
            return [index]
    raise ConfigError(f"the classifier has no label {wanted!r}: {suggest(wanted, labels)}")
