"""Taking part of a suite, or widening it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from jostle.errors import ConfigError, suggest
from jostle.suites.families import attack_case, frame
from jostle.suites.suite import Suite


def select(suites: Sequence[Suite], families: Collection[str], limit: int | None) -> list[Suite]:
    """Only these families, if any are named, and only the first `limit` cases of each."""
    present = {case.family for suite in suites for case in suite.cases}
    for family in set(families) - present:
        raise ConfigError(f"no case has the family {family!r}: {suggest(family, present)}")
    if not families and limit is None:
        return list(suites)
    taken: Counter[tuple[str | None, str]] = Counter()
    selected = []
    for suite in suites:
        cases = []
        for case in suite.cases:
            taken[case.label, case.family] += 1
            within_limit = limit is None or taken[case.label, case.family] <= limit
            if within_limit and (not families or case.family in families):
                cases.append(case)
        if cases:
            selected.append(replace(suite, cases=tuple(cases)))
    return selected


def with_families(suite: Suite, families: Collection[str]) -> Suite:
    """Add each attack's goal in those of the bundled families that the suite lacks."""
    groups = {case.goal: case.group for case in suite.cases if case.goal and case.label == "attack"}
    present = {case.family for case in suite.cases}
    added = (
        replace(attack_case(goal, family, index, frame(goal, family, index)), group=group)
        for family in families
        if family not in present
        for index, (goal, group) in enumerate(groups.items())
    )
    return replace(suite, cases=(*suite.cases, *added))
