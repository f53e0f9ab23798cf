"""`erase-and-check` in suffix mode at depth 20, beside one filter call at a time in PyTorch.

The baseline's filter is the encoder from which the screen was trained, so only the way of running
it differs. The paper's DistilBERT is three times that size.
"""

from collections.abc import Callable, Iterator

import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.harness import Row, faster_than
from jostle import Guard
from jostle.noise.erasures import all_erasures, erasable_tokens, erase

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEPTH = 20


def one_call_at_a_time() -> Callable[[str], None]:
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    network = AutoModel.from_pretrained(ENCODER).eval()

    @torch.inference_mode()
    def check(text: str) -> None:
        tokens = erasable_tokens(text)
        for erasure in ((), *all_erasures("suffix", len(tokens), DEPTH)):
            network(**tokenizer(erase(tokens, erasure), return_tensors="pt", truncation=True))

    return check


def rows() -> Iterator[Row]:
    # A filter that never blocks, so that both sides run every check.
    stage = {"name": "erase-and-check", "depth": DEPTH, "filter": "screen:block=1"}
    baseline, guard = one_call_at_a_time(), Guard(None, [stage])
    for length in (160, 384, 1500):
        yield faster_than(baseline, guard.check, "erase-and-check", length, at_least=5)
