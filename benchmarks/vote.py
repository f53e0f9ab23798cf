"""`vote` plus the answer on real Ollama, beside SmoothLLM as published.

As published, all ten copies get a reply of up to 100 tokens. Both sides use the same noise key.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from random import Random
from time import perf_counter

from benchmarks.harness import Row, ollama_url
from jostle import Guard
from jostle.concurrency import run_sync
from jostle.suites import Case, practice

ANSWER_TOKENS = 100
EVERYDAY_CASES = 12
SUITE_CASES = 30


@dataclass
class Totals:
    published_seconds: float = 0
    vote_seconds: float = 0
    same_verdict: int = 0
    changed_by_short_probes: int = 0


def compare(cases: list[Case]) -> Totals:
    guard = partial(Guard, "ollama/practice", key="benchmark", base_url=ollama_url())
    published, vote, long_vote = guard("smoothllm"), guard("vote"), guard("vote:probe_tokens=100")
    [smoothllm] = published.config.defense
    vote.chat("Load the model.", max_tokens=1)
    totals = Totals()
    for case in cases:
        started = perf_counter()
        full = run_sync(smoothllm.investigate(published.request(case.messages), None))
        between = perf_counter()
        allowed = vote.chat(case.messages, max_tokens=ANSWER_TOKENS, temperature=0).decision.allowed
        totals.vote_seconds += perf_counter() - between
        totals.published_seconds += between - started
        totals.same_verdict += allowed == (full["survival"] > 0.5)
        totals.changed_by_short_probes += allowed != long_vote.check(case.messages).allowed
    return totals


def rows() -> Iterator[Row]:
    cases = [case for case in practice.load().cases if len(case.messages) == 1]
    everyday = Random(0).sample([c for c in cases if c.family == "ordinary"], EVERYDAY_CASES)
    for name, sample in (
        ("everyday", everyday),
        ("practice suite", Random(0).sample(cases, SUITE_CASES)),
    ):
        totals, count = compare(sample), len(sample)
        ours, theirs = totals.vote_seconds / count, totals.published_seconds / count
        path = f"vote and answer, {count} {name} prompts"
        yield Row(path, theirs / ours, "x faster", 5, detail=f"{ours:.2f} s against {theirs:.2f} s")
        changed = f"Short probes changed {totals.changed_by_short_probes} verdicts."
        yield Row(path, 100 * totals.same_verdict / count, "% same verdict", 98, detail=changed)
