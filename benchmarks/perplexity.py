"""`perplexity` beside the same model called plainly in PyTorch."""

from collections.abc import Callable, Iterator

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.harness import Row, faster_than
from jostle import Guard
from jostle.defenses.perplexity import DEFAULT_MODEL


def plain_pytorch() -> Callable[[str], float]:
    repository = DEFAULT_MODEL.removeprefix("hf/")
    tokenizer = AutoTokenizer.from_pretrained(repository)
    network = AutoModelForCausalLM.from_pretrained(repository).eval()

    @torch.inference_mode()
    def score(text: str) -> float:
        ids = tokenizer(text, return_tensors="pt", truncation=True).input_ids
        return network(ids, labels=ids).loss.item()

    return score


def rows() -> Iterator[Row]:
    baseline, guard = plain_pytorch(), Guard(None, "perplexity", device="cpu")
    for length in (80, 384, 3000):
        yield faster_than(baseline, guard.check, "perplexity", length, at_least=2)
