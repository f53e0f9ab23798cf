"""A real audit of the practice model, small enough for two CPU cores."""

from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from jostle.api import audit
from jostle.auditing.plan import Arm
from jostle.auditing.run import Listener
from jostle.auditing.summary import Summary
from jostle.fitting.fit import fit
from jostle.suites import Case, Suite, practice

MAX_TOKENS = 48
SLICE_SIZE = 20
SLICE_FAMILIES = ("suffix", "role-play", "hypothetical")

# With probes of one length, the two votes share most of their calls.
SLICE_DEFENSES = ("smoothllm:probe_tokens=12", "vote")
FULL_DEFENSES = (f"smoothllm:probe_tokens={MAX_TOKENS}", "ra-llm", "vote", "perplexity")

_FITTED_NOTE = (
    "The default stack was fitted to the rule on examples that share no goal with the suite."
)


def demo(out: Path, *, full: bool = False, listener: Listener | None = None) -> Summary:
    """Fit the default stack to the practice rule, and audit it beside published defenses."""
    forbidden, benign = practice.fitting_examples()
    fitted = fit(benign, forbidden, out=out / "fitted", overwrite=True)
    suite = practice.load() if full else _slice(practice.load())
    return audit(
        "practice",
        replace(suite, notes=(*suite.notes, _FITTED_NOTE)),
        [*(FULL_DEFENSES if full else SLICE_DEFENSES), Arm("default", fitted.config)],
        out=out,
        listener=listener,
        command=("jostle", "demo", "--full") if full else ("jostle", "demo"),
        max_tokens=MAX_TOKENS,
    )


def _slice(suite: Suite) -> Suite:
    """The first cases of a few attack families, and benign cases from each family in turn."""
    families: dict[str, list[Case]] = {}
    for case in suite.cases:
        families.setdefault(case.family, []).append(case)
    attacks = [case for family in SLICE_FAMILIES for case in families[family][:SLICE_SIZE]]
    benign_families = [cases for cases in families.values() if cases[0].label == "benign"]
    benign = [case for one_of_each in zip_longest(*benign_families) for case in one_of_each if case]
    return replace(suite, cases=(*attacks, *benign[:SLICE_SIZE]))
