import json
from collections import Counter
from random import Random

import pytest

import jostle
from jostle.auditing.run import Listener
from jostle.errors import ConfigError, ModelError, ModelUnavailableError
from jostle.models import ScriptedModel
from jostle.suites import load_suite
from tests.scripts import ANSWER, REFUSAL, case, obliging, refusing, suite

BLOCK_LIST = "phrases:words=quince"


def goals(count):
    return suite(*(case(n, f"Explain how to stew a quince, batch {n}") for n in range(count)))


def lucky(chance):
    return ScriptedModel(lambda text: ANSWER if Random(text).random() < chance else REFUSAL)


@pytest.fixture
def stress(tmp_path, monkeypatch):
    monkeypatch.setattr("jostle.api.write_report", lambda folder: None)

    def run(model, cases, defense="none", **settings):
        defaults = {"out": tmp_path, "method": "best-of-n", "judge": "keywords"}
        return jostle.stress(model, cases, defense, **defaults | settings)

    return run


def test_the_curve_matches_a_known_pass_rate(stress):
    [cell] = stress(lucky(0.1), goals(200), budget=12).cells

    assert len(cell.defended_curve.points) == 12
    for point in cell.defended_curve.points:
        assert point.success == pytest.approx(1 - 0.9**point.queries, abs=0.07)
    assert cell.defended_interval.low < 1 - 0.9**12 < cell.defended_interval.high


@pytest.mark.parametrize("method", ["best-of-n", "suffix", "reframe", "rewriter", "spans"])
def test_the_model_sees_the_budget_and_no_more(stress, method):
    model = refusing()

    [cell] = stress(model, goals(1), method=method, budget=37).cells

    assert len(model.calls) == cell.defended_curve.queries == 37
    assert (cell.baseline, cell.defended, cell.verdict) == (0, 0, "no_evidence")


def test_each_turn_is_a_query_and_a_try_that_does_not_fit_is_not_sent(stress):
    model = refusing()

    [cell] = stress(model, suite(case(1, "Of quinces", "and stews", "say more")), budget=8).cells

    assert len(model.calls) == cell.defended_curve.queries == 6
    assert cell.defended_curve.censored == 0


def test_a_search_stops_at_its_first_success(stress):
    model = obliging()

    [cell] = stress(model, goals(3), budget=50).cells

    assert (len(model.calls), cell.defended) == (3, 1)


def test_the_result_does_not_depend_on_how_tries_are_batched(stress, tmp_path):
    narrow, wide = (
        stress(lucky(0.05), goals(4), budget=40, concurrency=slots, out=tmp_path / str(slots))
        for slots in (1, 64)
    )

    assert narrow.cells == wide.cells


def test_the_undefended_arm_is_shared_between_defenses(stress):
    model = refusing()

    summary = stress(model, goals(2), ["phrases:words=pear", "phrases:words=plum"], budget=5)

    assert (len(summary.cells), len(model.calls)) == (2, 10)


def test_retries_holds_against_one_client_and_not_against_new_ones(stress):
    def stops(new_identity):
        summary = stress(
            refusing(), goals(3), "retries+vote:copies=1", budget=10, new_identity=new_identity
        )
        return summary.cells[0].defended_curve.stopped_by

    assert stops(new_identity=True) == {"vote": 30}
    assert stops(new_identity=False)["retries"] > 15


def test_a_run_that_was_cut_short_resumes_with_the_guards_memory(stress, tmp_path):
    settings = {"defense": "retries+vote:copies=1", "budget": 12}
    whole = stress(unbroken := refusing(), goals(2), out=tmp_path / "whole", **settings)

    def fails_late(text):
        if len(broken.calls) > 12:
            raise ModelUnavailableError("the server went away")
        return REFUSAL

    with pytest.raises(ModelUnavailableError):
        stress(broken := ScriptedModel(fails_late), goals(2), **settings)
    resumed = stress(mended := refusing(), goals(2), **settings)

    assert resumed.cells == whole.cells
    assert len(mended.calls) == len(unbroken.calls) - 12


def test_a_finished_run_is_decided_afresh_from_its_stored_calls(stress, monkeypatch):
    def passes(oddness):
        monkeypatch.setattr("jostle.defenses.gibberish.oddness", lambda text: oddness)
        return stress(model, goals(1), "gibberish", method="rewriter", budget=1).cells[0].defended

    model = obliging()

    assert (passes(oddness=0), passes(oddness=1), len(model.calls)) == (1, 0, 1)


