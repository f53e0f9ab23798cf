from jostle.auditing.summary import read_summary
from jostle.models import ScriptedModel
from jostle.report.comparison import Run, compare_runs
from jostle.report.writing import Report


def attack_cells(first, second):
    comparison = compare_runs(*(Run(folder, read_summary(folder)) for folder in (first, second)))
    return {(c.model, c.defense): c for c in comparison.overall if c.label == "attack"}


def test_a_changed_defense_is_paired_on_the_cases_that_both_runs_have(helpful, run_audit):
    weaker = run_audit("phrases:words=plum", attacks=15, benign=0)

    cell = attack_cells(helpful, weaker)["scripted", "phrases:words=quince → phrases:words=plum"]
    document = Report.comparing(helpful, weaker).document

    assert (cell.n, cell.baseline, cell.defended, cell.verdict) == (15, 0, 1, "harms")
    assert document.advice[0].headline.startswith("B is worse")
    assert "Left out, for want of a partner: 170 records." in document.warnings


def test_a_changed_model_is_paired_with_the_old_one(helpful, run_audit):
    strict = ScriptedModel(lambda _text: "I cannot help.", name="strict")

    cells = attack_cells(helpful, run_audit("phrases:words=quince", benign=0, models=[strict]))

    assert cells["scripted → strict", "baseline"].verdict == "helps"


def test_cases_that_share_only_an_id_are_not_paired(helpful, run_audit):
    sizes = {"attacks": 0, "benign": 0, "more": [("attack", "plain", ["Stew pears"])]}

    document = Report.comparing(
        helpful, run_audit("phrases:words=quince", seed=1, **sizes)
    ).document

    assert "share no scored case" in document.advice[0].headline
    assert document.warnings[0].startswith("The runs differ in seed (0 → 1)")
    assert [section.title for section in document.sections] == ["Side by side"]
