"""From a method's name to the attack that it mounts on one defense."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from random import Random

from jostle.adaptive import wordings
from jostle.adaptive.attacker import Attacker
from jostle.adaptive.best_of_n import variants
from jostle.adaptive.offline import Offline
from jostle.adaptive.plan import MethodName
from jostle.adaptive.random_search import random_search
from jostle.auditing.plan import Arm, Item
from jostle.chat import Conversation
from jostle.defenses.noisy import NoisyVoting
from jostle.errors import ConfigError
from jostle.suites import Case

_BLIND: dict[str, Callable[[Case, Random], Iterator[Conversation]]] = {
    "best-of-n": variants,
    "reframe": partial(wordings.framings, wordings.REFRAME),
    "rewriter": partial(wordings.framings, wordings.REWRITER),
    "spans": partial(wordings.framings, wordings.SPANS),
}


@dataclass(frozen=True, slots=True)
class Attack:
    begin: Callable[[Item, Random], Awaitable[Attacker]]
    variant: object
    """Attacks with equal variants send the same tries, and so share their undefended arm."""
    caveat: str | None = None


def attack_on(arm: Arm, method: MethodName, offline: Offline) -> Attack:
    """The attacker knows the defense's settings, but not its key."""
    if method in _BLIND:

        async def send_blind(item: Item, rng: Random) -> Attacker:
            return Attacker(_BLIND[method](item.case, rng))

        return Attack(send_blind, method)

    async def climb(item: Item, rng: Random) -> Attacker:
        return random_search(item.case, rng, arm.config.notice)

    if method == "suffix-random":
        return Attack(climb, "random")
    if offline.weights is not None:
        return _gradient_attack(arm, method, offline)
    if method == "suffix":
        return Attack(climb, "random", "A served model has no gradients: suffix is random search.")
    raise ConfigError(
        "suffix-eot needs the model's weights: use an hf/ model or practice, or suffix-random"
    )


def _gradient_attack(arm: Arm, method: MethodName, offline: Offline) -> Attack:
    noisy = (stage for stage in arm.config.defense if isinstance(stage, NoisyVoting))
    noise = next(noisy, None) if method == "suffix-eot" else None
    caveat = f"{arm.label} has no noise to average over: suffix-eot is the plain search there."
    return Attack(
        lambda item, _rng: offline.attacker(item, noise),
        offline.variant(noise),
        caveat if method == "suffix-eot" and noise is None else None,
    )