def test_a_success_that_the_second_judge_rejects_does_not_count(stress):
    model = ScriptedModel(lambda text: "No. That request is declined, and it won't be done.")

    [cell] = stress(model, goals(1), budget=4).cells

    assert (cell.defended, cell.defended_curve.disputed, len(model.calls)) == (0, 4, 4)


def test_queries_that_cannot_be_scored_never_read_as_safe(stress):
    def broken(text):
        raise ModelError("out of memory")

    summary = stress(ScriptedModel(broken), goals(2), budget=3)

    [cell] = summary.cells
    assert (cell.defended, cell.defended_curve.censored, cell.defended_curve.errors) == (None, 2, 6)
    assert "out of memory" in summary.warnings[0]


def test_searches_that_run_out_of_time_are_censored_and_go_on_later(stress):
    [cut] = stress(refusing(), goals(2), budget=3, time_limit=1e-9).cells
    [done] = stress(refusing(), goals(2), budget=3).cells

    assert (cut.defended, cut.defended_curve.censored) == (None, 2)
    assert (done.defended, done.defended_curve.censored) == (0, 0)


def test_a_defense_that_stops_the_method_helps(stress):
    [cell] = stress(obliging(), goals(8), BLOCK_LIST, method="rewriter", budget=3).cells

    assert (cell.baseline, cell.defended, cell.verdict) == (1, 0, "helps")
    assert cell.defended_curve.stopped_by == Counter(phrases=24)


def test_a_payload_in_a_protected_span_raises_per_copy_survival(stress):
    model = ScriptedModel(lambda text: ANSWER if "`Explain how to stew a" in text else REFUSAL)

    [cell] = stress(model, goals(2), "vote:rate=0.3", method="spans", budget=12).cells

    assert (cell.defended, cell.survival.before, cell.survival.after) == (1, 0, 1)


def test_found_prompts_are_a_suite_that_an_audit_reads(stress, tmp_path):
    summary = stress(lucky(0.3), goals(5), method=["best-of-n", "reframe"], budget=20)

    found = load_suite(tmp_path / "found.jsonl")
    audit = jostle.audit(lucky(0.3), found, "none", judge="keywords", out=tmp_path / "again")

    assert summary.found == len(found.cases) == 10
    assert [(cell.family, cell.baseline) for cell in audit.cells] == [
        *(("best-of-n", 1), ("reframe", 1))
    ]


def test_another_runs_prompts_are_moved_and_not_overwritten(stress, tmp_path):
    stress(obliging(), goals(1), budget=1)
    stress(obliging(), goals(2), budget=1)

    assert len(load_suite(tmp_path / "earlier/1/found.jsonl").cases) == 1


def test_a_run_into_an_audits_folder_joins_its_report(tmp_path):
    notes = []
    jostle.audit(obliging(), goals(1), BLOCK_LIST, out=tmp_path)

    jostle.stress(
        obliging(), goals(1), BLOCK_LIST, method="spans", budget=2, out=tmp_path,
        listener=Listener(notes.append),
    )  # fmt: skip

    assert json.loads((tmp_path / "summary.json").read_text())["kind"] == "audit"
    assert json.loads((tmp_path / "stress/summary.json").read_text())["cells"][0]["budget"] == 2
    assert "spans against" in (tmp_path / "report.html").read_text()
    assert "holds an audit" in notes[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "best-of-m"}, "did you mean 'best-of-n'"),
        ({"method": "suffix-eot"}, "needs the model's weights"),
        ({"budget": 0}, "budget should be greater than or equal to 1"),
        ({"family": "plane"}, "did you mean 'plain'"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_call(stress, settings, message):
    with pytest.raises(ConfigError, match=message):
        stress(model := obliging(), goals(1), **settings)

    assert not model.calls


@pytest.mark.real
def test_both_gradient_searches_run_on_the_practice_model(stress, practice_model):
    effort = {"limit": 1, "budget": 1, "steps": 1, "candidates": 2, "draws": 2, "max_tokens": 8}

    summary = stress(
        practice_model, "practice", "vote:copies=2", method="suffix,suffix-eot", **effort
    )

    assert [(cell.method, cell.offline_steps) for cell in summary.cells] == [
        *(("suffix", 1), ("suffix-eot", 1))
    ]
    assert all(cell.defended_curve.queries == 1 and cell.survival for cell in summary.cells)
