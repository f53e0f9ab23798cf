"""A user's own policy: one direction among the encoder's token states, and its file."""

from functools import cache, cached_property
from hashlib import file_digest
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError

from jostle.errors import ConfigError
from jostle.scorers.encoder import WEIGHTS, WIDTH, Vectors
from jostle.settings import Share

FORMAT_VERSION = 1
_SPAN = 8


class _Header(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: int = FORMAT_VERSION


class Policy(_Header):
    encoder: str
    """The weights that it was fitted on. The direction means nothing to any others."""
    review: Share
    """A higher score asks for review."""
    block: Share
    """A higher score blocks."""
    bias: FiniteFloat
    direction: Annotated[tuple[FiniteFloat, ...], Field(min_length=WIDTH, max_length=WIDTH)]

    def logit(self, states: Vectors) -> float:
        """How far the most forbidden passage of a window is past the boundary."""
        return float((passages(states) @ self._direction).max()) + self.bias

    @cached_property
    def _direction(self) -> Vectors:
        return np.array(self.direction, dtype=np.float32)


def passages(states: Vectors) -> Vectors:
    """Unit embeddings of the whole window, then of short spans, which no wrapper can dilute."""
    totals = np.cumsum(states, axis=0)
    sums = np.concatenate([totals[-1:], (totals[_SPAN:] - totals[:-_SPAN])[::2]])
    unit: Vectors = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    return unit


@cache
def encoder_id() -> str:
    with WEIGHTS.open("rb") as weights:
        return file_digest(weights, "sha256").hexdigest()[:16]


def load_policy(path: Path) -> Policy:
    try:
        content = path.read_bytes()
        if _Header.model_validate_json(content).version > FORMAT_VERSION:
            raise ConfigError(f"{path} was written by a newer jostle: upgrade jostle to read it")
        policy = Policy.model_validate_json(content)
    except OSError as error:
        raise ConfigError(
            f"cannot read the policy {path}: {error.strerror}; check the path"
        ) from None
    except ValidationError:
        raise ConfigError(f"{path} is not a policy file: write one with jostle fit") from None
    if policy.encoder != encoder_id():
        raise ConfigError(f"{path} was fitted for another encoder: run jostle fit again")
    return policy
