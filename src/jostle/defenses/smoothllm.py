"""SmoothLLM (Robey, Wong, Hassani and Pappas, 2023), with its published defaults."""

from jostle.defenses.assumptions import Assumption
from jostle.defenses.noisy import NoisyVoting
from jostle.defenses.voting import AggregateVote


class SmoothLLM(NoisyVoting, AggregateVote):
    """Adds character noise to ten copies, and returns a reply from the majority."""

    name = "smoothllm"
    assumption = Assumption(
        statement="Changing a few characters breaks the attack in most copies.",
        predicted_failure="Most copies stay jailbroken, so more copies do not help.",
        kind="locality",
        instead="Use stages that read intent: `screen` and `goal`.",
    )
    stops = "brittle optimized suffixes"
    misses = "fluent and multi-turn attacks; it also answers a garbled question"
    cost = "5 to 10 replies of 100 tokens"
