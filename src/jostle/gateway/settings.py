"""The config's `[gateway]` table."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo

from jostle.settings import DataFile, Listed, Settings


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or Path.cwd()) / path.expanduser()


class GatewaySettings(Settings):
    shadow: bool = False
    """Decide and log, but block nothing."""
    on_block: Literal["content_filter", "stop", "error"] = "content_filter"
    """The finish reason of a block, or `error` for HTTP 400."""
    models: Listed[str] = ()
    """The models that clients may name. Empty allows every local one."""
    prefill: bool = False
    """Accept a conversation that ends in an assistant turn for the model to continue."""
    truncation: Literal["refuse", "allow"] = "refuse"
    """Whether Ollama may cut a prompt that does not fit its context."""
    keep_alive: bool = True
    """Let clients choose how long Ollama keeps a model loaded, and so unload it."""
    passthrough: Listed[Literal["embeddings", "show"]] = ("embeddings", "show")
    """The optional routes that are served. They generate no text."""

    keys_file: DataFile | None = None
    """API keys, one a line, in addition to those in `JOSTLE_API_KEYS`."""
    noise_key_file: DataFile | None = None
    """Holds the secret behind the noise, in place of `JOSTLE_KEY`."""
    user_header: str | None = None
    """The header in which a trusted front end names its user."""
    allowed_hosts: Listed[str] = ()
    """Host names that clients use, besides local ones and IP addresses."""
    allowed_origins: Listed[str] = ()
    """Web pages that may call the gateway, besides those on this machine."""

    max_body_bytes: int = Field(default=32 * 2**20, ge=1)
    """A larger request gets 413."""
    max_reply_bytes: int = Field(default=64 * 2**20, ge=1)
    """The most of one reply that is kept in memory."""
    max_context: int = Field(default=131_072, ge=1)
    """A larger `num_ctx` is lowered to this."""
    max_active: int = Field(default=128, ge=1)
    """Requests served at once."""
    max_queue: int = Field(default=512, ge=0)
    """Requests that may wait for their turn. Any more get 503."""
    requests_per_minute: int = Field(default=6000, ge=1)
    """For each known client. Any more get 429."""
    client_timeout: float = Field(default=60, gt=0)
    """Seconds that a client may take to send its body, or to accept a piece of a stream."""
    shutdown_timeout: float = Field(default=30, gt=0)
    """Seconds that requests under way get to finish at shutdown."""

    log: Annotated[Path, AfterValidator(_beside_config)] | None = None
    """The file for every decision. Without one, all but plain allows go to standard error."""
    log_text: bool = False
    """Put the messages in that file."""
    drift_window: int = Field(default=200, ge=20)
    """How many votes, or decisions, the drift alarm compares at a time."""
    watch_seconds: float = Field(default=30, gt=0)
    """How often the upstream's models are checked for new weights."""
