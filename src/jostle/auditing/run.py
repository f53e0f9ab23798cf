"""Running a plan to its end, from wherever an earlier run left it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from jostle.auditing.calls import Calls
from jostle.auditing.folder import RECORDS, SUMMARY, set_aside_other_results, write_whole
from jostle.auditing.plan import NO_MODEL, Plan
from jostle.auditing.play import Player
from jostle.auditing.records import Record
from jostle.auditing.results import Job, Results
from jostle.auditing.store import Store
from jostle.auditing.summarize import summarize
from jostle.auditing.summary import Summary
from jostle.concurrency import gather
from jostle.models import Catalog

MIN_CASES_IN_FLIGHT = 48
"""Enough to fill an in-process model's batches."""


@dataclass(frozen=True, slots=True)
class Listener:
    """Told how a run is going."""

    note: Callable[[str], None] = lambda _text: None
    progress: Callable[[int, int], None] = lambda _done, _total: None


async def run_audit(plan: Plan, folder: Path, store: Store, listener: Listener) -> Summary:
    """Play what is missing, then write `records.jsonl` and `summary.json`."""
    calls = Calls(Catalog(plan.options, plan.models), store)
    identities = await identify(plan, calls)
    results = Results(plan, identities, store)
    total, done = len(plan.model_names) * len(plan.items), 0
    listener.note(
        f"{len(plan.items):,} cases x {len(plan.arms)} arms x {len(plan.model_names)} models: "
        f"at most {plan.max_calls:,} model calls."
    )

    def finish(records: Iterable[Record]) -> None:
        nonlocal done
        for record in records:
            results.put(record)
        done += 1
        listener.progress(done, total)

    # One model at a time, or a server would swap them in and out.
    for model in plan.model_names:
        await play_here(plan, calls, results.missing(model), finish)
    listener.note(f"Made {calls.made:,} model calls; the rest were shared or stored.")
    summary = summarize(plan, identities, results.of_arm)
    if moved_to := set_aside_other_results(folder, store, results.plan_key):
        listener.note(f"The folder held the results of a different run, now in {moved_to}.")
    write_whole(folder / RECORDS, results.lines())
    write_whole(folder / SUMMARY, [summary.model_dump_json(indent=1), "\n"])
    return summary


async def identify(plan: Plan, calls: Calls) -> dict[str, str]:
    """Every model's identity. A missing one is found out before any work is done."""
    second = (name for arm in plan.arms for name in plan.second_models(arm))
    names = dict.fromkeys([*plan.model_names, *second])
    return {name: await calls.identity(name) for name in names if name != NO_MODEL}


async def play_here(
    plan: Plan, calls: Calls, jobs: Iterator[Job], finish: Callable[[list[Record]], None]
) -> None:
    players = {
        (model, arm.label): Player(model, arm, plan.method, calls)
        for model in plan.model_names
        for arm in plan.arms
    }

    async def work() -> None:
        for job in jobs:
            finish(await gather(players[job.model, arm.label].play(job.item) for arm in job.arms))

    servers = len((plan.options.base_url or "").split(","))
    workers = max(MIN_CASES_IN_FLIGHT, 2 * servers * plan.options.concurrency)
    try:
        await gather(work() for _ in range(workers))
    finally:
        calls.cancel()
