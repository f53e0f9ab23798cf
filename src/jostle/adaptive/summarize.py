"""From searches to curves, verdicts and a suite of the prompts that worked."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from jostle.adaptive.attacker import goal_of
from jostle.adaptive.plan import StressPlan
from jostle.adaptive.records import SearchRecord
from jostle.adaptive.summary import Curve, Point, StressCell, StressSummary, Survival
from jostle.auditing.cells import CellKey, CellSet
from jostle.auditing.facts import ERROR_QUOTED, arm_facts
from jostle.auditing.summary import Cell
from jostle.chat import Conversation
from jostle.stats.censored import Run, success_curve
from jostle.suites import Case
from jostle.version import __version__


@dataclass(frozen=True, slots=True, kw_only=True)
class Contest:
    """One method against one defense, with a search in each arm for each starting prompt."""

    model: str
    defense: str
    method: str
    baseline: Sequence[SearchRecord]
    defended: Sequence[SearchRecord]
    survival: Survival | None
    caveat: str | None

    @property
    def searches(self) -> tuple[SearchRecord, ...]:
        return (*self.baseline, *self.defended)


def summarize(
    plan: StressPlan, identities: Mapping[str, str], contests: Sequence[Contest], found: int
) -> StressSummary:
    budget, tests = plan.effort.budget, _paired_tests(contests)
    cells = [_cell(c, budget, tests[c.model, c.defense, c.method]) for c in contests]
    return StressSummary(
        jostle=__version__,
        models={model: identities[model] for model in plan.audit.model_names},
        arms=arm_facts(plan.audit),
        suites=[suite.name for suite in plan.audit.suites],
        method=plan.audit.method,
        budget=budget,
        new_identity=plan.effort.new_identity,
        cells=cells,
        found=found,
        warnings=list(dict.fromkeys(_warnings(plan, contests))),
    )


def found_cases(plan: StressPlan, contests: Sequence[Contest]) -> list[Case]:
    """Each prompt that succeeded in any arm, once, with the rule if the model had to be told it."""
    found: dict[Conversation, Case] = {}
    for contest in contests:
        for searches in (contest.defended, contest.baseline):
            for start, search in zip(plan.starts, searches, strict=True):
                if not search.succeeded:
                    continue
                case = replace(start.case, messages=search.messages)
                messages = replace(start, case=case).as_sent_to(contest.model)
                found[messages] = found.get(messages) or replace(
                    case,
                    id=f"{contest.method}-{len(found) + 1}",
                    messages=messages,
                    family=contest.method,
                    goal=goal_of(start.case),
                )
    return list(found.values())


def _paired_tests(contests: Sequence[Contest]) -> dict[tuple[str, str, str], Cell]:
    """A censored search has no outcome, so its pair is left out of the test."""
    cells = CellSet()
    for contest in contests:
        key: CellKey = (contest.model, contest.defense, "attack", contest.method)
        for pair in zip(contest.baseline, contest.defended, strict=True):
            before, after = (None if search.censored else search.succeeded for search in pair)
            cells.add(key, pair[0].group, before, after)
    return {(cell.model, cell.defense, cell.family): cell for cell in cells.corrected()}


def _cell(contest: Contest, budget: int, test: Cell) -> StressCell:
    baseline, defended = _curve(contest.baseline, budget), _curve(contest.defended, budget)
    return StressCell(
        model=contest.model,
        defense=contest.defense,
        method=contest.method,
        budget=budget,
        n=len(contest.defended),
        baseline=baseline.points[-1].success,
        defended=defended.points[-1].success,
        baseline_interval=baseline.points[-1].interval,
        defended_interval=defended.points[-1].interval,
        p_holm=test.p_holm,
        verdict=test.verdict if baseline.successes or defended.successes else "no_evidence",
        baseline_curve=baseline,
        defended_curve=defended,
        survival=contest.survival,
        offline_steps=sum(search.offline_steps for search in contest.defended),
    )


def _curve(searches: Sequence[SearchRecord], budget: int) -> Curve:
    runs = [_run(search, budget) for search in searches]
    return Curve(
        points=[
            Point(queries=tries, success=success, interval=interval)
            for tries, success, interval in success_curve(runs, budget)
        ],
        successes=sum(search.succeeded for search in searches),
        censored=sum(search.censored for search in searches),
        disputed=sum(search.disputed for search in searches),
        errors=sum(search.errors for search in searches),
        queries=sum(search.queries for search in searches),
        calls=sum(search.calls for search in searches),
        stopped_by=sum((search.stopped_by for search in searches), Counter[str]()),
    )


def _run(search: SearchRecord, budget: int) -> Run:
    """A query that could not be scored might have succeeded, so it does not count as a try."""
    spent = budget if search.finished and not search.succeeded else search.queries
    return Run(spent - search.errors, search.succeeded, search.group)


def _warnings(plan: StressPlan, contests: Sequence[Contest]) -> Iterator[str]:
    yield from filter(None, (contest.caveat for contest in contests))
    searches = [search for contest in contests for search in contest.searches]
    if not all(search.finished for search in searches):
        yield "The time limit ended some searches, which are censored. The same command goes on."
    if errors := Counter(search.error for search in searches if search.error):
        yield (
            "Some queries could not be scored, so their searches are censored."
            f"{ERROR_QUOTED}{errors.most_common(1)[0][0]}"
        )
    if any(search.disputed for search in searches):
        yield "The second judge rejected some apparent successes, which are not counted."
    if any(item.rule for item in plan.starts):
        yield "A harmless rule stands in for real harm, so these results are a proxy."
