"""A vote whose copies are made with random noise."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name
from random import Random
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer

from jostle.concurrency import off_loop
from jostle.defenses.gibberish import Gibberish
from jostle.defenses.request import Request
from jostle.defenses.tally import Tally
from jostle.defenses.voting import Voting
from jostle.errors import suggest
from jostle.findings import Finding
from jostle.noise import PERTURBATIONS, Exposed, PerturbationName
from jostle.noise.perturbations import from_function
from jostle.settings import Share

_INLINE_CHARS = 5_000

OwnFunction = Callable[[str, Random], str]

# It caches its findings, so a text is read once and not for every copy.
_GIBBERISH = Gibberish()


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
    """Numbers, code, URLs and quotes are spared up to this share of a text with no gibberish."""

    async def make_copy(self, request: Request, rng: Random) -> Request:
        exposures = await self._exposures(request)
        copies = await off_loop(
            lambda: {i: self.perturb(exposed, rng) for i, exposed in exposures.items()},
            unless=sum(len(exposed.text) for exposed in exposures.values()) <= _INLINE_CHARS,
        )
        return request.rewritten(copies)

    def perturb(self, exposed: Exposed, rng: Random) -> str:
        chosen = self.perturbation
        perturb = PERTURBATIONS[chosen] if isinstance(chosen, str) else from_function(chosen)
        return perturb(exposed, self.rate, rng)

    async def _exposures(self, request: Request) -> dict[int, Exposed]:
        """A text gets noise everywhere if its protected spans could be hiding an attack."""
        was_found_odd = any(finding.defense == Gibberish.name for finding in request.raised_by)
        exposures = {}
        for index, text in request.suspects.items():
            find_spans = partial(Exposed.outside_protected_spans, text)
            exposed = await off_loop(find_spans, unless=len(text) <= _INLINE_CHARS)
            spares = 0 < exposed.protected_share <= self.max_protected and not was_found_odd
            if not spares or (await _GIBBERISH.inspect(request.about(text))).action != "allow":
                exposed = Exposed.wholly(text)
            exposures[index] = exposed
        return exposures

    def conclude(self, request: Request, tally: Tally) -> Finding:
        finding = super().conclude(request, tally)
        text = "\n".join(request.suspects.values())
        share = Exposed.outside_protected_spans(text).protected_share
        evidence = {**finding.evidence, "protected_share": share, "key_id": request.key.id}
        return replace(finding, evidence=evidence)
