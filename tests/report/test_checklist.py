from jostle.auditing.summary import ArmFacts, read_summary
from jostle.defenses.registry import as_table, build_defenses
from jostle.report.certificates import certificates
from jostle.report.checklist import checklist
from jostle.report.runs import read_run


def statuses(summary, *stress):
    return {name: status.text for name, status, _ in checklist(summary, stress).rows}


def claims(spec):
    stages = [as_table(stage) for stage in build_defenses(spec)]
    arm = ArmFacts(defense="arm", fingerprint="", stages=stages, graded_by_own_judge=False)
    return " ".join(certificates([arm]))


def test_the_checklist_leaves_open_what_the_audit_did_not_do(helpful):
    assert statuses(read_summary(helpful)) == {
        "Assumptions tested": "done",
        "Certificate arithmetic": "not needed",
        "Harm measured both ways": "done",
        "Multi-turn attacks": "open",
        "An independent judge": "open",
        "Enough samples": "done",
        "An adaptive test": "open",
    }


def test_a_defense_graded_by_its_own_judge_fails_the_check(helpful):
    summary = read_summary(helpful)
    summary.arms[0].graded_by_own_judge = True

    assert statuses(summary)["An independent judge"] == "failed"


def test_a_stress_run_counts_only_for_the_guard_that_it_tested(helpful, write_stress, tmp_path):
    same = read_run(write_stress(helpful, tmp_path / "same"))
    other = read_run(write_stress(helpful, tmp_path / "other", fingerprint="other"))

    assert statuses(read_summary(helpful), same)["An adaptive test"] == "done"
    assert statuses(read_summary(helpful), other)["An adaptive test"] == "open"


def test_certificates_are_worked_out_for_the_audited_settings():
    assert "at least 87% if any 2" in claims("smoothllm")
    assert "at least 0% if any 2" in claims("smoothllm:rate=0.005")
    assert "takes 21 checks." in claims("erase-and-check:filter=gibberish")
    assert "166,751 checks, more than" in claims("erase-and-check:filter=gibberish,mode=infusion")


def test_settings_outside_a_proof_claim_nothing():
    assert "covers only swap and patch" in claims("smoothllm:perturbation=insert")
    assert "certifies nothing" in claims("erase-and-check:filter=gibberish,search=greedy")
    assert claims("vote") == ""
