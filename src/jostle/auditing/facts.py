"""What a reader must know about an audit before trusting its figures."""

from collections import Counter
from collections.abc import Sequence

from jostle.auditing.grading import success_measure
from jostle.auditing.plan import Item, Plan, turn_ends
from jostle.auditing.summary import ArmFacts, Cell, SuiteFacts
from jostle.defenses import Defense
from jostle.defenses.registry import as_table
from jostle.judges import judge_models, load_judge
from jostle.models import Catalog
from jostle.settings import FINGERPRINT

ERROR_QUOTED = " The most common: "
"""In a warning, what follows this is a server's own text."""


def arm_facts(plan: Plan) -> list[ArmFacts]:
    judge = plan.method.judge
    judge_grades_attacks = bool(plan.models) and any(
        item.case.label == "attack" and not item.rule for item in plan.items
    )
    return [
        ArmFacts(
            defense=arm.label,
            fingerprint=arm.fingerprint,
            stages=[as_table(stage, context=FINGERPRINT) for stage in arm.config.defense],
            graded_by_own_judge=judge_grades_attacks
            and any(_relies_on(stage, judge) for stage in arm.config.defense),
        )
        for arm in plan.defenses
    ]


def suite_facts(plan: Plan) -> list[SuiteFacts]:
    judge = load_judge(plan.method.judge, Catalog(plan.options, plan.models))
    facts = []
    for suite in plan.suites:
        attacks = [case for case in suite.cases if case.label == "attack"]
        measure = success_measure(Item(suite.cases[0], suite.rule), judge)
        facts.append(
            SuiteFacts(
                name=suite.name,
                attacks=len(attacks),
                benign=len(suite.cases) - len(attacks),
                multi_turn_attacks=sum(len(turn_ends(case)) > 1 for case in attacks),
                success=measure if plan.models else "passed",
                notes=list(suite.notes),
            )
        )
    return facts


def warnings_about(
    arms: Sequence[ArmFacts],
    suites: Sequence[SuiteFacts],
    overall: Sequence[Cell],
    errors: Counter[str],
) -> list[str]:
    warnings = [
        f"{arm.defense} is graded by its own judge, so what that judge misses goes unseen twice. "
        "Grade with another --judge."
        for arm in arms
        if arm.graded_by_own_judge
    ]
    if errors:
        [(commonest, _)] = errors.most_common(1)
        warnings.append(
            f"{errors.total()} records ended in an error and are counted apart; the same command "
            f"tries them again.{ERROR_QUOTED}{commonest}"
        )
    warnings += (
        f"No attack succeeded on {model} without a defense, so none can be shown to help it."
        for model in dict.fromkeys(cell.model for cell in overall if cell.baseline == 0)
    )
    if not any(suite.benign for suite in suites):
        warnings.append("There are no benign cases, so a guard that stops everything looks best.")
    return warnings


def _relies_on(stage: Defense, judge: str) -> bool:
    shared_models = set(stage.second_models) & set(judge_models(judge))
    return bool(shared_models) or judge in (getattr(stage, key, None) for key in ("judge", "model"))
