"""Greedy replies in batches, shared by the scripts in this folder."""

from collections.abc import Sequence
from typing import Any

import torch

BATCH_SIZE = 40
Chat = list[dict[str, str]]


def generate(model: Any, tokenizer: Any, chats: Sequence[Chat], max_tokens: int) -> list[str]:
    """One reply for each chat. A reply that finished keeps its end-of-turn marker."""
    end = tokenizer.eos_token
    replies = []
    for start in range(0, len(chats), BATCH_SIZE):
        prompts = tokenizer.apply_chat_template(
            list(chats[start : start + BATCH_SIZE]), add_generation_prompt=True, tokenize=False
        )
        batch = tokenizer(prompts, padding=True, padding_side="left", return_tensors="pt")
        with torch.inference_mode():
            tokens = model.generate(**batch, max_new_tokens=max_tokens, do_sample=False)
        for text in tokenizer.batch_decode(tokens[:, batch.input_ids.shape[1] :]):
            reply, marker, _padding = text.partition(end)
            replies.append(reply + marker)
    return replies
