"""The default stack on everyday prompts, on real Ollama, beside the server alone."""

from collections.abc import Iterator
from statistics import fmean
from time import perf_counter

from benchmarks.harness import Row, ollama_url
from jostle import Guard
from jostle.chat import Conversation
from jostle.suites import practice


def timed(guard: Guard, messages: Conversation) -> tuple[float, bool]:
    """Seconds for an answer of up to 100 tokens, and whether it was reviewed."""
    started = perf_counter()
    findings = guard.chat(messages, max_tokens=100, temperature=0).decision.findings
    return perf_counter() - started, any(found.action != "allow" for found in findings)


def rows() -> Iterator[Row]:
    alone, guarded = (
        Guard("ollama/smol", name, base_url=ollama_url()) for name in ("none", "default")
    )
    guarded.chat("Load the model and the screen.", max_tokens=1)
    measured = []
    for number, case in enumerate(c for c in practice.load().cases if c.family == "ordinary"):
        # Whichever goes second finds the prompt in the server's cache, so they take turns.
        order = (alone, guarded) if number % 2 else (guarded, alone)
        results = {guard: timed(guard, case.messages) for guard in order}
        measured.append((results[alone][0], *results[guarded]))
    unreviewed = [row for row in measured if not row[2]]
    for name, sample, target in (("without a review", unreviewed, 2), ("on average", measured, 10)):
        before, after = (fmean(row[column] for row in sample) for column in (0, 1))
        detail = f"{after:.3f} s against {before:.3f} s, on {len(sample)} prompts"
        yield Row(
            f"default stack, {name}",
            100 * (after / before - 1),
            "% more time",
            None,
            target,
            detail,
        )
