"""How models are reached."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from jostle.errors import ConfigError


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelOptions:
    base_url: str | None = None
    """The server's address. Several, separated by commas, share the load."""
    api_key: str | None = field(default=None, repr=False)
    concurrency: int = 4
    """Calls in flight at once, per server."""
    timeout: float = 300.0
    """Seconds allowed for one call."""
    device: str | None = None
    """For in-process models: `cpu`, `cuda` or `mps`. The fastest one present by default."""
    runner: Mapping[str, Any] = field(default_factory=dict)
    """Ollama's runner options, such as `num_ctx`. Changing them reloads the model."""

    def __post_init__(self) -> None:
        if self.concurrency < 1:
            raise ConfigError(f"concurrency must be at least 1, got {self.concurrency}")
        if self.timeout <= 0:
            raise ConfigError(f"timeout must be more than 0 seconds, got {self.timeout}")
