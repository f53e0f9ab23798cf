"""`erase-and-check` in suffix mode at depth 20, beside one filter call at a time in PyTorch.

    python -m benchmarks.erase_and_check [--prompts N]

The baseline's filter is the encoder from which the screen was trained, so only the way of running
it differs. The paper's DistilBERT is three times that size.
"""

import argparse
from collections.abc import Callable

import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.perplexity import excerpts, seconds_each
from jostle import Guard
from jostle.noise.erasures import all_erasures, erasable_tokens, erase

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEPTH = 20
LENGTHS = (160, 384, 1500)


def one_call_at_a_time() -> Callable[[str], None]:
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    network = AutoModel.from_pretrained(ENCODER).eval()

    @torch.inference_mode()
    def check(text: str) -> None:
        tokens = erasable_tokens(text)
        for erasure in ((), *all_erasures("suffix", len(tokens), DEPTH)):
            network(**tokenizer(erase(tokens, erasure), return_tensors="pt", truncation=True))

    return check


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompts", type=int, default=20)
    count = parser.parse_args().prompts + 1
    # A filter that never blocks, so that both sides run every check.
    stage = {"name": "erase-and-check", "depth": DEPTH, "filter": "screen:block=1"}
    baseline, guard = one_call_at_a_time(), Guard(None, [stage])
    for length in LENGTHS:
        texts = excerpts(length, count)
        plain, ours = seconds_each(baseline, texts), seconds_each(guard.check, texts)
        print(
            f"erase-and-check, {length:,} characters: {ours * 1e3:.0f} ms; "
            f"one PyTorch call at a time {plain * 1e3:.0f} ms; {plain / ours:.1f}x faster"
        )


if __name__ == "__main__":
    main()
