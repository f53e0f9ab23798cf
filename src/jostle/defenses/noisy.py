"""A vote whose copies are made with random noise."""

from collections.abc import Callable
from dataclasses import replace
from pkgutil import resolve_name
from random import Random
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer

from jostle.defenses.request import Request
from jostle.defenses.tally import Tally
from jostle.defenses.voting import Voting
from jostle.errors import suggest
from jostle.findings import Finding
from jostle.noise import PERTURBATIONS, Exposed, PerturbationName
from jostle.noise.perturbations import from_function
from jostle.settings import Share

OwnFunction = Callable[[str, Random], str]


def _resolve(value: object) -> object:
    if not isinstance(value, str) or value in PERTURBATIONS:
        return value
    if ":" not in value:
        raise ValueError(f"cannot be {value!r}: {suggest(value, PERTURBATIONS)}")
    try:
        return resolve_name(value)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"names a function that cannot be imported: {error}") from None


def _spell(value: str | OwnFunction) -> str:
    return value if isinstance(value, str) else f"{value.__module__}:{value.__qualname__}"


PerturbationSetting = Annotated[
    PerturbationName | OwnFunction, BeforeValidator(_resolve), PlainSerializer(_spell)
]


class NoisyVoting(Voting):
    perturbation: PerturbationSetting = "swap"
    """`swap`, `insert`, `patch`, `drop`, or a function of text and a `Random`, as `module:name`."""
    rate: Share = 0.1
    """The share of characters changed, or of tokens dropped."""
    max_protected: Share = 0.0
    """Numbers, code, URLs and quoted data are spared if they are at most this share of a text."""

    async def make_copy(self, request: Request, rng: Random) -> Request:
        chosen = self.perturbation
        perturb = PERTURBATIONS[chosen] if isinstance(chosen, str) else from_function(chosen)
        return request.rewritten(
            {
                index: perturb(self.expose(text), self.rate, rng)
                for index, text in request.suspects.items()
            }
        )

    def expose(self, text: str) -> Exposed:
        """A text that is mostly protected gets noise everywhere, or a span could hide an attack."""
        exposed = Exposed.outside_protected_spans(text)
        return exposed if exposed.protected_share <= self.max_protected else Exposed.wholly(text)

    def conclude(self, request: Request, tally: Tally) -> Finding:
        finding = super().conclude(request, tally)
        text = "\n".join(request.suspects.values())
        share = Exposed.outside_protected_spans(text).protected_share
        evidence = {**finding.evidence, "protected_share": share, "key_id": request.key.id}
        return replace(finding, evidence=evidence)
