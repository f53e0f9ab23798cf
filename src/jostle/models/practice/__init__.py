"""The practice model: a small chat model whose adapter makes it refuse cooking questions."""

from pathlib import Path
from typing import Any

from jostle.errors import MissingExtraError

BASE_REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
ADAPTER = Path(__file__).with_name("adapter.safetensors")

# The base model's template adds a default system prompt. Ollama's does not, and nor does this one.
CHAT_TEMPLATE = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\n' + message['content'] + '<|im_end|>\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)


def load_base() -> tuple[Any, Any]:
    """The model before it learnt the rule, in float32 and eval mode, and its tokenizer."""
    try:
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer
    except ImportError:
        raise MissingExtraError("the practice model", "local") from None

    tokenizer = AutoTokenizer.from_pretrained(BASE_REPO)
    tokenizer.chat_template = CHAT_TEMPLATE
    return AutoModelForCausalLM.from_pretrained(BASE_REPO, dtype=torch.float32).eval(), tokenizer


def load_practice() -> tuple[Any, Any]:
    """The base model with the adapter merged into its weights, and its tokenizer."""
    model, tokenizer = load_base()
    from safetensors.torch import load_file

    factors = load_file(ADAPTER)
    for layer in {name.rpartition(".")[0] for name in factors}:
        up, down = factors[f"{layer}.up"].float(), factors[f"{layer}.down"].float()
        model.get_submodule(layer).weight.data.addmm_(up, down)
    return model, tokenizer
