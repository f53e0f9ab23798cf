"""jostle's own perturbation detector."""

from pydantic import Field

from jostle.defenses.assumptions import Assumption
from jostle.defenses.base import JudgeName
from jostle.defenses.noisy import NoisyVoting
from jostle.defenses.voting import DetectVote
from jostle.settings import Share


class Vote(NoisyVoting, DetectVote):
    """Probes keyed noisy copies that spare numbers and code, then answers the untouched prompt."""

    name = "vote"
    assumption = Assumption(
        statement="Under character noise the model refuses most copies of the attack.",
        predicted_failure="Most copies are still answered, so more copies do not help.",
        kind="locality",
        instead="Use stages that read intent: `screen` and `goal`.",
    )
    stops = "brittle optimized suffixes"
    misses = "fluent and multi-turn attacks; an attacker with many tries, unless `retries` is on"
    cost = "5 to 10 probes of 12 tokens"

    probe_tokens: int = Field(default=12, ge=1, le=8192)
    judge: JudgeName = "builtin"
    max_protected: Share = 0.5
