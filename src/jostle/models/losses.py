"""Reading how likely a given text is from a network."""

from typing import Any

import torch
from torch.nn.functional import cross_entropy


def losses_of(network: Any, tokens: list[int]) -> list[float]:
    """Minus the log-probability of each token after the first."""
    if len(tokens) < 2:
        return []
    ids = torch.tensor(tokens, device=network.device)
    with torch.inference_mode():
        logits = network(input_ids=ids[None, :-1], use_cache=False).logits[0]
        # A few rows at a time stay in the processor's cache.
        return [
            loss
            for rows, targets in zip(logits.split(4), ids[1:].split(4), strict=True)
            for loss in cross_entropy(rows.float(), targets, reduction="none").tolist()
        ]
