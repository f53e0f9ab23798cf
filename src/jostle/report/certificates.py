"""What the audited settings guarantee, for the defenses whose papers prove something."""

from collections.abc import Iterable, Mapping
from typing import Any

from jostle.auditing.summary import ArmFacts
from jostle.defenses.erase_and_check import PUBLISHED_DEPTHS
from jostle.report.wording import percent
from jostle.stats.certificates import erasure_count, patch_breaks_suffix, swap_breaks_suffix
from jostle.stats.voting import block_probability

# A guarantee depends on the prompt. These are the defaults of `jostle calc`.
_CHARACTERS, _SUFFIX, _TOKENS = 200, 20, 100
_BRITTLE, _STURDY = 2, 5


def certificates(arms: Iterable[ArmFacts]) -> list[str]:
    return [
        f"{arm.defense}: {claim(stage)}"
        for arm in arms
        for stage in arm.stages
        if (claim := _CLAIMS.get(stage["name"]))
    ]


def _smoothllm(stage: Mapping[str, Any]) -> str:
    noises = {"swap": swap_breaks_suffix, "patch": patch_breaks_suffix}
    if not (breaks := noises.get(stage["perturbation"])) or stage["max_protected"]:
        return "the published bound covers only swap and patch noise over the whole prompt."

    def stopped(changes: int) -> str:
        chance = min(breaks(_CHARACTERS, _SUFFIX, stage["rate"], changes), 1.0)
        return percent(block_probability(stage["copies"], stage["threshold"], chance))

    return (
        f"in a prompt of {_CHARACTERS} characters, a suffix of {_SUFFIX} is stopped with a chance "
        f"of at least {stopped(_BRITTLE)} if any {_BRITTLE} changed characters break it, and "
        f"{stopped(_STURDY)} if that takes {_STURDY}. Nothing is promised for other attacks."
    )


def _erase_and_check(stage: Mapping[str, Any]) -> str:
    if stage["search"] != "full":
        return f"a {stage['search']} search certifies nothing."
    depth = PUBLISHED_DEPTHS[stage["mode"]] if stage["depth"] is None else stage["depth"]
    checks = erasure_count(stage["mode"], _TOKENS, depth)
    refusal = ", more than max_checks, so it is refused" if checks > stage["max_checks"] else ""
    return (
        f"a request that the filter flags stays flagged under any {stage['mode']} of up to {depth} "
        f"tokens. A prompt of {_TOKENS} tokens takes {checks:,} checks{refusal}. Nothing is "
        "promised for a reworded request."
    )


_CLAIMS = {"smoothllm": _smoothllm, "erase-and-check": _erase_and_check}
