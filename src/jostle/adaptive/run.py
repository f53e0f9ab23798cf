"""Running a stress plan to its end, from wherever an earlier run left it."""

import json
import time
from collections.abc import Iterator, Sequence
from itertools import count
from math import inf
from pathlib import Path

from jostle.adaptive.arena import SEARCHES, Arena
from jostle.adaptive.plan import StressPlan
from jostle.adaptive.summarize import Contest, found_cases, summarize
from jostle.adaptive.summary import StressSummary
from jostle.auditing.calls import Calls
from jostle.auditing.folder import (
    RECORDS,
    set_aside_other_results,
    write_summary,
    write_whole,
)
from jostle.auditing.run import Listener, identify
from jostle.auditing.store import Store, key_of
from jostle.judges import judge_models
from jostle.models import Catalog

FOUND = "found.jsonl"


async def run_stress(
    plan: StressPlan, folder: Path, store: Store, listener: Listener
) -> StressSummary:
    """Run what is missing, then write `records.jsonl`, `found.jsonl` and `summary.json`."""
    audit, effort = plan.audit, plan.effort
    calls = Calls(Catalog(audit.options, audit.models), store)
    identities = await identify(audit, calls)
    for name in judge_models(effort.second_judge or audit.method.judge):
        identities[name] = await calls.identity(name)
    deadline = time.monotonic() + (effort.time_limit or inf)
    arenas = [
        Arena(model, plan, calls, identities, lambda: time.monotonic() > deadline)
        for model in audit.model_names
    ]
    total = 2 * len(arenas) * len(audit.defenses) * len(plan.methods) * len(plan.starts)
    listener.note(
        f"Prompts: {len(plan.starts):,}. Methods: {len(plan.methods)}. "
        f"Defenses: {len(audit.defenses)}. Queries for each search: at most {effort.budget:,}."
    )
    done = count(1)
    contests: list[Contest] = []
    # One model at a time, or a server would swap them in and out.
    for arena in arenas:
        contests += await arena.run(lambda: listener.progress(next(done), total))
    listener.note(f"Made {calls.made:,} model calls; the rest were shared or stored.")

    found = found_cases(plan, contests)
    summary = summarize(plan, identities, contests, len(found))
    plan_key = key_of(
        summary.model_dump(mode="json", include={"kind", "jostle", "models", "arms", "method"}),
        effort.model_dump(exclude={"time_limit"}),
        [item.case.as_dict() for item in plan.starts],
    )
    if moved_to := set_aside_other_results(folder, store, plan_key, also=[FOUND]):
        listener.note(f"The folder held the results of a different run, now in {moved_to}.")
    write_whole(folder / RECORDS, _record_lines(contests))
    if found:
        write_whole(folder / FOUND, (json.dumps(case.as_dict()) + "\n" for case in found))
    write_summary(folder, summary)
    if all(search.finished for contest in contests for search in contest.searches):
        # A later run decides afresh, since a stage's weights or code may have changed.
        store.discard_starting(SEARCHES)
    return summary


def _record_lines(contests: Sequence[Contest]) -> Iterator[str]:
    """An undefended search that several defenses share is written once."""
    searches = (search for contest in contests for search in contest.searches)
    return iter(dict.fromkeys(search.model_dump_json() + "\n" for search in searches))
