"""Running a plan to its end, from wherever an earlier run left it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from jostle.auditing.calls import Calls
from jostle.auditing.folder import (
    RECORDS,
    set_aside_other_results,
    write_summary,
    write_whole,
)
from jostle.auditing.plan import NO_MODEL, Plan
from jostle.auditing.play import Player
from jostle.auditing.results import Job, Results
from jostle.auditing.store import Store
from jostle.auditing.summarize import summarize
from jostle.auditing.summary import Summary
from jostle.concurrency import gather
from jostle.errors import MissingExtraError
from jostle.models import Catalog, Model

MIN_CASES_IN_FLIGHT = 48
"""Enough to fill an in-process model's batches."""


@dataclass(frozen=True, slots=True)
class Listener:
    """Told how a run is going."""

    note: Callable[[str], None] = lambda _text: None
    progress: Callable[[int, int], None] = lambda _done, _total: None


async def run_audit(plan: Plan, folder: Path, store: Store, listener: Listener) -> Summary:
    """Play what is missing, then write `records.jsonl` and `summary.json`."""
    with _open_models(plan) as (models, capacity):
        calls = Calls(models, store)
        identities = await identify(plan, calls)
        results = Results(plan, identities, store)
        listener.note(
            f"Cases: {len(plan.items):,}. Arms: {len(plan.arms)}. Models: {len(plan.models)}. "
            f"Model calls: at most {plan.max_calls:,}."
        )
        try:
            await _play_missing(plan, calls, results, listener, max(MIN_CASES_IN_FLIGHT, capacity))
        finally:
            calls.cancel()
    if plan.max_calls:
        listener.note(
            f"Made {calls.made:,} model calls. The rest were shared, stored or not needed."
        )
    summary = summarize(plan, identities, results.of_arm)
    if moved_to := set_aside_other_results(folder, store, results.plan_key):
        listener.note(f"The folder held the results of a different run, now in {moved_to}.")
    write_whole(folder / RECORDS, results.lines())
    write_summary(folder, summary)
    results.discard()
    return summary


async def identify(plan: Plan, calls: Calls) -> dict[str, str]:
    """Every model's identity. A missing one is found out before any work is done."""
    second = (name for arm in plan.arms for name in plan.second_models(arm))
    names = dict.fromkeys([*plan.model_names, *second])
    return {name: await calls.identity(name) for name in names if name != NO_MODEL}


@contextmanager
def _open_models(plan: Plan) -> Iterator[tuple[Callable[[str], Model], int]]:
    """The models, and how many cases it takes to keep them busy."""
    if plan.ray is None:
        servers = len((plan.options.base_url or "").split(","))
        yield Catalog(plan.options, plan.models), 2 * servers * plan.options.concurrency
        return
    if not find_spec("ray"):
        raise MissingExtraError("an audit on a cluster", "ray")
    from jostle.auditing.cluster import CALLS_PER_WORKER, connect

    with connect(plan.ray, plan.options, plan.models) as cluster:
        yield cluster, CALLS_PER_WORKER * len(cluster.workers)


async def _play_missing(
    plan: Plan, calls: Calls, results: Results, listener: Listener, in_flight: int
) -> None:
    total, done = len(plan.model_names) * len(plan.items), count(1)
    listener.progress(0, total)

    async def work(jobs: Iterator[Job], players: dict[str, Player]) -> None:
        for job in jobs:
            for record in await gather(players[arm.label].play(job.item) for arm in job.arms):
                results.put(record)
            listener.progress(next(done), total)

    # One model at a time, or a server would swap them in and out.
    for model in plan.model_names:
        jobs = results.missing(model)
        players = {arm.label: Player(model, arm, plan.method, calls) for arm in plan.arms}
        await gather(work(jobs, players) for _ in range(in_flight))
