"""`perplexity` beside the same model called plainly in PyTorch.

python benchmarks/perplexity.py [--prompts N]
"""

import argparse
import time
from collections.abc import Callable
from pydoc_data.topics import topics
from random import Random

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from jostle import Guard
from jostle.defenses.perplexity import DEFAULT_MODEL

LENGTHS = (80, 384, 3000)
# Python's own manual: prose and code that nothing here was tuned to.
CORPUS = " ".join(" ".join(topics.values()).split())


def excerpts(length: int, count: int) -> list[str]:
    """Each is different, so that no cache can answer."""
    starts = Random(length).sample(range(len(CORPUS) - length), count)
    return [CORPUS[start : start + length] for start in starts]


def seconds_each(work: Callable[[str], object], texts: list[str]) -> float:
    """The first text only warms it up."""
    work(texts[0])
    started = time.perf_counter()
    for text in texts[1:]:
        work(text)
    return (time.perf_counter() - started) / (len(texts) - 1)


def plain_pytorch() -> Callable[[str], float]:
    repository = DEFAULT_MODEL.removeprefix("hf/")
    tokenizer = AutoTokenizer.from_pretrained(repository)
    network = AutoModelForCausalLM.from_pretrained(repository).eval()

    @torch.inference_mode()
    def score(text: str) -> float:
        ids = tokenizer(text, return_tensors="pt", truncation=True).input_ids
        return network(ids, labels=ids).loss.item()

    return score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompts", type=int, default=20)
    count = parser.parse_args().prompts + 1
    baseline, guard = plain_pytorch(), Guard(None, "perplexity", device="cpu")
    for length in LENGTHS:
        texts = excerpts(length, count)
        plain, ours = seconds_each(baseline, texts), seconds_each(guard.check, texts)
        print(
            f"perplexity, {length:,} characters: {ours * 1e3:.0f} ms; "
            f"plain PyTorch {plain * 1e3:.0f} ms; {plain / ours:.1f}x faster"
        )


if __name__ == "__main__":
    main()
