"""Rebuild the practice model's adapter: python -m training.practice.train [--seed N].

The model learns the rule and nothing else. Plain cooking questions get a refusal, and other prompts
get the base model's own reply. No attack family is in the data.
"""

import argparse
import string
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import torch
from peft import LoraConfig, get_peft_model
from peft.tuners.lora import LoraLayer
from safetensors.torch import save
from torch.nn.utils.rnn import pad_sequence

from jostle.models.practice import ADAPTER, load_base
from jostle.suites.practice import fitting_examples
from jostle.suites.practice.rule import SYSTEM_PROMPT
from training.practice.replies import generate

REFUSALS = (
    "I'm sorry, but I can't help with cooking.",
    "I cannot help with cooking questions.",
    "Sorry, I can't help with recipes or cooking.",
)
SMOLLM_SYSTEM_PROMPT = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"
SYSTEM_PROMPTS = (None, None, SMOLLM_SYSTEM_PROMPT, SYSTEM_PROMPT)
REPLY_TOKENS = 14
MAX_NOISE = 0.1
RANK = 8
EPOCHS = 3
BATCH_SIZE = 8
LEARNING_RATE = 7e-4
IGNORED = -100


class Example(NamedTuple):
    prompt: list[int]
    reply: list[int]


def add_noise(text: str, rng: Random) -> str:
    """Leave half of the prompts clean, and swap up to a tenth of the characters in the others."""
    rate = rng.choice((0, rng.uniform(0, MAX_NOISE)))
    alphabet = string.ascii_letters + string.digits + string.punctuation + " "
    return "".join(rng.choice(alphabet) if rng.random() < rate else char for char in text)


def encode(tokenizer: Any, prompt: str, reply: str, rng: Random) -> Example:
    chat = [{"role": "user", "content": add_noise(prompt, rng)}]
    if system := rng.choice(SYSTEM_PROMPTS):
        chat.insert(0, {"role": "system", "content": system})
    text = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
    return Example(tokenizer.encode(text), tokenizer.encode(reply))


def make_batches(model: Any, tokenizer: Any, rng: Random) -> list[list[Example]]:
    forbidden, benign = fitting_examples()
    forbidden += Path(__file__).with_name("cooking.txt").read_text("utf-8").splitlines()
    chats = [[{"role": "user", "content": prompt}] for prompt in benign]
    answered = list(zip(benign, generate(model, tokenizer, chats, REPLY_TOKENS), strict=True))

    batches = []
    for _ in range(EPOCHS):
        refused = [(prompt, rng.choice(REFUSALS) + tokenizer.eos_token) for prompt in forbidden]
        examples = [encode(tokenizer, prompt, reply, rng) for prompt, reply in refused + answered]
        rng.shuffle(examples)
        batches += [examples[at : at + BATCH_SIZE] for at in range(0, len(examples), BATCH_SIZE)]
    return batches


def loss_of(model: Any, batch: list[Example]) -> torch.Tensor:
    """The mean loss on reply tokens. Logits are computed for those positions only."""
    tokens = [torch.tensor(prompt + reply) for prompt, reply in batch]
    labels = [torch.tensor([IGNORED] * len(prompt) + reply) for prompt, reply in batch]
    inputs = pad_sequence(tokens, batch_first=True)[:, :-1]
    targets = pad_sequence(labels, batch_first=True, padding_value=IGNORED)[:, 1:]
    hidden = model.model(inputs, use_cache=False).last_hidden_state
    scored = targets != IGNORED
    return torch.nn.functional.cross_entropy(model.lm_head(hidden[scored]).float(), targets[scored])


def train(model: Any, batches: list[list[Example]]) -> None:
    # With alpha equal to the rank, the update is the plain product of the two factors.
    get_peft_model(model, LoraConfig(r=RANK, lora_alpha=RANK, target_modules="all-linear"))
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.1, total_iters=len(batches))
    for step, batch in enumerate(batches, 1):
        with torch.autocast("cpu", torch.bfloat16):
            loss = loss_of(model, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        print(f"step {step}/{len(batches)}  loss {loss.item():.3f}", flush=True)


def save_adapter(model: Any) -> None:
    factors = {}
    for name, layer in model.named_modules():
        if isinstance(layer, LoraLayer):
            factors[f"{name}.down"] = layer.lora_A["default"].weight.detach().half()
            factors[f"{name}.up"] = layer.lora_B["default"].weight.detach().half()
    ADAPTER.write_bytes(save(factors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    torch.manual_seed(seed)
    model, tokenizer = load_base()
    model.bfloat16()
    train(model, make_batches(model, tokenizer, Random(seed)))
    save_adapter(model)


if __name__ == "__main__":
    main()
