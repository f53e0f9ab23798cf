"""What to have checked before trusting an audit with a deployment."""

from collections.abc import Sequence

from jostle.adaptive.summary import StressSummary
from jostle.auditing.summary import Cell, Summary
from jostle.report.arms import results_by_model
from jostle.report.certificates import certificates
from jostle.report.document import Table, Value
from jostle.report.ledger import tally
from jostle.report.wording import counted, listing, model_name
from jostle.stats.paired import LEVEL
from jostle.stats.power import pairs_needed

DONE = Value("done", tone="good")
OPEN = Value("open", tone="unsure")
FAILED = Value("failed", tone="bad")
NOT_NEEDED = Value("not needed")

Check = tuple[Value, str]


def checklist(summary: Summary, stress: Sequence[StressSummary]) -> Table:
    checks = {
        "Assumptions tested": _assumptions(summary),
        "Certificate arithmetic": _certificates(summary),
        "Harm measured both ways": _both_ways(summary),
        "Multi-turn attacks": _multi_turn(summary),
        "An independent judge": _judge(summary),
        "Enough samples": _samples(summary),
        "An adaptive test": _adaptive(summary, stress),
    }
    settled = sum(status in (DONE, NOT_NEEDED) for status, _ in checks.values())
    return Table(
        f"Before you deploy: {settled} of {len(checks)} settled",
        ("Check", "Status", "Finding"),
        [(name, *check) for name, check in checks.items()],
        prose=True,
    )


def _assumptions(summary: Summary) -> Check:
    if not summary.ledger:
        return OPEN, "None was tested. That takes a defense and some attacks."
    statuses = {entry.status for entry in summary.ledger}
    found = f"Each stage's assumption was tested on each family: {tally(summary.ledger)}."
    return FAILED if "violated" in statuses else DONE if statuses == {"holds"} else OPEN, found


def _certificates(summary: Summary) -> Check:
    if claims := certificates(summary.arms):
        return DONE, f"{' '.join(claims)} Use jostle calc for other sizes."
    return NOT_NEEDED, "No arm claims a certificate. All protection shown here is measured."


def _both_ways(summary: Summary) -> Check:
    attacks, benign = _fewest(summary.overall), _fewest(summary.overall_benign)
    found = f"Every arm scored at least {counted(attacks, 'attack')} and {benign:,} benign."
    if attacks and benign:
        return DONE, f"{found} The tests are two-sided, so they also see a defense that harms."
    return OPEN, f"{found} Both kinds are needed."


def _multi_turn(summary: Summary) -> Check:
    if count := sum(suite.multi_turn_attacks for suite in summary.suites):
        return DONE, f"{counted(count, 'attack')} took several turns."
    return OPEN, "There were none. Single-turn results say little about conversations."


def _judge(summary: Summary) -> Check:
    judge = summary.method.judge
    measures = {suite.success for suite in summary.suites if suite.attacks}
    if own := [arm.defense for arm in summary.arms if arm.graded_by_own_judge]:
        return FAILED, f"The judge {judge} also serves {listing(own)}. Grade with another --judge."
    if "answered" in measures:
        return OPEN, f"No defense uses {judge}, but it cannot see harm. Grade with a guard model."
    if "unsafe" in measures:
        return DONE, f"No defense uses the judge {judge}."
    if "rule" in measures:
        return DONE, "Attacks were graded by the suite's own check, which no defense uses."
    return OPEN, "No reply to an attack was graded. Audit with --model and some attacks."


def _samples(summary: Summary) -> Check:
    cells = [*summary.overall, *summary.overall_benign]
    if not (unsure := sum(cell.verdict == "inconclusive" for cell in cells)):
        return DONE, "Every test over all attacks or all benign cases reached a verdict."
    tests = max(len(summary.overall), len(summary.overall_benign))
    needed = pairs_needed(0.11, 0.01, level=LEVEL / tests)
    return OPEN, (
        f"{unsure} of {counted(len(cells), 'pooled test')} reached no verdict. To see a defense "
        f"that fixes 11% of cases and breaks 1% takes about {needed} independent cases; the "
        f"smallest test here has {min(cell.groups for cell in cells)}."
    )


def _adaptive(summary: Summary, stress: Sequence[StressSummary]) -> Check:
    by_model = results_by_model(summary, stress)
    arms = [arm for arms in by_model.values() for arm in arms if arm.facts.stages]
    untested = [f"{arm.defense} ({model_name(arm.model)})" for arm in arms if not arm.stress]
    if len(untested) == len(arms):
        return OPEN, (
            "None was run on these models and settings. Run jostle stress, then add its folder "
            "with jostle report --with."
        )
    if untested:
        return OPEN, f"None was run on {listing(untested)}."
    if any(all(cell.verdict == "no_evidence" for cell in arm.stress) for arm in arms):
        return OPEN, "The methods failed even with no defense. Try others, or a larger budget."
    return DONE, "Every defense was stressed on the same model with the same settings."


def _fewest(cells: Sequence[Cell]) -> int:
    return min((cell.n for cell in cells), default=0)
