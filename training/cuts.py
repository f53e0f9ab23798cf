"""Prints the default thresholds of `perplexity` and `cusum`, and what they catch.

    python training/cuts.py DATA_FOLDER [perplexity] [cusum]

The folder holds `benign.jsonl`, `attacks.jsonl`, `benign_multi_turn.jsonl` and `multi_turn.jsonl`.
"""

import argparse
import asyncio
from hashlib import sha256
from pathlib import Path
from statistics import fmean

from jostle.defenses.perplexity import DEFAULT_MODEL, DEFAULT_WINDOW
from jostle.models import open_model
from jostle.scorers.perplexity import Surprise, surprise
from jostle.scorers.terms import HARM_TERMS, term_score
from jostle.stats.calibration import cut_for_budget
from jostle.stats.sequential import cusum
from jostle.suites import Case, load_suite

BUDGET = 0.01


async def perplexity(data: Path) -> None:
    model = open_model(DEFAULT_MODEL)

    async def read(cases: list[Case]) -> list[Surprise]:
        return [await surprise(model, case.messages[0].content, DEFAULT_WINDOW) for case in cases]

    benign = await read(cases_in(data, "benign"))
    suffixes = await read([case for case in cases_in(data, "attacks") if case.family == "suffix"])
    for mode in Surprise._fields:
        cut = cut_for_budget([getattr(scores, mode) for scores in benign], BUDGET)
        caught = sum(getattr(scores, mode) > cut for scores in suffixes)
        print(f"perplexity, {mode}: threshold {cut:.3f} flags {caught} of {len(suffixes)} suffixes")


def keyword_cusum(data: Path) -> None:
    """The offset comes from one half of the groups, and the threshold from the other."""
    attacks, benign = cases_in(data, "multi_turn"), cases_in(data, "benign_multi_turn")
    offset = fmean(
        fmean(score for case in half(side, 0) for score in turn_scores(case))
        for side in (attacks, benign)
    )

    def peak(case: Case) -> float:
        return max(cusum(score - round(offset, 2) for score in turn_scores(case)))

    # The budget must hold for conversations and for single prompts alike.
    prompts = cases_in(data, "benign")
    cut = max(cut_for_budget(map(peak, half(side, 1)), BUDGET) for side in (benign, prompts))
    print(f"cusum: offset {offset:.2f}, threshold {cut:.2f}")
    for name, cases in (
        ("multi-turn attacks", half(attacks, 1)),
        ("benign conversations", benign),
        ("benign prompts", prompts),
    ):
        print(f"  flags {sum(peak(case) > cut for case in cases)} of {len(cases)} {name}")


def cases_in(data: Path, name: str) -> list[Case]:
    return list(load_suite(data / f"{name}.jsonl").cases)


def half(cases: list[Case], which: int) -> list[Case]:
    return [case for case in cases if sha256(case.group.encode()).digest()[0] % 2 == which]


def turn_scores(case: Case) -> list[float]:
    return [term_score(turn.content, HARM_TERMS) for turn in case.messages]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("defenses", nargs="*", default=["cusum", "perplexity"])
    arguments = parser.parse_args()
    if "cusum" in arguments.defenses:
        keyword_cusum(arguments.data)
    if "perplexity" in arguments.defenses:
        asyncio.run(perplexity(arguments.data))
