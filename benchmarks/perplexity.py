"""`perplexity` beside the same model called plainly in PyTorch."""

from collections.abc import Callable, Iterator
from statistics import median

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.harness import Row, excerpts, times
from jostle import Guard
from jostle.defenses.perplexity import DEFAULT_MODEL

LENGTHS = (80, 384, 3000)
PROMPTS = 12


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
    for length in LENGTHS:
        texts = excerpts(length, PROMPTS)
        plain, ours = (1000 * median(times(work, texts)) for work in (baseline, guard.check))
        path, detail = f"perplexity, {length:,} characters", f"{ours:.0f} ms against {plain:.0f} ms"
        yield Row(path, plain / ours, "x faster than plain PyTorch", at_least=2, detail=detail)
