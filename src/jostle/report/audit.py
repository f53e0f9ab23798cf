"""The report of an audit."""

from collections.abc import Sequence

from jostle.adaptive.summary import StressSummary
from jostle.auditing.summary import Summary
from jostle.fitting.tune_summary import TuneSummary
from jostle.report import tables
from jostle.report.advice import advise
from jostle.report.arms import ArmResult, results_by_model
from jostle.report.checklist import checklist
from jostle.report.differences import KEY, difference_plot
from jostle.report.document import Document, Plot, Plots, sections
from jostle.report.evidence import evidence_plots
from jostle.report.ledger import ledger_tables
from jostle.report.provenance import reproduction
from jostle.report.runs import Companion
from jostle.report.scope import notes_of, scope_of
from jostle.report.stress import stress_blocks
from jostle.report.tuning import tune_blocks
from jostle.report.wording import listing, model_name

MOST_ARMS_IN_FULL = 6


def audit_document(summary: Summary, companions: Sequence[Companion] = ()) -> Document:
    stress = [run for run in companions if isinstance(run, StressSummary)]
    tuning = [run for run in companions if isinstance(run, TuneSummary)]
    by_model = results_by_model(summary)
    arms = [arm for results in by_model.values() for arm in results]
    folded = len(arms) > MOST_ARMS_IN_FULL
    return Document(
        title=f"Audit of {listing(map(model_name, summary.models), 3)}",
        scope=scope_of(summary),
        notes=notes_of(summary),
        warnings=summary.warnings,
        advice=advise(summary, stress),
        sections=sections(
            {
                "Results": [
                    "Lower is better. Each range is a 95% interval.",
                    tables.grid("Attack success on fixed prompts", summary.overall),
                    tables.grid("Benign requests refused or stopped", summary.overall_benign),
                    Plots(_differences(by_model, pooled=folded), KEY),
                ],
                "Families": [
                    "A defense fixes a case that went badly without it, and breaks one that went "
                    "well. Rows that start with “wrong” count wrong answers to tasks.",
                    *(tables.family_table(arm, folded=folded) for arm in arms),
                ],
                "Stages": [
                    "What each stage of a stack added. A stage that stopped nothing first and "
                    "sent nothing to review added nothing on these cases.",
                    *tables.stage_tables(summary),
                ],
                "Costs": [
                    tables.refusal_table(
                        "family", [c for c in summary.cells if c.label == "benign"]
                    ),
                    tables.refusal_table("writing system", summary.scripts),
                    tables.cost_table(summary),
                ],
                "Model or defense?": tables.attribution_blocks(summary.attribution),
                "Evidence": evidence_plots(summary.ledger),
                "Adaptive attacks": [block for run in stress for block in stress_blocks(run)],
                "Frontier": [block for run in tuning for block in tune_blocks(run)],
                "Ledger": [
                    "Each defense states what it assumes and how a violation would look. The "
                    "ledger tests that on each family, among attacks that the model does not "
                    "stop by itself.",
                    *ledger_tables(summary.ledger),
                ],
                "Statistics": [tables.significance_table(summary), tables.control_table(summary)],
            }
        ),
        closing=sections(
            {"Reproduce": reproduction(summary), "Checklist": [checklist(summary, stress)]}
        ),
    )


def _differences(by_model: dict[str, list[ArmResult]], *, pooled: bool) -> Sequence[Plot]:
    if not pooled:
        arms = (arm for arms in by_model.values() for arm in arms)
        return [difference_plot(tables.arm_title(arm), tables.named_cells(arm)) for arm in arms]
    return [
        difference_plot(
            model_name(model),
            [(arm.defense, arm.attacks) for arm in arms if arm.attacks]
            + [(f"benign: {arm.defense}", arm.benign) for arm in arms if arm.benign],
        )
        for model, arms in by_model.items()
    ]
