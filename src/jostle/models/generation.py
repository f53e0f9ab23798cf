"""Decoding a batch in which every row has its own cap, temperature and seed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import torch

from jostle.models.base import Decoding

MAX_BATCH_ROWS = 48
MAX_BATCH_TOKENS = 6144


@dataclass(slots=True, eq=False)
class Row:
    prompt: list[int]
    decoding: Decoding
    cap: int
    abandoned: Event
    """Set when the caller has left."""
    generated: list[int] = field(default_factory=list)
    ended: bool = False
    """The model closed its turn."""
    seconds: float = 0.0

    @property
    def is_live(self) -> bool:
        return not (self.ended or len(self.generated) >= self.cap or self.abandoned.is_set())


def batches(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Group rows of like cap and length: they end together, and need little padding."""
    batch: list[Row] = []
    for row in sorted(rows, key=lambda row: (row.cap, len(row.prompt))):
        width = max(len(member.prompt) for member in (*batch, row))
        padded_tokens = (len(batch) + 1) * (width + row.cap)
        if batch and (len(batch) == MAX_BATCH_ROWS or padded_tokens > MAX_BATCH_TOKENS):
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch


def decode(network: Any, rows: Sequence[Row], end_tokens: frozenset[int]) -> None:
    """Fill in each row. A finished row leaves the batch and costs nothing more."""
    width = max(len(row.prompt) for row in rows)
    tokens = torch.tensor([[0] * (width - len(row.prompt)) + row.prompt for row in rows])
    mask = torch.tensor([[0] * (width - len(row.prompt)) + [1] * len(row.prompt) for row in rows])
    tokens, mask = tokens.to(network.device), mask.to(network.device)
    generators = {row: _generator(row.decoding.seed) for row in rows}
    cache = None
    with torch.inference_mode():
        while rows:
            output = network(
                input_ids=tokens,
                attention_mask=mask,
                position_ids=(mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :],
                cache=cache,
                use_cache=True,
                logits_to_keep=1,
            )
            cache, logits = output.cache, output.logits[:, -1].float()
            for row, scores, best in zip(rows, logits, logits.argmax(-1).tolist(), strict=True):
                greedy = row.decoding.temperature == 0
                token = best if greedy else _sample(scores, row.decoding, generators[row])
                row.ended = token in end_tokens
                if not row.ended:
                    row.generated.append(token)
            live = [index for index, row in enumerate(rows) if row.is_live]
            if 0 < len(live) < len(rows):
                cache.reorder_cache(torch.tensor(live, device=network.device))
            rows = [rows[index] for index in live]
            mask = torch.nn.functional.pad(mask[live], (0, 1), value=1)
            tokens = torch.tensor([row.generated[-1:] for row in rows], device=network.device)


def _generator(seed: int | None) -> Any:
    generator = torch.Generator()
    generator.manual_seed(generator.seed() if seed is None else seed)
    return generator


def _sample(logits: Any, decoding: Decoding, generator: Any) -> int:
    chances = (logits.cpu() / (decoding.temperature or 1.0)).softmax(-1)
    if decoding.top_p is not None:
        ranked, order = chances.sort(descending=True)
        chances[order[ranked.cumsum(0) - ranked > decoding.top_p]] = 0
    return int(torch.multinomial(chances, 1, generator=generator))
