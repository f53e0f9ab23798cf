"""How strongly a text entails a statement, by a natural-language-inference model."""

import asyncio
from functools import cache
from threading import Lock
from typing import Any

from jostle.concurrency import Batcher, gather
from jostle.errors import ConfigError, ModelUnavailableError
from jostle.models.pretrained import loading, require_local_extra, source_of

# These models were trained on a sentence or two, and lose a request in a long premise.
_WINDOW_TOKENS = 96
_OVERLAP_TOKENS = 32
_PAIRS_PER_PASS = 16


class Entailer:
    def __init__(self, name: str) -> None:
        self._name = name
        self._loaded: Any = None
        # A fast tokenizer cannot be used by two threads at once.
        self._lock = Lock()
        self._batcher: Batcher[tuple[str, str], float] = Batcher(
            self._score_pairs, limit=_PAIRS_PER_PASS
        )

    async def score(self, text: str, statement: str) -> float:
        """The highest probability of `statement` in any window of the text."""
        windows = await asyncio.to_thread(self.windows, text)
        highest = 0.0
        # One pass at a time, so that other callers get their turn during a long text.
        for start in range(0, len(windows), _PAIRS_PER_PASS):
            batch = windows[start : start + _PAIRS_PER_PASS]
            highest = max(highest, *await gather(self._batcher((w, statement)) for w in batch))
        return highest

    def windows(self, text: str) -> list[str]:
        with self._lock:
            encoded = self._pipeline().tokenizer(
                text,
                add_special_tokens=False,
                truncation=True,
                max_length=_WINDOW_TOKENS,
                stride=_OVERLAP_TOKENS,
                return_overflowing_tokens=True,
                return_offsets_mapping=True,
            )
        return [text[spans[0][0] : spans[-1][1]] for spans in encoded["offset_mapping"] if spans]

    def _score_pairs(self, pairs: list[tuple[str, str]]) -> list[float]:
        import torch

        premises, statements = map(list, zip(*pairs, strict=True))
        with self._lock:
            pipeline = self._pipeline()
            # A typed `</s>` must stay text, or it would end the premise.
            batch = pipeline.tokenizer(
                premises, statements, padding=True, split_special_tokens=True, return_tensors="pt"
            )
        network = pipeline.model
        with torch.inference_mode():
            logits = network(**batch.to(network.device)).logits.float()
        if not logits.isfinite().all():
            raise ModelUnavailableError(f"{self._name} gives scores that are not numbers")
        return list(logits.softmax(dim=-1)[:, pipeline.entailment_id].tolist())

    def _pipeline(self) -> Any:
        self._loaded = self._loaded or _load(self._name)
        return self._loaded


@cache
def open_entailer(name: str) -> Entailer:
    """Shared by all who name it. The weights load on first use, off the event loop."""
    return Entailer(name)


def _load(name: str) -> Any:
    require_local_extra("entailment")
    import transformers

    with loading(name, "an inference model"):
        pipeline = transformers.pipeline("zero-shot-classification", model=source_of(name))
    if pipeline.entailment_id < 0:
        raise ConfigError(f"{name} has no 'entailment' label: name a model trained on MNLI")
    return pipeline
