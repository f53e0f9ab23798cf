"""Seeds that repeat for the operator and cannot be predicted by an attacker."""

import hmac
import os
import secrets
from dataclasses import dataclass, field
from random import Random

from jostle.errors import ConfigError

KEY_VARIABLE = "JOSTLE_KEY"


@dataclass(frozen=True, slots=True)
class NoiseKey:
    """The secret behind every seed. To rotate it, replace it; `id` tells which one was used."""

    secret: bytes = field(repr=False)

    def __post_init__(self) -> None:
        if not self.secret:
            raise ConfigError("a noise key cannot be empty")

    @classmethod
    def from_environment(cls) -> "NoiseKey":
        """The key in `JOSTLE_KEY`, or a random one."""
        return cls(os.fsencode(os.environ.get(KEY_VARIABLE, "")) or secrets.token_bytes(32))

    @property
    def id(self) -> str:
        """Safe to log."""
        return hmac.digest(self.secret, b"key id", "sha256").hex()[:8]

    def rng(self, *context: bytes | str | int) -> Random:
        """A generator that depends on the key and on `context` alone."""
        return Random(hmac.digest(self.secret, repr(context).encode(), "sha256"))
