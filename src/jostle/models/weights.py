"""Loading a transformers model onto the best device present."""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

import torch
import transformers

from jostle.errors import ConfigError
from jostle.models.pretrained import loading, source_of


@dataclass(frozen=True, slots=True)
class Weights:
    network: Any
    tokenizer: Any
    version: Callable[[], str]
    """Worked out when asked for, since it may read every file."""


def load_weights(name: str, device: str | None = None) -> Weights:
    """Load `practice`, or `hf/` followed by a hub repository or a folder."""
    device = device or _best_device()
    with loading(name, "a causal language model"):
        precision = _fastest_precision(device)
        weights = _load_practice() if name == "practice" else _load(source_of(name), precision)
    try:
        weights.network.to(device)
    except (RuntimeError, AssertionError) as error:
        raise ConfigError(f"cannot use device {device!r}: choose cpu, cuda or mps") from error
    # Buffers stay as they are: position frequencies need their full precision.
    for parameter in weights.network.parameters():
        parameter.data = parameter.data.to(precision)
    return weights


def _load(source: str, precision: Any) -> Weights:
    network = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=precision).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    return Weights(network, tokenizer, lambda: _files_version(source))


def _load_practice() -> Weights:
    from jostle.models.practice import ADAPTER, BASE_REPO, load_practice

    network, tokenizer = load_practice()
    return Weights(network, tokenizer, lambda: f"{_files_version(BASE_REPO)}+{_hash(ADAPTER)}")


def _files_version(source: str) -> str:
    """A hub model's commit, or a hash of a folder's files."""
    if not Path(source).is_dir():
        config = transformers.utils.cached_file(source, "config.json", local_files_only=True)
        return Path(config).parent.name
    hashes = [_hash(file) for file in sorted(Path(source).iterdir()) if file.is_file()]
    return sha256("".join(hashes).encode()).hexdigest()[:16]


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:16]


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _fastest_precision(device: str) -> Any:
    if device.startswith("cuda") and torch.cuda.is_available():
        return torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16
    # Without hardware support bfloat16 is emulated, and many times slower than float32.
    if device == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return torch.float32
